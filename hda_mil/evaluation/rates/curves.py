"""Each score's curve over the rate, and its slope, with their intervals."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import Estimate, Metric
from hda_mil.evaluation.stored import StoredStudy

Trend = Literal["rises", "falls", "shows no clear trend"]

TOO_WIDE = 0.25  # of accuracy, from the lowest rate to the highest: half the way from chance to flawless


class Curve(NamedTuple):
    method: str
    C: float | None
    """None for the settings that cross-validation chose."""
    level: str
    metric: Metric
    rates: list[float]
    points: list[Estimate]
    slope: Estimate | None
    """For a whole unit of rate. None if there is only one rate."""
    one_class: list[float]
    """At each rate, the share of replicates whose model predicts a single class."""
    kernels: tuple[str, ...] = ()
    unchanged: bool = False
    """Whether, in each replicate, the predictions are the same at every rate."""

    @property
    def is_always_one_class(self) -> bool:
        return min(self.one_class) == 1

    @property
    def trend(self) -> Trend | None:
        """None where the study could not have seen one."""
        slope = self.slope
        if slope is None or math.isnan(slope.low) or self.is_always_one_class or self.unchanged:
            return None
        if slope.sign:
            return "rises" if slope.sign > 0 else "falls"
        change_that_could_hide = (slope.high - slope.value) * (self.rates[-1] - self.rates[0])
        return "shows no clear trend" if change_that_could_hide < TOO_WIDE else None


def main_curves(study: StoredStudy, bag_scores: pd.DataFrame, window_scores: pd.DataFrame) -> list[Curve]:
    """With the settings that cross-validation chose. A curve of AUC needs scores, and one of accuracy predictions."""
    curves = []
    for level, scores in (("bag", bag_scores), ("instance", window_scores)):
        for _, rows in _with_clusters(study, scores).groupby("method", sort=False):
            for metric in get_args(Metric):
                needed = rows.predicted if metric == "accuracy" else rows.score
                if needed.notna().all():
                    curves.append(_curve(study, rows, None, level, metric))
    return curves


def joint_curves(study: StoredStudy, bag_scores: pd.DataFrame) -> list[Curve]:
    """Each method's bag accuracy, with slopes whose intervals are corrected for the number of methods."""
    by_method = _with_clusters(study, bag_scores).groupby("method", sort=False)
    return [_curve(study, rows, None, "bag", "accuracy", comparisons=len(by_method)) for _, rows in by_method]


def sweep_curves(study: StoredStudy, sweep_scores: pd.DataFrame) -> list[Curve]:
    """Bag accuracy at each C."""
    return [
        _curve(study, rows, float(rows.C.iloc[0]), "bag", "accuracy")
        for _, rows in _with_clusters(study, sweep_scores).groupby(["method", "C"], sort=False)
    ]


def _with_clusters(study: StoredStudy, scores: pd.DataFrame) -> pd.DataFrame:
    if scores.empty:
        return scores
    bags = study.test_bags[["bag_label"]].assign(cluster=study.units.cluster)
    return scores.join(bags, on=["replicate", "bag_id"])


def _curve(
    study: StoredStudy, rows: pd.DataFrame, C: float | None, level: str, metric: Metric, comparisons: int = 1
) -> Curve:
    """From one method's rows, which list a replicate's bags or windows in the same order at every rate."""
    rates = np.sort(rows.train_rate.unique())
    clusters = study.units.clusters
    truth = rows.label.to_numpy() == 1
    in_positive_bag = rows.bag_label.to_numpy() == 1
    cluster = rows.cluster.to_numpy()
    predicted = rows.predicted.to_numpy() == 1
    scores = rows.score.to_numpy()
    rows_of_model = rows.groupby(["replicate", "train_rate"]).indices

    scored = []  # by replicate, and then by rate
    one_class = []
    unchanged = True
    for replicate in range(study.index.replicates):
        models = np.array([rows_of_model[replicate, rate] for rate in rates])
        first = models[0]
        tested = intervals.Tested(truth[first], in_positive_bag[first], cluster[first])
        scored.append([intervals.score(metric, tested, predicted[model], scores[model], clusters) for model in models])
        predictions = predicted[models]
        one_class.append(predictions.all(axis=1) | ~predictions.any(axis=1))
        if (predictions != predictions[0]).any():
            unchanged = False

    if rows.predicted.isna().any():  # a method that only scores windows calls them no class at all
        one_class = [np.zeros(len(rates), bool)]
        unchanged = False

    return Curve(
        method=str(rows.method.iloc[0]),
        C=C,
        level=level,
        metric=metric,
        rates=rates.tolist(),
        points=[intervals.level(of_rate, clusters) for of_rate in zip(*scored, strict=True)],
        slope=intervals.slope(metric, rates, scored, clusters, comparisons) if len(rates) > 1 else None,
        one_class=np.mean(one_class, axis=0).tolist(),
        kernels=tuple(rows.kernel.unique()),
        unchanged=unchanged,
    )
