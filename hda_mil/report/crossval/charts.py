"""The scores on each data set, and the critical-difference diagram."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hda_mil.evaluation.crossval.findings import CrossvalFindings
from hda_mil.evaluation.crossval.ranks import MeanRanks
from hda_mil.evaluation.methods import method_name
from hda_mil.report.crossval.answer import MEASURE
from hda_mil.report.style import BLUE, GREY, legend_above, method_style, panels

_LINE_HEIGHT = 0.3  # inches


def scores_chart(findings: CrossvalFindings) -> Figure:
    """A panel for each data set, with a row for each method."""
    methods = list(findings.scores.columns)
    lows = [score.low for dataset in findings.datasets for score in dataset.ranking.scores.values()]
    lowest = min(findings.datasets[0].chance.chance, *lows)
    height = 0.7 + 0.28 * len(methods)
    figure, all_axes = panels(len(findings.datasets), height, columns=3, sharey=True)
    for axes, dataset in zip(all_axes, findings.datasets, strict=True):
        for row, method in enumerate(methods):
            value, low, high = dataset.ranking.scores[method]
            style = method_style(method, methods)
            style["markersize"] = 8
            axes.hlines(row, low, high, color=style["color"], linewidth=2)
            axes.plot(value, row, **style)
        axes.axvline(dataset.chance.chance, color=GREY, linestyle=":", label="chance")
        axes.set(title=textwrap.fill(dataset.name, 28), xlim=(lowest - 0.04, 1.02), ylim=(len(methods) - 0.5, -0.5))
        axes.set_yticks(range(len(methods)), list(map(method_name, methods)))
        axes.grid(axis="x", color="#e6e6e6")
    figure.supxlabel(MEASURE, fontsize=11)
    legend_above(figure)
    return figure


def ranks_chart(ranks: MeanRanks) -> Figure:
    """Demšar's diagram, with the best on the left. The y axis counts lines of text, down from the axis of ranks."""
    count, cliques = len(ranks.ranks), ranks.cliques()
    on_left = math.ceil(count / 2)
    first_line = 1 + 0.5 * len(cliques)
    top, bottom = -3.2, first_line + on_left - 0.5
    figure, [axes] = panels(1, _LINE_HEIGHT * (bottom - top) - 0.6)
    axes.set(xlim=(1 - 0.06 * count, 1.06 * count), ylim=(bottom, top))
    axes.set_axis_off()
    _draw_scale(axes, count, ranks.critical_difference)

    left, right = axes.get_xlim()
    for place, (method, rank) in enumerate(ranks.ranks.items()):
        if place < on_left:
            edge, line, alignment = left, first_line + place, "right"
        else:
            edge, line, alignment = right, first_line + count - 1 - place, "left"
        axes.plot([rank, rank, edge], [0, line, line], color=GREY, linewidth=1)
        axes.text(edge, line, f" {method_name(method)} ({rank:.2f}) ", ha=alignment, va="center")
    for number, clique in enumerate(cliques, 1):
        ends = ranks.ranks[clique[0]], ranks.ranks[clique[-1]]
        axes.plot(ends, [0.5 * number] * 2, color=BLUE, linewidth=4, marker="s", markersize=3)
    return figure


def _draw_scale(axes: Axes, count: int, critical_difference: float) -> None:
    """The axis of ranks, and above it a ruler as long as the critical difference."""
    axes.plot(range(1, count + 1), [0] * count, color="black", linewidth=1.2, marker=2, markersize=6)
    for rank in range(1, count + 1):
        axes.text(rank, -0.4, str(rank), ha="center", va="bottom")
    if math.isinf(critical_difference):
        axes.text(1, -2, "mean rank; too few data sets for a critical difference", va="bottom")
    else:
        axes.plot([1, 1 + critical_difference], [-1.8, -1.8], color="black", linewidth=1.2, marker="|")
        axes.text(1, -2.1, f"critical difference in mean rank: {critical_difference:.2f}", va="bottom")
