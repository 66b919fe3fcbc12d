"""Each method against each factor: its curve, and the differences between the factor's values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hda_mil.evaluation.across_runs.cells import ACCURACY, Cell, Measure, matched, matched_or_all, mean_score
from hda_mil.evaluation.across_runs.factors import Factor
from hda_mil.evaluation.across_runs.scores import contrast
from hda_mil.evaluation.across_runs.shared_units import Pairing
from hda_mil.evaluation.intervals import Estimate

Pairings = Mapping[tuple[int, int], Pairing]
"""By the numbers of two runs."""


class Point(NamedTuple):
    level: int
    estimate: Estimate
    one_class: bool


class Effect(NamedTuple):
    factor: Factor
    method: str
    start: int
    end: int
    """Two of the factor's levels."""
    change: Estimate
    """In accuracy, from the start to the end, with the other factors held fixed."""
    pairing: Pairing
    """The weakest among the runs that are compared."""


class _Step(NamedTuple):
    start: int
    end: int
    before: list[list[Cell]]
    after: list[list[Cell]]
    """The cells at the start and at the end, in the same conditions."""


def curve(cells: Sequence[Cell], factor: Factor, measure: Measure) -> list[Point]:
    """From one method's cells. Each point is a mean over the other factors."""
    levels = _by_level([cell for cell in cells if measure in cell.scores], factor)
    if not levels:
        return []
    points = []
    for level, conditions in zip(levels, matched_or_all(list(levels.values()), [factor.key]), strict=True):
        one_class = measure == ACCURACY and any(cell.one_class for cells in conditions for cell in cells)
        points.append(Point(level, mean_score(conditions, measure).estimate(), one_class))
    return points


def find_effects(
    by_method: Mapping[str, Sequence[Cell]], factors: Sequence[Factor], pairings: Pairings
) -> list[Effect]:
    """Their intervals are corrected for their number, over all factors and methods."""
    steps = [
        (factor, method, step)
        for factor in factors
        for method, cells in by_method.items()
        for step in _steps(cells, factor)
    ]
    effects = []
    for factor, method, step in steps:
        scores = [mean_score(step.after, ACCURACY), mean_score(step.before, ACCURACY)]
        change = contrast(ACCURACY.metric, np.array([1.0, -1.0]), scores, len(steps))
        effects.append(Effect(factor, method, step.start, step.end, change, _weakest_pairing(step, pairings)))
    return effects


def _steps(cells: Sequence[Cell], factor: Factor) -> Iterator[_Step]:
    """Every two categories are compared. A number is compared with the lowest that shares a condition with it."""
    levels = _by_level(cells, factor)
    reached = set()
    for start, end in combinations(levels, 2):
        if factor.is_ordered and end in reached:
            continue
        if sides := matched([levels[start], levels[end]], [factor.key]):
            reached.add(end)
            yield _Step(start, end, *sides)


def _by_level(cells: Sequence[Cell], factor: Factor) -> dict[int, list[Cell]]:
    levels = {
        level: [cell for cell in cells if cell.levels[factor.key] == level] for level in range(len(factor.values))
    }
    return {level: own for level, own in levels.items() if own}


def _weakest_pairing(step: _Step, pairings: Pairings) -> Pairing:
    def runs(cells: list[Cell]) -> set[int]:
        return {cell.run for cell in cells}

    sides = [(runs(before), runs(after)) for before, after in zip(step.before, step.after, strict=True)]
    return min(
        Pairing.FRAMES if before == after else pairings[first, second]
        for before, after in sides
        for first in before
        for second in after
    )
