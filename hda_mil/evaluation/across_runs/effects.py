"""Each method against each factor: its curve, and the differences between the factor's values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hda_mil.evaluation.across_runs.cells import ACCURACY, Cell, Measure, matched, matched_or_all, mean_score
from hda_mil.evaluation.across_runs.factors import RATE, Factor
from hda_mil.evaluation.across_runs.scores import contrast
from hda_mil.evaluation.across_runs.shared_units import Pairing
from hda_mil.evaluation.differences import contenders
from hda_mil.evaluation.intervals import Estimate

Pairings = Mapping[tuple[int, int], Pairing]
"""By the numbers of two runs."""


class Point(NamedTuple):
    level: int
    estimate: Estimate
    one_class: bool


class Effect(NamedTuple):
    factor: Factor
    method: str | None
    """None for the mean of the methods that were run at both levels, without the supervised reference."""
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

    @property
    def methods(self) -> set[str]:
        return {cell.method for cells in self.before for cell in cells}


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
    subjects: dict[str | None, Sequence[Cell]] = {}
    if len(contenders(by_method)) > 1:
        subjects[None] = _of_all_contenders(by_method)
    subjects.update(by_method.items())
    steps = [
        (factor, method, step)
        for factor in factors
        for method, cells in subjects.items()
        for step in _steps(cells, factor)
        if method is not None or len(step.methods) > 1  # the mean of one method would repeat its own effect
    ]
    effects = []
    for factor, method, step in steps:
        scores = [mean_score(step.after, ACCURACY), mean_score(step.before, ACCURACY)]
        change = contrast(ACCURACY.metric, np.array([1.0, -1.0]), scores, len(steps))
        effects.append(Effect(factor, method, step.start, step.end, change, _weakest_pairing(step, pairings)))
    return effects


def _of_all_contenders(by_method: Mapping[str, Sequence[Cell]]) -> list[Cell]:
    """The method becomes one more factor, so that each is still compared with itself alone."""
    return [
        cell._replace(levels=cell.levels | {"method": number})
        for number, method in enumerate(contenders(by_method))
        for cell in by_method[method]
    ]


def _steps(cells: Sequence[Cell], factor: Factor) -> list[_Step]:
    """Every two categories are compared. A number is compared with the lowest that shares a condition with it.

    Each step widens all the intervals. So the rate, which a run's own report covers, takes only its longest step.
    """
    levels = _by_level(cells, factor)
    steps: list[_Step] = []
    for start, end in combinations(levels, 2):
        if factor.is_ordered and any(step.end == end for step in steps):
            continue
        if sides := matched([levels[start], levels[end]], [factor.key]):
            steps.append(_Step(start, end, *sides))
    if factor.key == RATE and steps:
        return [max(steps, key=lambda step: factor.values[step.end] - factor.values[step.start])]
    return steps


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
