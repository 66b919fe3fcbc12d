"""The answer of a study of the rate. This needs no Matplotlib."""

from hda_mil.evaluation.rates.curves import Curve
from hda_mil.evaluation.rates.verdict import RateVerdict
from hda_mil.report.answer import Answer, best_sentence, chance_sentence, named
from hda_mil.report.standings import calls_clause, measure_name, standings_table


def rate_answer(verdict: RateVerdict) -> Answer:
    standings = verdict.standings
    ranking = standings.ranking
    against_chance = chance_sentence(ranking, standings.against_chance).removesuffix(".")
    sentences = [
        best_sentence(ranking, measure_name(standings)),
        f"{against_chance}; it {calls_clause(standings, 'bag')}.",
        _rate_sentence([verdict.curves[method] for method in ranking.contenders]),
    ]
    if verdict.curves[ranking.best].slope is None:
        return Answer(sentences, standings_table(standings, "bag"))
    trends = {"At higher rates": {method: _trend_cell(curve) for method, curve in verdict.curves.items()}}
    return Answer(sentences, standings_table(standings, "bag", trends, "Scores are means over the training rates."))


def _rate_sentence(curves: list[Curve]) -> str:
    """Whether the rate matters to the contenders."""
    if curves[0].slope is None:
        return "Only one training rate was run, so the study cannot say whether the rate matters."
    changes = []
    for trend in ("rises", "falls"):
        if methods := [curve.method for curve in curves if curve.trend == trend]:
            changes.append(f"{trend} for {named(methods)}")
    if changes:
        return f"The training rate matters: as it grows, accuracy {', and '.join(changes)}."

    telling = [curve for curve in curves if not curve.is_always_one_class]
    if not telling:
        return "Models that call every bag the same cannot show whether the training rate matters."
    if all(curve.unchanged for curve in telling):
        return "No test bag’s prediction changes with the training rate."
    level = [curve.method for curve in telling if curve.trend]
    if not level:
        return "The study is too small to say whether the training rate matters."
    if unclear := [curve.method for curve in curves if not curve.trend]:
        return f"The training rate has no clear effect on {named(level)}; for {named(unclear)} the study cannot say."
    return f"The training rate has no clear effect on {'any method' if len(level) > 1 else named(level)}."


def _trend_cell(curve: Curve) -> str:
    if curve.unchanged:
        return "no change"
    return {"rises": "better", "falls": "worse", "shows no clear trend": "no clear trend", None: "cannot say"}[
        curve.trend
    ]
