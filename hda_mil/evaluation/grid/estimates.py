"""Each method's scores on Testing's bags, with their intervals."""

from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.bag_scores import scored_replicates, scored_shares
from hda_mil.evaluation.intervals import AnyMetric, Clusters, Estimate
from hda_mil.evaluation.units import Units


class MethodEstimates(NamedTuple):
    method: str
    estimates: dict[str, Estimate]
    """By metric. `auc` is missing if the method gives no scores, and `hit` if no window can be judged."""
    one_class: float
    """The share of replicates whose model calls every bag the same."""


def estimate_method(bags: pd.DataFrame, units: Units) -> MethodEstimates:
    """`bags` are one method's rows of `scored_bags`."""
    estimates = {}
    if bags.score.notna().all():
        estimates["auc"] = _of_both_classes("auc", bags, units.clusters)
    estimates["accuracy"] = _of_both_classes("accuracy", bags, units.clusters)
    estimates["balanced_accuracy"] = _of_both_classes("balanced_accuracy", bags, units.clusters)

    positive = bags[bags.label == 1]
    negative = bags[bags.label == 0]
    estimates["recall"] = _share(positive, positive.predicted == 1, units.of_class(1))
    estimates["specificity"] = _share(negative, negative.predicted == 0, units.of_class(0))
    if positive.hit.notna().all():
        estimates["hit"] = _share(positive, positive.hit == 1, units.of_class(1))

    if not units.clusters.are_enough:  # one class alone may have enough, but a page gives all its intervals or none
        estimates = {metric: Estimate.without_interval(each.value) for metric, each in estimates.items()}
    one_class = bags.groupby("replicate").predicted.nunique() == 1
    return MethodEstimates(str(bags.method.iloc[0]), estimates, float(one_class.mean()))


def _of_both_classes(metric: AnyMetric, bags: pd.DataFrame, clusters: Clusters) -> Estimate:
    return intervals.level(scored_replicates(metric, bags, clusters), clusters)


def _share(bags: pd.DataFrame, is_right: pd.Series, clusters: Clusters) -> Estimate:
    return intervals.level(scored_shares(bags, is_right, clusters), clusters)
