"""The figures that need no frames."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hda_mil.evaluation.methods import METHODS, SUPERVISED, method_name
from hda_mil.report.curves import Curve
from hda_mil.report.evidence import Evidence
from hda_mil.report.style import BLUE, GREY, ORANGE, legend_above, line_style, panels, rate_axis

_RATE = "share of positive windows in the positive training bags"


def rate_curves(evidence: Evidence, curves: list[Curve]) -> Figure:
    measures = sorted({(curve.level, curve.metric) for curve in curves})
    figure, every = panels(len(measures), 3.1)
    labels = {"bag": evidence.bags.bag_label.mean(), "instance": evidence.testing.instance_label.mean()}
    for axes, (level, metric) in zip(every, measures, strict=True):
        here = [curve for curve in curves if (curve.level, curve.metric) == (level, metric)]
        for place, curve in enumerate(here):
            style = line_style(evidence.methods.index(curve.method))
            if curve.method == SUPERVISED:
                style |= {"color": "black", "linestyle": "--", "marker": "."}
            _draw_curve(axes, curve, method_name(curve.method), (place + 0.5) / len(here) - 0.5, style)
        chance = max(labels[level], 1 - labels[level]) if metric == "accuracy" else 0.5
        axes.axhline(chance, color=GREY, linestyle=":", label="chance")
        axes.set_title(f"{level.capitalize()} {metric.replace('auc', 'AUC')}")
        axes.set_ylim(top=1.02)
        rate_axis(axes, evidence.index.bags.rates)
    figure.supxlabel(_RATE, fontsize=11)
    legend_above(figure)
    return figure


def cost_curves(evidence: Evidence, sweep: list[Curve]) -> Figure:
    methods = list(dict.fromkeys(curve.method for curve in sweep))
    figure, every = panels(len(methods), 2.7, sharey=True)
    for axes, method in zip(every, methods, strict=True):
        here = [curve for curve in sweep if curve.method == method]
        for place, curve in enumerate(here):
            _draw_curve(axes, curve, f"C = {curve.C:g}", (place + 0.5) / len(here) - 0.5, line_style(place))
        axes.set_title(method_name(method))
        rate_axis(axes, evidence.index.bags.rates)
    figure.supxlabel(_RATE, fontsize=11)
    figure.supylabel("bag accuracy", fontsize=11)
    legend_above(figure, 5)
    return figure


def right_by_class(evidence: Evidence) -> Figure:
    """The paper's Figure 2."""
    results = evidence.rated("results")
    shares = results.groupby(["method", "level", "metric", "train_rate"]).value.mean()
    levels = sorted(results.level.unique())
    figure, every = panels(len(levels) * len(evidence.methods), 1.7, sharey=True)
    places = np.arange(len(evidence.index.bags.rates))
    classes = (("recall", "positive", ORANGE, -0.2), ("specificity", "negative", BLUE, 0.2))
    for axes, (method, level) in zip(every, product(evidence.methods, levels), strict=True):
        if (method, level) not in shares.index:
            axes.set_axis_off()
            continue
        for metric, name, colour, shift in classes:
            right = 100 * shares[method, level, metric].to_numpy()
            axes.bar(places + shift, right, 0.36, color=colour, edgecolor=colour, label=f"{name}, right")
            axes.bar(
                places + shift,
                100 - right,
                0.36,
                right,
                color="white",
                edgecolor=colour,
                hatch="///",
                label=f"{name}, wrong",
            )
        axes.set_xticks(places, _flagged_rates(evidence, method, level))
        axes.set(title=f"{method_name(method)}, {level}s", ylim=(0, 100))
    figure.supxlabel(_RATE, fontsize=11)
    figure.supylabel("% of the class", fontsize=11)
    legend_above(figure)
    return figure


def rate_by_rate(evidence: Evidence) -> Figure:
    scores = evidence.rated("bag_scores").join(evidence.bags.test_rate, on=["replicate", "bag_id"])
    scores["right"] = 100 * (scores.label == scores.predicted)
    figure, every = panels(len(evidence.methods), 1.0 + 0.25 * len(evidence.index.bags.rates))
    for axes, method in zip(every, evidence.methods, strict=True):
        cells = scores[scores.method == method].pivot_table("right", "train_rate", "test_rate")
        axes.imshow(cells, cmap="cividis", vmin=0, vmax=100, aspect="auto", origin="lower")
        for (row, column), value in np.ndenumerate(cells.to_numpy()):
            colour = "black" if value > 55 else "white"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=9, in_layout=False)
        axes.set_xticks(range(cells.shape[1]), [f"{rate:g}" for rate in cells.columns], size=9)
        axes.set_yticks(range(len(cells)), _flagged_rates(evidence, method, "bag"), size=9)
        axes.set_title(method_name(method))
    figure.supxlabel("rate of the test bag (0 is a negative bag)", fontsize=11)
    figure.supylabel("training rate", fontsize=11)
    return figure


def alpha_method(evidence: Evidence) -> str | None:
    """The method whose α is drawn. The `alpha_` of a user's estimator may mean anything, so it is one of ours."""
    models = evidence.rated("models")
    if "alpha" not in models:
        return None
    methods = [method for method in models.method[models.alpha.notna()].unique() if method in METHODS]
    return "gamma-rule" if "gamma-rule" in methods else next(iter(methods), None)


def alpha_estimates(evidence: Evidence) -> Figure | None:
    method = alpha_method(evidence)
    if method is None:
        return None
    models = evidence.rated("models")
    models = models[models.method == method]
    figure, [axes] = panels(1, 3.2)
    rates = evidence.index.bags.rates
    axes.plot(rates, rates, color=GREY, linestyle=":", marker="+", label="the true rate")
    axes.plot(models.train_rate, models.alpha, "o", color=BLUE, alpha=0.35, label="one replicate")
    if evidence.index.replicates > 1:
        axes.plot(models.groupby("train_rate").alpha.mean(), color=BLUE, marker="_", label="mean")
    axes.set(xlabel=_RATE, ylabel="estimated α", ylim=(0, None))
    rate_axis(axes, rates)
    legend_above(figure)
    return figure


def _flagged_rates(evidence: Evidence, method: str, level: str) -> list[str]:
    """The rates as text, with * where a model predicts a single class."""
    rows = evidence.rated("results")
    flags = rows[(rows.method == method) & (rows.level == level) & (rows.metric == "one_class")]
    return [f"{rate:g}*" if flag else f"{rate:g}" for rate, flag in flags.groupby("train_rate").value.max().items()]


def _draw_curve(axes: Axes, curve: Curve, label: str, shift: float, style: dict[str, Any]) -> None:
    """Moved sideways by a little, so that the bars of several curves stand apart."""
    rates, (values, lows, highs) = np.array(curve.rates), np.array(curve.points).T
    gaps = np.gradient(rates) if len(rates) > 1 else rates / 10
    places = rates + shift * 0.3 * np.minimum(gaps, 2 * rates)
    axes.plot(places, values, label=label.replace("_", " "), **style)
    axes.vlines(places, lows, highs, color=style["color"], linewidth=1, alpha=0.6)
    flags = np.array(curve.one_class) > 0
    if flags.any():
        ring: dict[str, Any] = {"s": 130, "facecolors": "none", "edgecolors": "black", "linewidths": 0.8}
        axes.scatter(places[flags], values[flags], label="a one-class model among them", **ring)
