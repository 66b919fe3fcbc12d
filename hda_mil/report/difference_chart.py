"""The figure of differences, for any page."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from hda_mil.evaluation.differences import Difference, Ranking
from hda_mil.evaluation.methods import method_name
from hda_mil.report.style import BLUE, GREY, legend_above, panels


def difference_chart(differences: Sequence[Difference], measure: str) -> Figure:
    """A row for each difference, with its interval. One that is clear has a filled mark."""
    figure, [axes] = panels(1, 0.7 + 0.3 * len(differences))
    for row, (_, _, estimate) in enumerate(differences):
        colour, fill, label = (BLUE, BLUE, "clear") if estimate.sign else (GREY, "white", "not clear")
        axes.hlines(row, estimate.low, estimate.high, color=colour, linewidth=2)
        axes.plot(estimate.value, row, "o", color=colour, markerfacecolor=fill, markersize=8, label=label)
    axes.axvline(0, color=GREY, linestyle=":", label="no difference")
    pairs = [f"{method_name(each.first)} − {method_name(each.second)}" for each in differences]
    axes.set_yticks(range(len(pairs)), pairs)
    axes.set(xlabel=f"difference in {measure}", ylim=(len(pairs) - 0.5, -0.5))
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_axisbelow(True)
    legend_above(figure)
    return figure


def leads_chart(ranking: Ranking, measure: str) -> Figure:
    """The best method against each of the others, since all pairs of many methods would fill pages."""
    return difference_chart([each for each in ranking.differences if each.first == ranking.best], measure)


def leads_caption(ranking: Ranking, measure: str) -> str:
    caption = f"How far {method_name(ranking.best)} is ahead of each other method in {measure}, on the same test bags."
    if not ranking.scores[ranking.best].has_interval:
        return caption
    return (
        f"{caption} A difference is clear where its interval leaves out 0, which it can do even if the two scores’ "
        "own intervals overlap. The intervals are corrected for comparing every two methods."
    )
