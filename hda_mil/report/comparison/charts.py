"""The figures of a comparison."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hda_mil.evaluation.across_runs.cells import ACCURACY
from hda_mil.evaluation.across_runs.effects import Point
from hda_mil.evaluation.across_runs.factors import Factor
from hda_mil.evaluation.across_runs.findings import CHANCE, Comparison
from hda_mil.evaluation.across_runs.witnesses import RateOrCount
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import method_name
from hda_mil.formats.bag_data import Array
from hda_mil.report.comparison.wording import factor_name, measure_name
from hda_mil.report.style import GREY, legend_above, line_style, method_style, panels

_MOST_METHODS_IN_PANEL = 6  # as many as there are colours
_LETTERS_ACROSS = 84  # that fit under the panels of a figure
_MOST_TICKS = 8


class _Line(NamedTuple):
    label: str
    style: dict[str, Any]
    points: list[Point]


def factor_chart(comparison: Comparison, factor: Factor) -> Figure:
    """The factor's values are evenly spaced, and joined by lines if they are numbers."""
    has_few_methods = len(comparison.methods) <= _MOST_METHODS_IN_PANEL
    lines_by_title = (_by_measure if has_few_methods else _by_method)(comparison, factor)
    labels = factor.labels
    room = _LETTERS_ACROSS // (len(labels) * (max(map(len, labels)) + 1))
    columns = max(1, min(3, room, len(lines_by_title)))
    height = 3.2 if columns == len(lines_by_title) else 2.1
    figure, all_axes = panels(len(lines_by_title), height, columns, sharey=True)
    letters = max(6, _LETTERS_ACROSS // (columns * len(labels)))
    for axes, (title, lines) in zip(all_axes, lines_by_title.items(), strict=True):
        for position, line in enumerate(lines):
            _draw_line(axes, line, shift=0.4 * ((position + 0.5) / len(lines) - 0.5), is_joined=factor.is_ordered)
        axes.set_xticks(range(len(labels)), [textwrap.fill(label, letters) for label in labels])
        axes.set(title=title, xlim=(-0.5, len(labels) - 0.5))
        _score_axis(axes)
    all_axes[0].set_ylim(top=1.02)
    figure.supxlabel(factor_name(factor).removeprefix("the "), fontsize=11)
    legend_above(figure, columns=3 if len(comparison.methods) > 3 else 4)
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


def _by_measure(comparison: Comparison, factor: Factor) -> dict[str, list[_Line]]:
    """A panel for each measure, with a line for each method."""
    lines = {}
    for measure, of_methods in comparison.curves[factor.key].items():
        name = measure_name(measure, comparison)
        lines[name[0].upper() + name[1:]] = [
            _Line(method_name(method), method_style(method, comparison.methods), points)
            for method, points in of_methods.items()
        ]
    return lines


def _by_method(comparison: Comparison, factor: Factor) -> dict[str, list[_Line]]:
    """A panel for each method, with a line for each measure."""
    lines: dict[str, list[_Line]] = {}
    for position, (measure, of_methods) in enumerate(comparison.curves[factor.key].items()):
        for method, points in of_methods.items():
            line = _Line(measure_name(measure, comparison), line_style(position), points)
            lines.setdefault(method_name(method), []).append(line)
    return lines


def _draw_line(axes: Axes, line: _Line, shift: float, is_joined: bool) -> None:
    places = np.array([point.level for point in line.points]) + shift
    style = line.style if is_joined else line.style | {"linestyle": "none"}
    _draw(axes, places, [point.estimate for point in line.points], line.label, style)
    for place, point in zip(places, line.points, strict=True):
        if point.one_class:
            _ring(axes, place, point.estimate.value)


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
