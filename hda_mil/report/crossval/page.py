"""The page of a cross-validation, with its figures and tables."""

import math
from collections.abc import Mapping

import matplotlib
from matplotlib.figure import Figure

from hda_mil.evaluation.crossval.findings import CrossvalFindings
from hda_mil.report.crossval import tables
from hda_mil.report.crossval.answer import MEASURE, crossval_answer
from hda_mil.report.crossval.charts import ranks_chart, scores_chart
from hda_mil.report.crossval.names import PAGE
from hda_mil.report.difference_chart import leads_chart
from hda_mil.report.page import Content, render_content, separate_files
from hda_mil.report.style import SETTINGS, render
from hda_mil.report.tables import TitledTable

_CAPTIONS = {
    "scores": "Each method’s balanced accuracy on bags that it never saw, with its 95% interval.",
    "differences": "How far the method with the highest score is ahead of each of the others, on the same folds.",
    "ranks": "Mean ranks, with the best on the left. A thick bar joins methods that do not clearly differ.",
}


def render_report(
    findings: CrossvalFindings, settings: Mapping[str, object], versions: Mapping[str, list[str]]
) -> dict[str, bytes | str]:
    """The report's files, by their paths in the folder. `settings` and `versions` say how to repeat the work."""
    with matplotlib.rc_context(SETTINGS):
        figures = {name: render(figure) for name, figure in _figures(findings).items()}
    answer = crossval_answer(findings)
    values = {
        "findings": findings,
        "answer": answer,
        "has_critical_difference": math.isfinite(findings.ranks.critical_difference),
        "settings": settings,
        "versions": versions,
    }
    content = Content("crossval.html", values, figures, _CAPTIONS, {"answer": answer.table} | _tables(findings))
    return separate_files(content) | {PAGE: render_content(content)}


def _figures(findings: CrossvalFindings) -> dict[str, Figure]:
    figures = {"scores": scores_chart(findings)}
    first, *others = findings.datasets
    if others and len(findings.ranks.ranks) > 1:
        figures["ranks"] = ranks_chart(findings.ranks)
    if not others and first.ranking.differences:
        figures["differences"] = leads_chart(first.ranking, MEASURE)
    return figures


def _tables(findings: CrossvalFindings) -> dict[str, TitledTable]:
    shown = {"metrics": tables.all_metrics_table(findings)}
    first, *others = findings.datasets
    if others:
        shown["scores"] = tables.scores_table(findings)
    if first.ranking.differences:
        shown["differences"] = tables.all_differences_table(findings)
    if first.usual_settings:
        shown["settings"] = tables.of_each_dataset(findings, tables.settings_table)
    return shown
