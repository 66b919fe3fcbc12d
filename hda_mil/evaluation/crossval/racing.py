"""Choosing settings as a race over the folds, in which hopeless candidates drop out before they cost more fits."""

from collections.abc import Sequence

import numpy as np

from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.selection import Judge, best
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold
from hda_mil.mil.svm.cache import sharing_order
from hda_mil.system.progress import finish_step

_CLEARLY = 1.645  # standard errors, for a one-sided test at 5%
_ROUNDING = 1e-9


def race(grids: Sequence[Sequence[Candidate]], data: Training, folds: Sequence[Fold]) -> list[int]:
    """The position of each grid's winner. The grids share kernel matrices, but do not affect each other's result."""
    races = [_Race(grid, data) for grid in grids]
    entries = [(each, position) for each in races for position in range(len(each.grid))]
    candidates = [each.grid[position] for each, position in entries]
    order = sharing_order([candidate.settings for candidate in candidates])
    order.sort(key=lambda entry: candidates[entry].kernel != "rbf")  # the quickest to fit, and often the one to beat

    for number, fold in enumerate(folds):
        judge, (_, held_out) = Judge(data, fold), fold
        for each in races:
            each.start_fold(held_out, is_last=number == len(folds) - 1)
        for entry in order:
            each, position = entries[entry]
            if each.needs_fit(position):
                each.record(position, judge.predict(candidates[entry]))
            else:
                finish_step()
        for each in races:
            each.end_fold()
    return [each.leader() for each in races]


class _Race:
    """One grid's candidates, and which of the bags that were held out so far each of them got right."""

    def __init__(self, grid: Sequence[Candidate], data: Training) -> None:
        self.grid = grid
        self._positive = data.labels == 1
        groups = np.arange(len(data.bags)) if data.groups is None else data.groups
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._seen = np.zeros(len(data.bags), bool)
        self._right = np.ones((len(grid), len(data.bags)))  # a bag counts as right until the candidate has scored it
        self._running = np.ones(len(grid), bool)

    def start_fold(self, held_out: Array, is_last: bool) -> None:
        self._held_out, self._is_last = held_out, is_last
        self._fitted = np.zeros(len(self.grid), bool)
        self._seen[held_out] = True
        self._weights = np.zeros(len(self._seen))  # of each bag in the balanced accuracy so far
        for of_class in (self._seen & self._positive, self._seen & ~self._positive):
            self._weights[of_class] = 0.5 / max(1, of_class.sum())

    def needs_fit(self, position: int) -> bool:
        """The last fold is skipped by a candidate that would lose even with all its bags right."""
        if self._is_last and self._fitted.any() and self._lead(self.leader(), position) > _ROUNDING:
            return False
        return bool(self._running[position])

    def record(self, position: int, predicted: Array) -> None:
        """Where a larger C has made a candidate worse, and hopeless, still larger ones drop out. They cost the most."""
        self._right[position, self._held_out] = predicted == self._positive[self._held_out]
        self._fitted[position] = True
        smaller, larger = _other_costs(self.grid, position)
        has_fallen = any(self._lead(other, position) > _ROUNDING for other in smaller if self._fitted[other])
        if has_fallen and self._is_clearly_behind(position):
            self._running[[other for other in larger if not self._fitted[other]]] = False

    def end_fold(self) -> None:
        for position in np.flatnonzero(self._fitted).tolist():
            self._running[position] = not self._is_clearly_behind(position)

    def leader(self) -> int:
        """The best of the candidates that were fitted on this fold."""
        return best(self.grid, np.where(self._fitted, self._right @ self._weights, -np.inf))

    def _lead(self, first: int, second: int) -> float:
        return float((self._right[first] - self._right[second]) @ self._weights)

    def _is_clearly_behind(self, position: int) -> bool:
        """McNemar's test against the leader, with the bags' weights, and with each group as one observation."""
        seen_classes = self._positive[self._seen]
        if seen_classes.all() or not seen_classes.any():
            return False
        leads = np.bincount(self._groups, (self._right[self.leader()] - self._right[position]) * self._weights)
        variance = leads @ leads + self._weights.max() ** 2  # the two may yet disagree on a bag of the rarer class
        return bool(leads.sum() > _CLEARLY * np.sqrt(variance))


def _other_costs(grid: Sequence[Candidate], position: int) -> tuple[list[int], list[int]]:
    """The positions of the candidates that differ from this one only by a smaller C, and only by a larger C."""
    own = grid[position]
    if not own.kernel:  # only the SVMs' grids are known to have such a C
        return [], []
    alike = [other for other, each in enumerate(grid) if each.differs_only_in_cost(own)]
    smaller = [other for other in alike if grid[other].settings["C"] < own.settings["C"]]
    larger = [other for other in alike if grid[other].settings["C"] > own.settings["C"]]
    return smaller, larger
