"""The parts of the answer that both kinds of run share. This needs no Matplotlib.

`noun` is what the report calls a bag, such as "picture".
"""

from collections.abc import Iterator, Mapping

from hda_mil.evaluation.standings import Calls, HardestBags, Standings
from hda_mil.report.answer import estimate_text, ranking_table
from hda_mil.report.tables import TitledTable, metric_name, percent_text


def measure_name(standings: Standings) -> str:
    return metric_name(standings.metric).replace("_", " ")


def calls_clause(standings: Standings, noun: str) -> str:
    """What the best method finds, beside its false alarms: either number alone can be made as good as one likes."""
    best = standings.ranking.best
    calls = standings.calls[best]
    if calls.one_class == 1:
        call = {0.0: "negative", 1.0: "positive"}.get(calls.found, "the same")  # its models may take different sides
        return f"calls every {noun} {call}"
    found = f"{percent_text(calls.found)} of the positive {noun}s"
    hardest = standings.hardest
    if hardest and hardest.found[best].has_interval:
        found += f" and {percent_text(hardest.found[best].value)} of those with {_witnesses(hardest)}"
    return f"finds {found}, with false alarms on {percent_text(calls.false_alarms)} of the negative ones"


def standings_table(
    standings: Standings, noun: str, more: Mapping[str, Mapping[str, str]] | None = None, explanation: str = ""
) -> TitledTable:
    """`more` and `explanation` are as for `ranking_table`."""
    calls = standings.calls
    columns = {"Found": {method: percent_text(each.found) for method, each in calls.items()}}
    notes = [explanation] if explanation else []
    notes.append(f"“Found” is the share of positive {noun}s that are called positive.")
    if hardest := standings.hardest:
        heading = "With 1 witness" if hardest.witnesses == 1 else f"With {hardest.witnesses} witnesses"
        columns[heading] = {method: estimate_text(share, ".0%") for method, share in hardest.found.items()}
        those = f"the {hardest.bags} test {noun}s" if hardest.bags > 1 else f"the one test {noun}"
        notes.append(f"“{heading}” is that share of {those} with {_witnesses(hardest)}.")
    notes += _limits(standings)
    columns["False alarms"] = {method: _false_alarms(each) for method, each in calls.items()}
    return ranking_table(standings.ranking, measure_name(standings), {**columns, **(more or {})}, " ".join(notes))


def _limits(standings: Standings) -> Iterator[str]:
    """What the intervals leave out. The terminal shows nothing else of their basis."""
    if not standings.against_chance.score.has_interval:
        return
    if standings.cuts_episodes:
        yield "The answer holds for these test recordings only."
    if standings.replicates == 1:
        yield "Other training bags might change the answer."


def _false_alarms(calls: Calls) -> str:
    text = percent_text(calls.false_alarms)
    return f"{text}*" if calls.one_class else text


def _witnesses(hardest: HardestBags) -> str:
    return "a single positive window" if hardest.witnesses == 1 else f"just {hardest.witnesses} positive windows"
