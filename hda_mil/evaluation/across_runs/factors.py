"""The factors of a comparison: what varies among the runs, or within them, and may have an effect."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hda_mil.evaluation.across_runs.runs import DATA, RUN, Run, are_numbers, differing_keys, value_text

RATE = "train_rate"
SIZE = "bags.size"

_NO_FACTORS = ("replicates", "bags.rates", "evaluate.methods")  # they add results, and are no cause of any


class Factor(NamedTuple):
    key: str
    """A recipe's key, or `DATA`, `RATE`, or `RUN` for runs that differ in no setting."""
    values: list[Any]
    """Numbers rise. Other values keep the order of the runs."""
    companions: tuple[str, ...] = ()
    """Keys that change only along with this one, so that their effects cannot be told from its own."""

    @property
    def is_ordered(self) -> bool:
        return are_numbers(self.values)

    @property
    def labels(self) -> list[str]:
        return [f"{value:g}" if type(value) is float else value_text(value) for value in self.values]


def find_factors(runs: Sequence[Run]) -> list[Factor]:
    """The rate is the last, if there is more than one."""
    differing = differing_keys([run.settings for run in runs])
    values = {key: [run.settings[key] for run in runs] for key in differing if key not in _NO_FACTORS}
    factors = _grouped(values)
    if not differing and len(runs) > 1:
        factors.append(Factor(RUN, [run.name for run in runs]))
    rates = {which.rate for run in runs for which in run.study.index.sets() if which.rate is not None}
    if len(rates) > 1:
        factors.append(Factor(RATE, sorted(rates)))
    return factors


def level_of(factor: Factor, run: Run, rate: float | None) -> int | None:
    """The place of a model's value among the factor's. Grid bags have no rate."""
    value = {**run.settings, RUN: run.name, RATE: rate}[factor.key]
    return factor.values.index(value) if value in factor.values else None


def _grouped(values: dict[str, list[Any]]) -> list[Factor]:
    """`values` has each run's, by key. A key whose value follows from another's becomes its companion."""
    texts = {key: [value_text(value) for value in of_runs] for key, of_runs in values.items()}

    def claim_to_lead(key: str) -> tuple[int, bool, int]:
        return -len(set(texts[key])), key != DATA, max(map(len, texts[key]))

    def follows(key: str, leader: str) -> bool:
        return len(set(zip(texts[key], texts[leader], strict=True))) == len(set(texts[leader]))

    companions: dict[str, list[str]] = {}
    for key in sorted(values, key=claim_to_lead):
        leaders = [leader for leader in companions if follows(key, leader)]
        for leader in leaders:
            companions[leader].append(key)
        if not leaders:
            companions[key] = []
    return [Factor(key, _distinct(values[key]), tuple(companions[key])) for key in values if key in companions]


def _distinct(values: list[Any]) -> list[Any]:
    distinct = [value for place, value in enumerate(values) if value not in values[:place]]
    return sorted(distinct) if are_numbers(distinct) else distinct
