"""The numbers of the paper's three tables."""

import math
from collections import Counter
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.summaries import MeanScore, MethodScores, SetSizes, mean_score, set_sizes

_LEVELS = ("bag", "instance")


class ScoresBySet(NamedTuple):
    method: str
    level: str
    metric: str
    scores: dict[str, MeanScore]
    kernels: list[str]
    """Those that were chosen, the most frequent first."""


class PaperNumbers(NamedTuple):
    replicates: int
    sizes: SetSizes
    by_kernel: list[MethodScores]
    """Accuracy after training on the set whose rates are mixed."""
    by_set: list[ScoresBySet]
    """Scores after training on each set that has one rate."""


def paper_numbers(sets: pd.DataFrame, results: pd.DataFrame) -> PaperNumbers:
    """From `sets.csv` and `results.csv`."""
    has_one_rate = results.train_rate.notna()
    return PaperNumbers(
        replicates=results.replicate.nunique(),
        sizes=set_sizes(sets),
        by_kernel=_accuracy_by_kernel(results[~has_one_rate]),
        by_set=_scores_by_set(results[has_one_rate]),
    )


def _accuracy_by_kernel(results: pd.DataFrame) -> list[MethodScores]:
    table = []
    for level in _LEVELS:
        for method, rows in results[results.level == level].groupby("method", sort=False):
            if (rows.metric == "accuracy").any():
                table.append(MethodScores(str(method), level, _scores_by("kernel", rows, "accuracy")))
    return table


def _scores_by_set(results: pd.DataFrame) -> list[ScoresBySet]:
    table = []
    for level in _LEVELS:
        for metric in ("accuracy", "auc"):
            for method, rows in results[results.level == level].groupby("method", sort=False):
                scores = _scores_by("train_set", rows, metric)
                if all(math.isnan(score.mean) for score in scores.values()):
                    continue
                kernels = [kernel for kernel, _ in Counter(rows.kernel).most_common()]
                table.append(ScoresBySet(str(method), level, metric, scores, kernels))
    return table


def _scores_by(column: str, results: pd.DataFrame, metric: str) -> dict[str, MeanScore]:
    return {str(value): mean_score(rows, metric) for value, rows in results.groupby(column, sort=False)}
