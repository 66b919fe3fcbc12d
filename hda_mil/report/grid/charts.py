"""The figures that need no frames."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hda_mil.evaluation.grid.findings import GridFindings
from hda_mil.evaluation.grid.overview import METRICS
from hda_mil.evaluation.methods import method_name
from hda_mil.report.grid.page_tables import bin_name
from hda_mil.report.style import GREY, legend_above, method_style, panels
from hda_mil.report.tables import METRIC_TITLES


def scores(findings: GridFindings) -> Figure:
    """A panel for each metric, with a row for each method."""
    methods = findings.general.methods
    metrics = [metric for metric in METRICS if any(metric in each.estimates for each in findings.methods)]
    figure, all_axes = panels(len(metrics), 0.8 + 0.28 * len(methods), columns=3, sharey=True)
    for axes, metric in zip(all_axes, metrics, strict=True):
        for each in findings.methods:
            if metric in each.estimates:
                value, low, high = each.estimates[metric]
                row = methods.index(each.method)
                style = method_style(each.method, methods)
                style["markersize"] = 8
                axes.hlines(row, low, high, color=style["color"], linewidth=2)
                axes.plot(value, row, **style)
        if metric in findings.chance:
            axes.axvline(findings.chance[metric], color=GREY, linestyle=":", label="chance")
        axes.set(title=METRIC_TITLES[metric], xlim=(-0.04, 1.04), ylim=(len(methods) - 0.5, -0.5))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        axes.set_yticks(range(len(methods)), list(map(method_name, methods)))
        _rule(axes, "x")
    legend_above(figure)
    return figure


def by_share(findings: GridFindings) -> Figure:
    """Recall, and beside it the hit rate where any method has one."""
    bins = findings.by_share
    has_hits = bool(bins[0].hit)
    figure, all_axes = panels(2 if has_hits else 1, 3.6, sharey=True)
    _draw_methods(all_axes[0], [each.recall for each in bins], findings.general.methods)
    all_axes[0].set_title("Recall: the picture is called positive")
    if has_hits:
        _draw_methods(all_axes[1], [each.hit for each in bins], findings.general.methods)
        chances = [each.hit_by_chance for each in bins]
        all_axes[1].plot(chances, color=GREY, linestyle=":", marker="_", markersize=18, label="chance")
        all_axes[1].set_title("Hit: the best window touches the object")
    for axes in all_axes:
        axes.set_xticks(range(len(bins)), [f"{bin_name(each)}\n({each.bags})" for each in bins], size=10)
        axes.set(xlim=(-0.5, len(bins) - 0.5), ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(xmax=1))
        _rule(axes, "y")
    figure.supxlabel("share of the bag’s windows that touch the object (number of positive test bags)", fontsize=11)
    legend_above(figure)
    return figure


def _draw_methods(axes: Axes, bins: list[dict[str, float]], methods: list[str]) -> None:
    """Each curve is moved a little sideways, so that equal values stand apart."""
    for method in bins[0]:
        shift = 0.3 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
        label = method_name(method).replace("_", " ")  # a legend hides a label that starts with _
        values = [each[method] for each in bins]
        axes.plot(np.arange(len(bins)) + shift, values, label=label, **method_style(method, methods))


def _rule(axes: Axes, along: Literal["x", "y"]) -> None:
    axes.grid(axis=along, color="#e6e6e6")
    axes.set_axisbelow(True)
