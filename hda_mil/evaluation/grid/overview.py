"""The numbers of the two tables that `evaluate` prints for grid bags."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.summaries import MethodScores, SetSizes, scores_by_metric, set_sizes
from hda_mil.sampling.sets import TESTING

METRICS = ("auc", "accuracy", "balanced_accuracy", "recall", "specificity", "hit")


class Overview(NamedTuple):
    replicates: int
    sizes: SetSizes
    scores: list[MethodScores]
    """Of bags, by metric."""
    kernels: dict[str, list[str]]
    """By method, those that were chosen, the most frequent first."""
    hit_by_chance: float | None
    """On Testing. None without regions."""


def compute_overview(sets: pd.DataFrame, results: pd.DataFrame) -> Overview:
    """From `sets.csv` and `results.csv`."""
    of_bags = results[results.level == "bag"]
    kernels = {}
    for method, rows in of_bags.groupby("method"):
        kernels[str(method)] = [kernel for kernel, _ in Counter(rows.kernel).most_common()]
    chance = sets.hit_by_chance[sets["set"] == TESTING].mean() if "hit_by_chance" in sets else None
    return Overview(results.replicate.nunique(), set_sizes(sets), scores_by_metric(of_bags, METRICS), kernels, chance)
