"""The figures of a comparison."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hda_mil.evaluation.across_runs.cells import ACCURACY
from hda_mil.evaluation.across_runs.factors import Factor
from hda_mil.evaluation.across_runs.findings import CHANCE, Comparison
from hda_mil.evaluation.across_runs.witnesses import RateOrCount
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import method_name
from hda_mil.formats.bag_data import Array
from hda_mil.report.comparison.wording import factor_name, measure_name
from hda_mil.report.style import GREY, legend_above, line_style, method_style, panels

_MOST_SIDE_BY_SIDE = 25  # error bars in a panel that has a third of the width
_MOST_TICKS = 8


def factor_chart(comparison: Comparison, factor: Factor) -> Figure:
    """A panel for each measure. The factor's values are evenly spaced, and joined by lines if they are numbers."""
    curves = comparison.curves[factor.key]
    methods = comparison.methods
    labels = factor.labels
    fits_beside = len(methods) * len(labels) <= _MOST_SIDE_BY_SIDE and sum(len(label) + 2 for label in labels) <= 28
    columns = len(curves) if fits_beside else 1
    figure, all_axes = panels(len(curves), 3.2 if fits_beside else 2.4, columns, sharey=True)
    for axes, (measure, of_methods) in zip(all_axes, curves.items(), strict=True):
        for method, points in of_methods.items():
            shift = 0.6 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
            places = np.array([point.level for point in points]) + shift
            style = method_style(method, methods) | ({} if factor.is_ordered else {"linestyle": "none"})
            _draw(axes, places, [point.estimate for point in points], method_name(method), style)
            for place, point in zip(places, points, strict=True):
                if point.one_class:
                    _ring(axes, place, point.estimate.value)
        width = 84 // (columns * len(labels))
        axes.set_xticks(range(len(labels)), [textwrap.fill(label, max(width, 6)) for label in labels])
        name = measure_name(measure, comparison)
        axes.set(title=name[0].upper() + name[1:], xlim=(-0.5, len(labels) - 0.5))
        _score_axis(axes)
    all_axes[0].set_ylim(top=1.02)
    figure.supxlabel(factor_name(factor).removeprefix("the "), fontsize=11)
    legend_above(figure, columns=5 if len(methods) == 4 else 4)
    return figure


def witness_chart(found: RateOrCount, comparison: Comparison) -> Figure:
    """A row for each method: its accuracy against the rate, and against the count. Each line is one bag size."""
    figure, all_axes = panels(2 * len(found.points), 2.0, sharey=True, sharex="col")
    sizes = found.size.labels
    for row, (method, points) in enumerate(found.points.items()):
        for axes, quantity in zip(all_axes[2 * row : 2 * row + 2], ("rate", "witnesses"), strict=True):
            for level, size in enumerate(sizes):
                own = [point for point in points if point.size == level]
                if own:
                    shift = 1.04 ** (level - (len(sizes) - 1) / 2)
                    places = shift * np.array([getattr(point, quantity) for point in own])
                    _draw(axes, places, [point.accuracy for point in own], f"bags of {size}", line_style(level))
            axes.set_title(method_name(method))
            _score_axis(axes)
    every = [point for points in found.points.values() for point in points]
    _doubling_axis(all_axes[-2], [point.rate for point in every], "rate of witnesses in a positive training bag")
    _doubling_axis(all_axes[-1], [point.witnesses for point in every], "count of witnesses in a positive training bag")
    all_axes[0].set_ylim(top=1.02)
    figure.supylabel(measure_name(ACCURACY, comparison), fontsize=11)
    legend_above(figure, columns=5)
    return figure


def _draw(axes: Axes, places: Array, estimates: Sequence[Estimate], label: str, style: dict[str, Any]) -> None:
    values, lows, highs = np.array(estimates).T
    axes.plot(places, values, label=label.replace("_", " "), **style)  # a legend hides a label that starts with _
    axes.vlines(places, lows, highs, color=style["color"], linewidth=1, alpha=0.6)


def _ring(axes: Axes, place: float, value: float) -> None:
    axes.plot(place, value, "ko", markersize=11, fillstyle="none", label="a one-class model among them")


def _score_axis(axes: Axes) -> None:
    axes.axhline(CHANCE, color=GREY, linestyle=":", label="chance")
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)


def _doubling_axis(axes: Axes, values: Sequence[float], label: str) -> None:
    """Logarithmic, with ticks at those of the values that stand far enough apart."""
    least_step = (max(values) / min(values)) ** (1 / (2 * _MOST_TICKS))
    ticks = [min(values)]
    for value in sorted(values):
        if value > ticks[-1] * least_step:
            ticks.append(value)
    axes.set(xscale="log", xlabel=label)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
