"""The figures that need no frames."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.rates.curves import Curve
from hda_mil.evaluation.rates.findings import AlphaEstimates, RateFindings, RightByClass
from hda_mil.formats.bag_data import Array
from hda_mil.manifests.index import Index
from hda_mil.report.style import BLUE, GREY, ORANGE, legend_above, line_style, method_style, panels
from hda_mil.report.tables import metric_name

_RATE = "share of positive windows in the positive training bags"
_BAR_WIDTH = 0.36


def rate_curves(findings: RateFindings) -> Figure:
    general = findings.general
    measures = sorted({(curve.level, curve.metric) for curve in findings.curves})
    figure, all_axes = panels(len(measures), 3.1)
    for axes, (level, metric) in zip(all_axes, measures, strict=True):
        curves = [curve for curve in findings.curves if (curve.level, curve.metric) == (level, metric)]
        for curve, shift in zip(curves, _shifts(len(curves)), strict=True):
            style = method_style(curve.method, general.methods)
            _draw_curve(axes, curve, method_name(curve.method), shift, style)
        axes.axhline(general.chance[level, metric], color=GREY, linestyle=":", label="chance")
        axes.set_title(f"{level.capitalize()} {metric_name(metric)}")
        axes.set_ylim(top=1.02)
        _rate_axis(axes, general.index.bags.rates)
    figure.supxlabel(_RATE, fontsize=11)
    legend_above(figure)
    return figure


def cost_curves(findings: RateFindings) -> Figure:
    methods = list(dict.fromkeys(curve.method for curve in findings.sweep))
    figure, all_axes = panels(len(methods), 2.7, sharey=True)
    for axes, method in zip(all_axes, methods, strict=True):
        curves = [curve for curve in findings.sweep if curve.method == method]
        shifts = _shifts(len(curves))
        for position, curve in enumerate(curves):
            _draw_curve(axes, curve, f"C = {curve.C:g}", shifts[position], line_style(position))
        axes.set_title(method_name(method))
        _rate_axis(axes, findings.general.index.bags.rates)
    figure.supxlabel(_RATE, fontsize=11)
    figure.supylabel("bag accuracy", fontsize=11)
    legend_above(figure, columns=5)
    return figure


def right_by_class(findings: RateFindings) -> Figure:
    """The paper's Figure 2."""
    methods = findings.general.methods
    levels = sorted({level for _, level in findings.right_by_class})
    figure, all_axes = panels(len(levels) * len(methods), 1.7, sharey=True)
    for axes, (method, level) in zip(all_axes, product(methods, levels), strict=True):
        right = findings.right_by_class.get((method, level))
        if right is None:
            axes.set_axis_off()
            continue
        places = np.arange(len(right.positive))
        _draw_bars(axes, places - 0.2, right.positive.to_numpy(), "positive", ORANGE)
        _draw_bars(axes, places + 0.2, right.negative.to_numpy(), "negative", BLUE)
        axes.set_xticks(places, _starred_rates(right))
        axes.set(title=f"{method_name(method)}, {level}s", ylim=(0, 100))
    figure.supxlabel(_RATE, fontsize=11)
    figure.supylabel("% of the class", fontsize=11)
    legend_above(figure)
    return figure


def rate_by_rate(findings: RateFindings) -> Figure:
    general = findings.general
    figure, all_axes = panels(len(general.methods), 1.0 + 0.25 * len(general.index.bags.rates))
    for axes, method in zip(all_axes, general.methods, strict=True):
        cells = findings.rate_by_rate[method]
        axes.imshow(cells, cmap="cividis", vmin=0, vmax=100, aspect="auto", origin="lower")
        for (row, column), value in np.ndenumerate(cells.to_numpy()):
            colour = "black" if value > 55 else "white"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=9, in_layout=False)
        axes.set_xticks(range(cells.shape[1]), [f"{rate:g}" for rate in cells.columns], size=9)
        axes.set_yticks(range(len(cells)), _starred_rates(findings.right_by_class[method, "bag"]), size=9)
        axes.set_title(method_name(method))
    figure.supxlabel("rate of the test bag (0 is a negative bag)", fontsize=11)
    figure.supylabel("training rate", fontsize=11)
    return figure


def alpha_estimates(alpha: AlphaEstimates, index: Index) -> Figure:
    figure, [axes] = panels(1, 3.2)
    rates = index.bags.rates
    axes.plot(rates, rates, color=GREY, linestyle=":", marker="+", label="the true rate")
    axes.plot(alpha.of_replicates, "o", color=BLUE, alpha=0.35, label="one replicate")
    if index.replicates > 1:
        axes.plot(alpha.means, color=BLUE, marker="_", label="mean")
    axes.set(xlabel=_RATE, ylabel="estimated α", ylim=(0, None))
    _rate_axis(axes, rates)
    legend_above(figure)
    return figure


def _rate_axis(axes: Axes, rates: Sequence[float]) -> None:
    """Logarithmic where low rates would crowd, and with at most seven ticks."""
    if max(rates) > 15 * min(rates):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    shown = rates[:: math.ceil(len(rates) / 7)]
    axes.set_xticks(shown, [f"{rate:g}" for rate in shown])
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)


def _starred_rates(right: RightByClass) -> list[str]:
    """The rates as text, with * where a model predicts a single class."""
    return [f"{rate:g}*" if one_class else f"{rate:g}" for rate, one_class in right.one_class.items()]


def _draw_bars(axes: Axes, places: Array, percent_right: Array, name: str, colour: str) -> None:
    """Solid for the part of a class that is called right, and hatched for the rest."""
    axes.bar(places, percent_right, _BAR_WIDTH, color=colour, edgecolor=colour, label=f"{name}, right")
    hatched: dict[str, Any] = {"color": "white", "edgecolor": colour, "hatch": "///"}
    axes.bar(places, 100 - percent_right, _BAR_WIDTH, bottom=percent_right, label=f"{name}, wrong", **hatched)


def _shifts(count: int) -> list[float]:
    """How far to move each curve sideways, between −0.5 and 0.5, so that their error bars stand apart."""
    return [(position + 0.5) / count - 0.5 for position in range(count)]


def _draw_curve(axes: Axes, curve: Curve, label: str, shift: float, style: dict[str, Any]) -> None:
    rates = np.array(curve.rates)
    values, lows, highs = np.array(curve.points).T
    gaps = np.gradient(rates) if len(rates) > 1 else rates / 10
    places = rates + shift * 0.3 * np.minimum(gaps, 2 * rates)
    axes.plot(places, values, label=label.replace("_", " "), **style)  # a legend hides a label that starts with _
    axes.vlines(places, lows, highs, color=style["color"], linewidth=1, alpha=0.6)
    one_class = np.array(curve.one_class) > 0
    if one_class.any():
        ring: dict[str, Any] = {"s": 130, "facecolors": "none", "edgecolors": "black", "linewidths": 0.8}
        axes.scatter(places[one_class], values[one_class], label="a one-class model among them", **ring)
