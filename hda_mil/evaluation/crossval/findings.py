"""Every number that the report of a cross-validation shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.crossval.corrected_t import Resampling, against_chance, rank_methods
from hda_mil.evaluation.crossval.datasets import Dataset
from hda_mil.evaluation.crossval.ranks import MeanRanks, fewest_datasets, mean_ranks
from hda_mil.evaluation.crossval.tables import Tables
from hda_mil.evaluation.differences import AgainstChance, Ranking, contenders
from hda_mil.formats.bag_data import Array

_SETTINGS = ["kernel", "C", "width", "degree", "other_settings"]


class UsualSettings(NamedTuple):
    """Those that a method chose most often."""

    settings: dict[str, object]
    """By column of `fold_settings.csv`, without those that do not apply."""
    share: float
    """Of the folds."""


class DatasetFindings(NamedTuple):
    name: str
    summary: str
    checksum: str
    folds: int
    results: pd.DataFrame
    """Its rows of `results.csv`."""
    ranking: Ranking
    """By balanced accuracy."""
    chance: AgainstChance
    """Of the method that is best over all the data sets."""
    recall: float
    false_alarms: float
    """Both of that method too."""
    usual_settings: dict[str, UsualSettings]
    """By method, for those that have settings."""


class CrossvalFindings(NamedTuple):
    datasets: list[DatasetFindings]
    repeats: int
    scores: pd.DataFrame
    """Balanced accuracy, with a row for each data set and a column for each method."""
    method_means: dict[str, float]
    dataset_means: dict[str, float]
    """Of those scores. The reference has no part in a data set's mean."""
    ranks: MeanRanks
    """Of the contenders."""
    datasets_needed: int | None
    """Before mean ranks can show any difference. None with one data set or one contender."""


def compute_findings(datasets: Sequence[Dataset], tables: Sequence[Tables]) -> CrossvalFindings:
    """From the data sets, and the tables of each."""
    marked = [_marks(dataset, each.bag_scores) for dataset, each in zip(datasets, tables, strict=True)]
    rankings = [rank_methods(marks, resampling) for marks, resampling in marked]
    methods = list(tables[0].results.method.unique())
    scores = pd.DataFrame(
        [[ranking.scores[method].value for method in methods] for ranking in rankings],
        index=[dataset.name for dataset in datasets],
        columns=methods,
    )
    of_contenders = scores[contenders(methods)]
    ranks = mean_ranks(of_contenders)
    best = ranks.best if len(datasets) > 1 else rankings[0].best

    found = []
    for dataset, own, ranking, (marks, resampling) in zip(datasets, tables, rankings, marked, strict=True):
        of_best = own.bag_scores[own.bag_scores.method == best]
        called_positive = of_best.groupby("label").predicted.mean()
        found.append(
            DatasetFindings(
                name=dataset.name,
                summary=dataset.summary,
                checksum=dataset.checksum,
                folds=min(map(len, dataset.splits)),
                results=own.results,
                ranking=ranking,
                chance=against_chance(marks, best, resampling, len(datasets)),
                recall=float(called_positive[1]),
                false_alarms=float(called_positive[0]),
                usual_settings=_usual_settings(own.fold_settings),
            )
        )
    has_ranks = min(of_contenders.shape) > 1
    return CrossvalFindings(
        datasets=found,
        repeats=len(datasets[0].splits),
        scores=scores,
        method_means=dict(zip(methods, scores.mean(), strict=True)),
        dataset_means=dict(zip(scores.index, of_contenders.mean(axis="columns"), strict=True)),
        ranks=ranks,
        datasets_needed=fewest_datasets(len(ranks.ranks)) if has_ranks else None,
    )


def _marks(dataset: Dataset, bag_scores: pd.DataFrame) -> tuple[dict[str, Array], Resampling]:
    """By method, repeats × bags: 1 where it calls a bag right. All methods have the same folds."""
    shape = len(dataset.splits), len(dataset.bag_ids)
    by_method = {str(method): rows for method, rows in bag_scores.groupby("method", sort=False)}
    fold_numbers = np.reshape(next(iter(by_method.values())).fold.to_numpy(), shape)
    is_right = {method: (rows.predicted == rows.label).to_numpy(np.int8) for method, rows in by_method.items()}
    resampling = Resampling.of(dataset.data.labels == 1, dataset.data.groups, fold_numbers)
    return {method: np.reshape(marks, shape) for method, marks in is_right.items()}, resampling


def _usual_settings(fold_settings: pd.DataFrame) -> dict[str, UsualSettings]:
    usual = {}
    for method, rows in fold_settings.groupby("method", sort=False):
        times_chosen = rows.groupby(_SETTINGS, dropna=False, sort=False).fold.transform("size")
        commonest = rows[_SETTINGS].iloc[int(times_chosen.argmax())].dropna()
        settings = {str(name): value for name, value in commonest.items() if value != ""}
        if settings:
            usual[str(method)] = UsualSettings(settings, times_chosen.max() / len(rows))
    return usual
