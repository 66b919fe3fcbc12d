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
