"""A comparison's files: the page, the answer as text, and each figure and table by itself."""

from typing import NamedTuple

import matplotlib

from hda_mil.evaluation.across_runs.cells import ACCURACY
from hda_mil.evaluation.across_runs.factors import RATE, Factor
from hda_mil.evaluation.across_runs.findings import Comparison
from hda_mil.report.answer import (
    Answer,
    best_sentence,
    chance_sentence,
    differences_table,
    estimate_text,
    listed,
    ranking_table,
)
from hda_mil.report.comparison import charts, tables, wording
from hda_mil.report.difference_chart import leads_chart
from hda_mil.report.page import Content, render_content, separate_files
from hda_mil.report.style import SETTINGS, Rendered, render
from hda_mil.report.tables import TitledTable


class _Section(NamedTuple):
    """The part of the page about one factor."""

    name: str
    companions: str
    figure: str
    scores: str
    effects: str
    """The names of its figure and its two tables."""


def comparison_answer(comparison: Comparison) -> Answer:
    standings = comparison.standings
    measure = wording.measure_name(ACCURACY, comparison)
    sentences = [
        best_sentence(standings.ranking, f"mean {measure}") if standings.is_like_for_like else wording.NO_RANKING,
        chance_sentence(standings.ranking, standings.against_chance),
        wording.what_matters(comparison),
    ]
    auc = {method: estimate_text(estimate) for method, estimate in standings.auc.items()}
    over = "the runs and rates" if any(factor.key == RATE for factor in comparison.factors) else "the runs"
    explanation = " ".join([f"The scores are means over {over}.", *wording.basis_notes(comparison)])
    more = {"AUC": auc} if auc else {}
    table = ranking_table(standings.ranking, measure, more, explanation, with_verdicts=standings.is_like_for_like)
    return Answer(sentences, table)


def comparison_files(comparison: Comparison, answer: Answer) -> tuple[str, dict[str, bytes | str]]:
    """The page, and the figures and tables by their paths."""
    with matplotlib.rc_context(SETTINGS):
        figures, captions = _figures(comparison)
    values = {"answer": answer, "comparison": comparison, "sections": list(map(_section, comparison.factors))}
    content = Content("comparison.html", values, figures, captions, _tables(comparison, answer))
    return render_content(content), separate_files(content)


def _section(factor: Factor) -> _Section:
    stem = factor.key.replace(".", "-").replace("_", "-")  # LaTeX takes such names as they are
    companions = listed(list(factor.companions)) if factor.companions else ""
    return _Section(
        wording.factor_name(factor), companions, f"curves-by-{stem}", f"scores-by-{stem}", f"effects-of-{stem}"
    )


def _figures(comparison: Comparison) -> tuple[dict[str, Rendered], dict[str, str]]:
    """The figures and their captions."""
    measure = wording.measure_name(ACCURACY, comparison)
    drawn = {}
    for factor in comparison.factors:
        caption = f"Each method on Testing against {wording.factor_name(factor)}, with 95% intervals."
        if len(comparison.factors) > 1:
            others = [wording.factor_name(other) for other in comparison.factors if other is not factor]
            caption += f" Each point is a mean over {listed(others)}."
        drawn[_section(factor).figure] = render(charts.factor_chart(comparison, factor)), caption
    if comparison.rate_or_count:
        caption = (
            f"The same {measure} against the rate of witnesses and against their count, with 95% intervals. If only "
            "one of the two matters, the lines of all bag sizes fall together on its side."
        )
        drawn["witnesses"] = render(charts.witness_chart(comparison.rate_or_count, comparison)), caption
    if len(comparison.methods) > 1 and comparison.standings.is_like_for_like:
        caption = "The lead of the method with the highest score. The intervals are corrected for all pairs of methods."
        drawn["leads"] = render(leads_chart(comparison.standings.ranking, measure)), caption
    return {name: figure for name, (figure, _) in drawn.items()}, {name: text for name, (_, text) in drawn.items()}


def _tables(comparison: Comparison, answer: Answer) -> dict[str, TitledTable]:
    measure = wording.measure_name(ACCURACY, comparison)
    found = {"answer": answer.table, "runs": tables.runs_table(comparison)}
    if comparison.standings.is_like_for_like:
        found["differences"] = differences_table(comparison.standings.ranking.differences, measure)
    for factor in comparison.factors:
        section = _section(factor)
        found[section.scores] = tables.scores_table(comparison, factor)
        found[section.effects] = tables.effects_table(comparison, factor)
    if comparison.rate_or_count:
        found |= tables.doubling_tables(comparison.rate_or_count, comparison)
    return {name: table for name, table in found.items() if not table.cells.empty}
