"""One method's rows of `bag_scores.csv`, with a `cluster` for each, as the `Scored` values that intervals take.

There is one value for each replicate. Where a replicate has a model for each training rate, it is their mean.
"""

from collections.abc import Callable

import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import AnyMetric, Clusters, Scored


def scored_replicates(metric: AnyMetric, bags: pd.DataFrame, clusters: Clusters) -> list[Scored]:
    """A score on the bags of both classes."""

    def score(rows: pd.DataFrame) -> Scored:
        truth = rows.label.to_numpy() == 1
        tested = intervals.Tested(truth, truth, rows.cluster.to_numpy())
        return intervals.score(metric, tested, rows.predicted.to_numpy() == 1, rows.score.to_numpy(), clusters)

    return _by_replicate(bags, score)


def scored_shares(bags: pd.DataFrame, counts: pd.Series, clusters: Clusters) -> list[Scored]:
    """The share of some bags of one class for which `counts` is true."""

    def score(rows: pd.DataFrame) -> Scored:
        return intervals.share(rows.counts.to_numpy(), rows.cluster.to_numpy(), clusters)

    return _by_replicate(bags.assign(counts=counts), score)


def _by_replicate(bags: pd.DataFrame, score: Callable[[pd.DataFrame], Scored]) -> list[Scored]:
    return [
        intervals.mean_of([score(rows) for _, rows in of_replicate.groupby("train_set")])
        for _, of_replicate in bags.groupby("replicate")
    ]
