"""What the report of a study of grid bags holds."""

from collections.abc import Mapping

import matplotlib
from matplotlib.figure import Figure

from hda_mil.evaluation.grid.examples import Examples, Outcome
from hda_mil.evaluation.grid.findings import GridFindings
from hda_mil.evaluation.methods import method_name
from hda_mil.report.answer import differences_table
from hda_mil.report.basis import with_intervals
from hda_mil.report.difference_chart import leads_caption, leads_chart
from hda_mil.report.grid import by_method, charts
from hda_mil.report.grid.answer import grid_answer
from hda_mil.report.grid.page_tables import by_share_table, intervals_table
from hda_mil.report.grid.pictures import FIGURE_OF, outcome_figures
from hda_mil.report.grid.tables import scores_table, sets_table
from hda_mil.report.page import Content
from hda_mil.report.pictures import FrameLoader
from hda_mil.report.standings import measure_name
from hda_mil.report.style import SETTINGS, Rendered, render
from hda_mil.report.tables import TitledTable, flags_table

_HEADINGS = {
    Outcome.TRUE_POSITIVE: "Right: positive pictures that it found",
    Outcome.FALSE_NEGATIVE: "Wrong: positive pictures that it missed",
    Outcome.FALSE_POSITIVE: "Wrong: negative pictures that raised a false alarm",
    Outcome.TRUE_NEGATIVE: "Right: negative pictures that it called negative",
}


def grid_content(
    findings: GridFindings, load_frames: FrameLoader | None, drawn_before: Mapping[str, Rendered]
) -> Content:
    """`load_frames` is None where the frames are out of reach. `drawn_before` are figures to show as they are."""
    with matplotlib.rc_context(SETTINGS):
        figures = {name: render(figure) for name, figure in _figures(findings, load_frames).items()}
    examples = findings.examples
    answer = grid_answer(findings.verdict)
    values = {
        "answer": answer,
        "sentences": list(by_method.sentences(findings)),
        "has_regions": findings.has_regions,
        "shown_method": method_name(examples.method),
        "shows_windows": examples.scores_windows,
        "outcomes": [(FIGURE_OF[outcome], _HEADINGS[outcome], examples.counts[outcome]) for outcome in Outcome],
    }
    tables = {"answer": answer.table, **_tables(findings)}
    return Content("grid.html", values, {**figures, **drawn_before}, _captions(findings), tables)


def _figures(findings: GridFindings, load_frames: FrameLoader | None) -> dict[str, Figure]:
    figures = {"scores": charts.scores(findings)}
    standings = findings.verdict.standings
    if standings.ranking.differences:
        figures["leads"] = leads_chart(standings.ranking, measure_name(standings))
    if findings.by_share:
        figures["by-share"] = charts.by_share(findings)
    if load_frames is not None:
        figures |= outcome_figures(findings.examples, load_frames)
    return figures


def _captions(findings: GridFindings) -> dict[str, str]:
    means = pooled = ""
    if findings.general.index.replicates > 1:
        means = ", as means over replicates"
        pooled = " The replicates are pooled, so a picture counts once for each that tests on it."
    scores = (
        f"Scores on Testing’s bags{means}{with_intervals(findings.general.units)}. Recall is the share of positive "
        "pictures that are called positive, and specificity that of negative pictures that are called negative. "
        "Chance, for accuracy, is always naming the larger class."
    )
    if any("hit" in each.estimates for each in findings.methods):
        scores += " Hit is the share of positive pictures whose best window touches the object, found or not."
    by_share = (
        f"Positive test bags, from small objects to large ones. A point that rests on few bags says little.{pooled}"
    )
    standings = findings.verdict.standings
    leads = leads_caption(standings.ranking, measure_name(standings))
    captions = {"leads": leads, "scores": scores, "by-share": by_share}
    return captions | {FIGURE_OF[outcome]: _outcome_caption(findings.examples, outcome) for outcome in Outcome}


def _outcome_caption(examples: Examples, outcome: Outcome) -> str:
    shown = examples.bags[outcome]
    count = examples.counts[outcome]
    kind = outcome.name.lower().replace("_", " ")
    if count == 1:
        return f"The only {kind}."
    order = " from the highest score to the lowest" if shown.score.notna().all() else ""
    if len(shown) == count:
        return f"All {count} {kind}s{order}."
    return f"{len(shown)} of the {count} {kind}s, taken at even steps{order}."


def _tables(findings: GridFindings) -> dict[str, TitledTable]:
    standings = findings.verdict.standings
    tables = {
        "differences": differences_table(standings.ranking.differences, measure_name(standings)),
        "sets": sets_table(findings.overview),
        "scores-by-method": scores_table(findings.overview),
        "intervals": intervals_table(findings),
        "scores-by-share": by_share_table(findings),
        "flags": flags_table(findings.general.flags),
    }
    return {name: table for name, table in tables.items() if not table.cells.empty}
