"""The answer that a page and the terminal give first: three sentences and one table. This needs no Matplotlib.

A `measure` is a score's name as it is written within a sentence, such as "accuracy" or "AUC".
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.differences import AgainstChance, Difference, Ranking
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import method_name
from hda_mil.report.tables import TitledTable, wrapped

_MOST_NAMED = 4  # more methods than this are counted, and the table names them


class Answer(NamedTuple):
    sentences: list[str]
    """The best method, whether it beats chance, and what matters."""
    table: TitledTable

    def __str__(self) -> str:
        return "\n".join([*map(wrapped, self.sentences), "", str(self.table)])


def best_sentence(ranking: Ranking, measure: str) -> str:
    """Which method is best. It calls one better than another only where their difference is clear."""
    best = method_name(ranking.best)
    score = f"{ranking.scores[ranking.best].value:.2f}"
    others = ranking.contenders[1:]
    if not others:
        aside = " besides the reference" if len(ranking.scores) > 1 else ""
        return f"{best} is the only method{aside}, and its {measure} is {score}."

    highest = f"{best} has the highest {measure}, {score}"
    if len(ranking.tied) > 1:
        highest = f"{named(ranking.tied)} share the highest {measure}, {score}"
    if not ranking.leads[others[0]].has_interval:
        return f"{highest}, but there is too little test data to say whether any method is better than another."
    close = [name for name in ranking.not_clearly_worse if name not in ranking.tied]
    if not ranking.not_clearly_worse:
        beaten = method_name(others[0]) if len(others) == 1 else "every other method"
        return f"{best} is the best method: its {measure}, {score}, is clearly above that of {beaten}."
    if not close:
        return f"{highest}."
    if len(close) > 1 and close == others:
        return f"{highest}, but is not clearly better than any other method."
    return f"{highest}, but {named(close)} {'is' if len(close) == 1 else 'are'} not clearly worse."


def chance_sentence(ranking: Ranking, against: AgainstChance) -> str:
    """Whether the best method beats chance."""
    best = method_name(ranking.best)
    chance = f"chance ({against.chance:.2f})"
    if not against.score.has_interval:
        return f"There is too little test data to say whether {best} beats {chance}."
    if against.sign > 0:
        return f"{best} clearly beats {chance}."
    if against.sign < 0:
        return f"{best} is clearly worse than {chance}."
    if ranking.scores[ranking.best].low > against.chance:
        return f"Allowing for the luck of being the highest of several, {best} is not shown to beat {chance}."
    return f"{best} is not shown to beat {chance}."


def ranking_table(
    ranking: Ranking,
    measure: str,
    more: Mapping[str, Mapping[str, str]] | None = None,
    explanation: str = "",
    *,
    with_verdicts: bool = True,
) -> TitledTable:
    """A row for each method. `more` has further columns: by heading, each method's cell."""
    names = list(ranking.scores)
    columns = {
        "Method": [method_name(name) for name in names],
        measure[0].upper() + measure[1:]: [estimate_text(score) for score in ranking.scores.values()],
    }
    if with_verdicts and len(names) > 1:
        columns["Against the highest"] = [_standing(ranking, name) for name in names]
    for heading, cells in (more or {}).items():
        columns[heading] = [cells.get(name, "") for name in names]
    notes = ["In brackets is each score’s 95% interval."] if ranking.scores[ranking.best].has_interval else []
    if explanation:
        notes.append(explanation)
    return TitledTable(f"The methods by their {measure}", pd.DataFrame(columns), " ".join(notes))


def differences_table(differences: Iterable[Difference], measure: str) -> TitledTable:
    rows = []
    for first, second, estimate in differences:
        names = {"First": method_name(first), "Second": method_name(second)}
        row: dict[str, object] = {**names, "Difference": float(estimate.value)}
        if estimate.has_interval:
            better = {1: names["First"], 0: "", -1: names["Second"]}[estimate.sign]
            row |= {"Low": float(estimate.low), "High": float(estimate.high), "Clearly better": better}
        rows.append(row)
    cells = pd.DataFrame(rows)
    explanation = ""
    if "Low" in cells:
        explanation = "The intervals are corrected for their number: 95 times in 100, all of them hold."
    return TitledTable(f"The first’s {measure} less the second’s", cells, explanation)


def estimate_text(estimate: Estimate, style: str = ".2f") -> str:
    """Such as "0.81 (0.74 to 0.87)". `style` formats the numbers."""
    text = f"{estimate.value:{style}}"
    if estimate.has_interval:
        text += f" ({estimate.low:{style}} to {estimate.high:{style}})"
    return text.replace("-", "−")


def listed(words: list[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def named(methods: list[str]) -> str:
    if len(methods) > _MOST_NAMED:
        return f"{len(methods)} methods"
    return listed([method_name(method) for method in methods])


def _standing(ranking: Ranking, name: str) -> str:
    if name not in ranking.contenders:
        return "a reference"
    if name in ranking.tied:
        return "the highest"
    lead = ranking.leads[name]
    if not lead.has_interval:
        return "cannot say"
    return "clearly worse" if lead.sign > 0 else "not clearly worse"
