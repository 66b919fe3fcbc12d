"""Means of the results over replicates or repeats."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd


class MeanScore(NamedTuple):
    mean: float
    """NaN if the method has no such score."""
    deviation: float
    """The standard deviation. NaN for a single value."""
    one_class: bool
    """Whether any of the models predicts a single class."""


class MethodScores(NamedTuple):
    """One method's row in a table."""

    method: str
    level: str
    scores: dict[str, MeanScore]
    """By what the table's columns stand for: a kernel, a training set or a metric."""


class SetSizes(NamedTuple):
    means: pd.DataFrame
    """By set: the counts of `sets.csv` as rounded means over replicates, their `total`, and the `rate`."""
    vary: bool
    """Whether the replicates differ in any count."""


def set_sizes(sets: pd.DataFrame) -> SetSizes:
    """From `sets.csv`. Without regions there is no count of `positive_instances`, and the `rate` is NaN."""
    counts = sets.drop(columns=["replicate", "hit_by_chance"], errors="ignore")
    exact = counts.groupby("set", sort=False).mean()
    means = exact.dropna(axis="columns").round().astype(int)
    means["total"] = means.in_positive_bags + means.in_negative_bags
    means["rate"] = exact.positive_instances / exact.in_positive_bags
    return SetSizes(means, vary=len(counts.drop_duplicates()) > len(means))


def mean_score(results: pd.DataFrame, metric: str) -> MeanScore:
    """From the rows of `results.csv` that are of one method, level and training set."""
    values = results.value[results.metric == metric].dropna()
    one_class = results.value[results.metric == "one_class"].any()
    return MeanScore(values.mean(), values.std(), bool(one_class))


def scores_by_metric(results: pd.DataFrame, metrics: Iterable[str]) -> list[MethodScores]:
    """A row for each method and level."""
    return [
        MethodScores(str(method), str(level), {metric: mean_score(rows, metric) for metric in metrics})
        for (method, level), rows in results.groupby(["method", "level"], sort=False)
    ]
