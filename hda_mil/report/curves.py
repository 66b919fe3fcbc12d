"""Each score's curve over the rate, and its slope, with their intervals."""

from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import Estimate, Metric
from hda_mil.evaluation.methods import method_name
from hda_mil.report.evidence import Evidence

STEP = 0.1  # slopes are stated for this much of the rate


class Curve(NamedTuple):
    method: str
    C: float | None
    """None for the settings that cross-validation chose."""
    level: str
    metric: Metric
    rates: list[float]
    points: list[Estimate]
    slope: Estimate | None
    one_class: list[float]
    """At each rate, the share of replicates whose model predicts a single class."""
    kernels: tuple[str, ...] = ()
    unchanged: bool = False
    """Whether, in each replicate, the predictions are the same at every rate."""


def main_curves(evidence: Evidence) -> list[Curve]:
    """Of the settings that cross-validation chose. A method that gives no scores has no curve of AUC."""
    return [
        _curve(evidence, rows, None, level, metric)
        for level, table in (("bag", "bag_scores"), ("instance", "window_scores"))
        for _, rows in _with_clusters(evidence, table).groupby("method", sort=False)
        for metric in get_args(Metric)
        if metric == "accuracy" or rows.score.notna().all()
    ]


def sweep_curves(evidence: Evidence) -> list[Curve]:
    """Bag accuracy at each C."""
    return [
        _curve(evidence, rows, float(rows.C.iloc[0]), "bag", "accuracy")
        for _, rows in _with_clusters(evidence, "sweep_scores").groupby(["method", "C"], sort=False)
    ]


def curves_table(curves: list[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        _names(curve)
        | {"Rate": f"{rate:g}", "Mean": point.value, "Low": point.low, "High": point.high}
        | {"One class": "yes" if share else ""}
        for curve in curves
        for rate, point, share in zip(curve.rates, curve.points, curve.one_class, strict=True)
    )


def slopes_table(curves: list[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        _names(curve)
        | dict(zip(("Slope", "Low", "High"), STEP * np.array(curve.slope), strict=True))
        | {"One class": "yes" if any(curve.one_class) else ""}
        for curve in curves
        if curve.slope
    )


def _names(curve: Curve) -> dict[str, object]:
    if curve.C is not None:
        return {"Method": method_name(curve.method), "C": f"{curve.C:g}"}
    return {"Method": method_name(curve.method), "Level": curve.level, "Measure": curve.metric.replace("auc", "AUC")}


def _with_clusters(evidence: Evidence, table: str) -> pd.DataFrame:
    rows = evidence.rated(table)
    if rows.empty:
        return rows
    bags = evidence.bags[["bag_label"]].assign(cluster=evidence.units.cluster)
    return rows.join(bags, on=["replicate", "bag_id"])


def _curve(evidence: Evidence, rows: pd.DataFrame, C: float | None, level: str, metric: Metric) -> Curve:
    """From one method's rows, which list a replicate's bags or windows in the same order at every rate."""
    rates, clusters = np.sort(rows.train_rate.unique()), evidence.units.clusters
    tested = intervals.Tested(rows.label.to_numpy() == 1, rows.bag_label.to_numpy() == 1, rows.cluster.to_numpy())
    predicted, scores = rows.predicted.to_numpy() == 1, rows.score.to_numpy()
    rows_of_model = rows.groupby(["replicate", "train_rate"]).indices

    scored, one_class, unchanged = [], [], True
    for replicate in range(evidence.index.replicates):
        by_rate = np.array([rows_of_model[replicate, rate] for rate in rates])
        own = intervals.Tested(*(column[by_rate[0]] for column in tested))
        scored.append([intervals.score(metric, own, predicted[model], scores[model], clusters) for model in by_rate])
        predictions = predicted[by_rate]
        one_class.append(predictions.all(axis=1) | ~predictions.any(axis=1))
        unchanged &= bool((predictions == predictions[0]).all())

    return Curve(
        method=str(rows.method.iloc[0]),
        C=C,
        level=level,
        metric=metric,
        rates=rates.tolist(),
        points=[intervals.level(of_rate, clusters) for of_rate in zip(*scored, strict=True)],
        slope=intervals.slope(metric, rates, scored, clusters) if len(rates) > 1 else None,
        one_class=np.mean(one_class, axis=0).tolist(),
        kernels=tuple(rows.kernel.unique()),
        unchanged=unchanged,
    )
