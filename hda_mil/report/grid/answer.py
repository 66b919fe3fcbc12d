"""The answer of a study of grid bags. This needs no Matplotlib."""

from hda_mil.evaluation.differences import AgainstChance
from hda_mil.evaluation.grid.verdict import GridVerdict
from hda_mil.report.answer import Answer, best_sentence, chance_sentence
from hda_mil.report.standings import calls_clause, measure_name, standings_table
from hda_mil.report.tables import percent_text


def grid_answer(verdict: GridVerdict) -> Answer:
    standings = verdict.standings
    calls = f"It {calls_clause(standings, 'picture')}"
    sentences = [
        best_sentence(standings.ranking, measure_name(standings)),
        _chance_sentence(verdict),
        f"{calls}; {_hit_clause(verdict.hit)}." if verdict.hit else f"{calls}.",
    ]
    return Answer(sentences, standings_table(standings, "picture"))


def _chance_sentence(verdict: GridVerdict) -> str:
    sentence = chance_sentence(verdict.standings.ranking, verdict.standings.against_chance)
    if verdict.standings.against_chance.sign > 0 >= verdict.balanced_accuracy.sign:
        return f"{sentence.removesuffix('.')} at ranking the pictures, but not clearly at saying yes or no."
    return sentence


def _hit_clause(hit: AgainstChance) -> str:
    clause = f"its best window touches the object in {percent_text(hit.score.value)} of the positive pictures"
    chance = percent_text(hit.chance)
    if not hit.score.has_interval:
        return f"{clause}, where chance is {chance}"
    verdict = {1: "clearly above", 0: "not clearly above", -1: "clearly below"}[hit.sign]
    return f"{clause}, {verdict} chance ({chance})"
