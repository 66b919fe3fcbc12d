"""What the report of a study of the rate holds."""

from collections.abc import Mapping

import matplotlib
from matplotlib.figure import Figure

from hda_mil.evaluation.methods import OTHER_START
from hda_mil.evaluation.rates.findings import RateFindings
from hda_mil.report.answer import differences_table
from hda_mil.report.difference_chart import leads_chart
from hda_mil.report.page import Content
from hda_mil.report.pictures import FrameLoader
from hda_mil.report.rates import charts, published, trends
from hda_mil.report.rates.answer import rate_answer
from hda_mil.report.rates.captions import captions
from hda_mil.report.rates.curve_tables import curve_tables
from hda_mil.report.rates.paper_tables import table_1, table_2, table_3
from hda_mil.report.rates.pictures import frame_figures
from hda_mil.report.standings import measure_name
from hda_mil.report.style import SETTINGS, Rendered, render
from hda_mil.report.tables import TitledTable, flags_table, kernel_name


def rate_content(
    findings: RateFindings, feature_kind: str, load_frames: FrameLoader | None, drawn_before: Mapping[str, Rendered]
) -> Content:
    """`load_frames` is None where the frames are out of reach. `drawn_before` are figures to show as they are."""
    with matplotlib.rc_context(SETTINGS):
        figures = {name: render(figure) for name, figure in _figures(findings, load_frames).items()}
    sweep = findings.sweep
    answer = rate_answer(findings.verdict)
    values = {
        "answer": answer,
        "sentences": list(trends.sentences(findings.curves, sweep)),
        "sweep_kernels": sorted({kernel_name(kernel) for curve in sweep for kernel in curve.kernels if kernel}),
        "sweeps_starts": any(curve.method in OTHER_START for curve in sweep),
        "chooses_at_each_rate": findings.chooses_at_each_rate,
        "is_the_papers_data": published.is_the_papers_data(findings.general.index),
        "papers_always_negative": published.ALWAYS_NEGATIVE,
        "differences": published.differences(findings.general, feature_kind),
    }
    tables = {"answer": answer.table, **_tables(findings)}
    return Content("rates.html", values, {**figures, **drawn_before}, captions(findings), tables)


def _figures(findings: RateFindings, load_frames: FrameLoader | None) -> dict[str, Figure]:
    figures = {"rate-curves": charts.rate_curves(findings)}
    standings = findings.verdict.standings
    if standings.ranking.differences:
        figures["leads"] = leads_chart(standings.ranking, measure_name(standings))
    if findings.sweep:
        figures["cost-curves"] = charts.cost_curves(findings)
    figures["right-by-class"] = charts.right_by_class(findings)
    figures["rate-by-rate"] = charts.rate_by_rate(findings)
    if findings.alpha is not None:
        figures["alpha"] = charts.alpha_estimates(findings.alpha, findings.general.index)
    if load_frames is not None:
        figures |= frame_figures(findings, load_frames)
    return figures


def _tables(findings: RateFindings) -> dict[str, TitledTable]:
    standings = findings.verdict.standings
    tables = {
        "differences": differences_table(standings.ranking.differences, measure_name(standings)),
        **curve_tables(findings),
        "table-1": table_1(findings.paper),
        "table-2": table_2(findings.paper),
        "table-3": table_3(findings.paper),
        "flags": flags_table(findings.general.flags),
    }
    if published.is_the_papers_data(findings.general.index):
        for number, table in enumerate(published.TABLES, 1):
            tables[f"table-{number}-published"] = table
    return {name: table for name, table in tables.items() if not table.cells.empty}
