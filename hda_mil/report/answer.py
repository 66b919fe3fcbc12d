"""Whether the rate matters: each score's curve and slope with their intervals, and a sentence for each method."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import Estimate, Metric
from hda_mil.evaluation.methods import OTHER_START, method_name
from hda_mil.report.evidence import Evidence

STEP = 0.1  # slopes are stated for this much of the rate
_TRENDS = {1: "rises with the rate", -1: "falls with the rate", 0: "shows no clear trend with the rate"}
_SHORT_TRENDS = {1: "rises", -1: "falls", 0: "shows no clear trend"}
_STARTS = {"bag-margin": "from the kernel mean ", "bag-margin-classic": "from the classic start "}


class Curve(NamedTuple):
    method: str
    C: float | None
    """None for the settings that cross-validation chose."""
    level: str
    metric: Metric
    rates: list[float]
    points: list[Estimate]
    slope: Estimate | None
    one_class: list[bool]
    """At each rate, whether any replicate's model predicts a single class."""
    kernels: tuple[str, ...] = ()


def main_curves(evidence: Evidence) -> list[Curve]:
    return [
        curve
        for level, table in (("bag", "bag_scores"), ("instance", "window_scores"))
        for method, rows in _clustered(evidence, table).groupby("method", sort=False)
        for metric in get_args(Metric)
        if not np.isnan((curve := _curve(evidence, rows, str(method), None, level, metric)).points[0].value)
    ]


def sweep_curves(evidence: Evidence) -> list[Curve]:
    """Bag accuracy at each C."""
    return [
        _curve(evidence, rows, str(rows.method.iloc[0]), float(rows.C.iloc[0]), "bag", "accuracy")
        for _, rows in _clustered(evidence, "sweep_scores").groupby(["method", "C"], sort=False)
    ]


def sentences(curves: list[Curve], sweep: list[Curve]) -> Iterator[tuple[str, str]]:
    """Each method's name, and what the rate does to it."""
    for curve in curves:
        if (curve.level, curve.metric) == ("bag", "accuracy"):
            yield (
                method_name(curve.method),
                " ".join(filter(None, [_finding(curve), _warning(curve), _caveat(curve, sweep)])),
            )


def curves_table(curves: list[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        _names(curve)
        | {"Rate": f"{rate:g}", "Mean": point.value, "Low": point.low, "High": point.high}
        | {"One class": "yes" * flag}
        for curve in curves
        for rate, point, flag in zip(curve.rates, curve.points, curve.one_class, strict=True)
    )


def slopes_table(curves: list[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        _names(curve) | dict(zip(("Slope", "Low", "High"), STEP * np.array(curve.slope), strict=True))
        for curve in curves
        if curve.slope
    )


def _names(curve: Curve) -> dict[str, object]:
    which = (
        {"Level": curve.level, "Measure": curve.metric.replace("auc", "AUC")}
        if curve.C is None
        else {"C": f"{curve.C:g}"}
    )
    return {"Method": method_name(curve.method), **which}


def _clustered(evidence: Evidence, table: str) -> pd.DataFrame:
    rows = evidence.rated(table)
    return rows.join(evidence.bags.cluster, on=["replicate", "bag_id"]) if len(rows) else rows


def _curve(evidence: Evidence, rows: pd.DataFrame, method: str, C: float | None, level: str, metric: Metric) -> Curve:
    rates = np.sort(rows.train_rate.unique())
    columns = rows.label.to_numpy() == 1, rows.predicted.to_numpy() == 1, rows.score.to_numpy(), rows.cluster.to_numpy()
    models = rows.groupby(["replicate", "train_rate"]).indices

    def score(replicate: int, rate: float) -> intervals.Scored:
        truth, predicted, scores, cluster = (column[models[replicate, rate]] for column in columns)
        return intervals.score(metric, truth, predicted, scores, cluster, evidence.clusters)

    scored = [[score(replicate, rate) for rate in rates] for replicate in range(evidence.index.replicates)]
    points = [intervals.level(of_rate, evidence.clusters) for of_rate in zip(*scored, strict=True)]
    slope = intervals.slope(rates, scored, evidence.clusters) if len(rates) > 1 else None
    one_class = rows.groupby(["train_rate", "replicate"]).predicted.nunique().groupby("train_rate").min() == 1
    return Curve(
        method, C, level, metric, rates.tolist(), points, slope, one_class.tolist(), tuple(rows.kernel.unique())
    )


def _finding(curve: Curve) -> str:
    if curve.slope is None:
        return f"Bag accuracy is {curve.points[0].value:.2f} at the one rate that was run, so there is no slope."
    value, low, high = (f"{100 * STEP * number:+.1f}".replace("-", "−") for number in curve.slope)
    ends = " to ".join(f"{curve.points[i].value:.2f} at rate {curve.rates[i]:g}" for i in (0, -1))
    size = f"{value} points for each {STEP:g} of rate"
    if np.isnan(curve.slope.low):
        return f"Bag accuracy goes from {ends} ({size}), and Testing is too small to say whether that is chance."
    return f"Bag accuracy {_TRENDS[curve.slope.sign]}: {size} (95% interval {low} to {high}), from {ends}."


def _warning(curve: Curve) -> str:
    rates = ", ".join(f"{rate:g}" for rate in compress(curve.rates, curve.one_class))
    return rates and f"At rate {rates}, some of its models call every bag the same."


def _caveat(curve: Curve, sweep: list[Curve]) -> str:
    """Where the sign or the significance of the slope is another."""
    relatives = [each for each in sweep if each.method in (curve.method, OTHER_START.get(curve.method))]
    if not relatives or curve.slope is None or np.isnan(curve.slope.low):
        return ""
    differing: dict[tuple[str, int], list[str]] = {}
    for each in relatives:
        if each.slope and each.slope.sign != curve.slope.sign:
            differing.setdefault((each.method, each.slope.sign), []).append(f"{each.C:g}")
    if not differing:
        turns = any(each.slope and each.slope.value * curve.slope.value < 0 for each in relatives)
        starts = " and from both starts" * (curve.method in OTHER_START)
        return f"That holds at every C{starts}{', though the slope changes sign' * turns}."
    cases = [
        f"{_STARTS.get(method, '')}it {_SHORT_TRENDS[sign]} at C = {', '.join(values)}"
        for (method, sign), values in differing.items()
    ]
    kernels = relatives[0].kernels
    under = f"with the {kernels[0].replace('rbf', 'RBF')} kernel, " if kernels != curve.kernels else ""
    return f"That depends on the settings: {under}{'; '.join(cases)}."
