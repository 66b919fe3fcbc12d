"""The paper's protocol: choose settings by cross-validation, train on every set, and score on the test set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.fitting import Training, fit_and_test
from hda_mil.evaluation.methods import METHODS, OTHER_START, SUPERVISED, Candidate, Method
from hda_mil.evaluation.selection import HeldOut, best, hold_out, mean_aucs, merits_by_auc, pooled_scores
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.formats.arrays import Arrays, read_arrays
from hda_mil.formats.bag_data import Array
from hda_mil.mil.bags import as_bags
from hda_mil.mil.folds import Fold, stratified_folds
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sources.bag_files import load_bags
from hda_mil.system.parallel import in_parallel
from hda_mil.system.progress import expect_steps

Grid = list[Candidate]
"""All the settings of one method."""


class FeatureFile(NamedTuple):
    path: Path
    checksum: str


class Selection(NamedTuple):
    """One method's cross-validation on one set."""

    on: SetId
    candidates: Grid
    scores: Array
    """Each candidate's balanced accuracy."""
    aucs: Array | None = None
    """Only where they count in the choice."""
    merits: Array | None = None
    """What decides the choice, where `scores` do not."""

    def best(self, kernel: str | None = None) -> int:
        """The winner's position, among one kernel's candidates or among all."""
        return best(self.candidates, self.scores if self.merits is None else self.merits, kernel)

    def winner(self, kernel: str | None = None) -> Candidate:
        return self.candidates[self.best(kernel)]

    @property
    def kernels(self) -> list[str]:
        return list(dict.fromkeys(candidate.kernel for candidate in self.candidates))


class Fit(NamedTuple):
    """One candidate trained on one set."""

    on: SetId
    candidate: Candidate
    predictions: Arrays
    """Of the test set, with what the model reports of its own fit."""


class _Validation(NamedTuple):
    """The cross-validation that is still to be done on one set."""

    on: SetId
    grids: list[Grid]
    labels: Array
    folds: list[Fold]


class Study:
    """Does only the work that the cache lacks."""

    def __init__(
        self, files: Mapping[SetId, FeatureFile], settings: EvaluationSettings, cache: Cache, jobs: int | None
    ) -> None:
        self._files = files
        self._settings = settings
        self._cache = cache
        self._jobs = jobs
        self._training_sets = [which for which in files if which.role is not Role.TESTING]
        self._selection_sets = {which.replicate: which for which in files if which.role is Role.SELECTION}
        self._test_files = {which.replicate: file for which, file in files.items() if which.role is Role.TESTING}

    def select(self, methods: Sequence[Method]) -> list[Selection]:
        """Score every candidate by cross-validation, on each set on which settings are chosen."""
        grids = [method.candidates(self._settings.kernels, self._settings.scale) for method in methods]
        sets = [which for which in self._training_sets if self._selects_on(which) == which]
        validations: list[_Validation] = []
        for which in sets:
            if missing := [grid for grid in grids if self._cached_scores(which, grid) is None]:
                validations += self._validations(which, missing)
        self._validate(validations)
        return [Selection(which, grid, **self._cached_scores(which, grid) or {}) for which in sets for grid in grids]

    def winners(self, selections: Sequence[Selection]) -> Iterator[tuple[SetId, Candidate]]:
        """Each kernel's best for the selection set (Table 2), and each method's best for the others (Table 3)."""
        for which, selection in self._with_selections(selections):
            if which.role is Role.SELECTION:
                yield from ((which, selection.winner(kernel)) for kernel in selection.kernels)
            else:
                yield which, selection.winner()

    def at_every_cost(self, selections: Sequence[Selection]) -> Iterator[tuple[SetId, Candidate]]:
        """Every C at every rate, and both starts of MI-SVM. The kernel is the paper's, RBF, where the study has it."""
        studied = {selection.candidates[0].method.id for selection in selections}
        for which, selection in self._with_selections(selections):
            winner = selection.winner("rbf" if "rbf" in selection.kernels else selection.kernels[0])
            method = winner.method.id
            if which.rate is None or method not in METHODS or method == SUPERVISED or "C" not in winner.settings:
                continue
            variants = [each for each in selection.candidates if each.differs_only_in_cost(winner)]
            yield from ((which, variant) for variant in variants)
            other_start = OTHER_START.get(method)
            if other_start and other_start not in studied:
                yield from ((which, variant._replace(method=METHODS[other_start])) for variant in variants)

    def fit(self, wanted: Sequence[tuple[SetId, Candidate]]) -> list[Fit]:
        """Train each candidate on its set, and apply it to the test set."""
        missing: defaultdict[SetId, list[Candidate]] = defaultdict(list)
        for which, candidate in wanted:
            if self._cached_predictions(which, candidate) is None and candidate not in missing[which]:
                missing[which].append(candidate)
        tasks = [
            (self._files[which].path, candidates, self._test_files[which.replicate].path)
            for which, candidates in missing.items()
        ]
        outcomes = in_parallel(_train_and_test, tasks, jobs=self._jobs, title="training", on="cluster")
        for (which, candidates), of_set in zip(missing.items(), outcomes, strict=True):
            for position, predictions in of_set.items():
                self._cache.put(predictions, [candidates[position]], *self._fit_inputs(which))
        return [Fit(which, candidate, self._cached_predictions(which, candidate) or {}) for which, candidate in wanted]

    def _validations(self, which: SetId, grids: list[Grid]) -> Iterator[_Validation]:
        """One for all the methods; with label noise, another for those that are given the true labels."""
        data = _training(self._files[which].path)
        for labels in (data.labels, data.true_labels):
            of_labels = [grid for grid in grids if data.labels_for(grid[0].method) is labels]
            if labels is not None and of_labels:
                folds = stratified_folds(labels == 1, data.groups, self._settings.folds)
                yield _Validation(which, of_labels, labels, folds)

    def _validate(self, validations: list[_Validation]) -> None:
        """Each fold is one task, in which all methods share their kernel matrices."""
        tasks = []
        for validation in validations:
            candidates = [candidate for grid in validation.grids for candidate in grid]
            tasks += [(self._files[validation.on].path, candidates, fold) for fold in validation.folds]
        by_fold = in_parallel(_predict_fold, tasks, jobs=self._jobs, title="selection", on="cluster")
        for which, grids, labels, folds in validations:
            held_out = list(islice(by_fold, len(folds)))
            positions = np.arange(sum(map(len, grids)))
            by_grid = np.split(positions, np.cumsum([len(grid) for grid in grids[:-1]], dtype=int))
            for grid, rows in zip(grids, by_grid, strict=True):
                found = {"scores": pooled_scores(labels, [each.predicted[rows] for each in held_out])}
                if _is_chosen_by_auc(which):
                    found["aucs"] = mean_aucs(labels, folds, [each.scores[rows] for each in held_out])
                    found["merits"] = merits_by_auc(labels, found["scores"], found["aucs"])
                self._cache.put(found, grid, *self._selection_inputs(which))

    def _with_selections(self, selections: Sequence[Selection]) -> Iterator[tuple[SetId, Selection]]:
        """Each training set with each method's selection that holds for it."""
        for which in self._training_sets:
            yield from ((which, selection) for selection in selections if selection.on == self._selects_on(which))

    def _selects_on(self, which: SetId) -> SetId:
        if self._settings.select == "each-rate":
            return which
        return self._selection_sets.get(which.replicate, which)

    def _cached_scores(self, which: SetId, grid: Grid) -> Arrays | None:
        """The arrays of a `Selection`, by name."""
        if len(grid) == 1:
            return {"scores": np.array([np.nan])}  # nothing to choose
        return self._cache.get(grid, *self._selection_inputs(which))

    def _cached_predictions(self, which: SetId, candidate: Candidate) -> Arrays | None:
        return self._cache.get([candidate], *self._fit_inputs(which))

    def _selection_inputs(self, which: SetId) -> tuple[object, ...]:
        return self._files[which].checksum, self._settings.folds

    def _fit_inputs(self, which: SetId) -> tuple[object, ...]:
        return self._files[which].checksum, self._test_files[which.replicate].checksum


def _is_chosen_by_auc(which: SetId) -> bool:
    """True for a set of grid bags, whose report also compares the methods by AUC."""
    return which.role is Role.TRAINING and which.rate is None


def _training(path: Path) -> Training:
    data = Training.of(load_bags(path))
    of_rows = read_arrays(path, skip="X").get("true_label")
    return data if of_rows is None else data._replace(true_labels=of_rows[data.bags.starts])


def _predict_fold(task: tuple[Path, list[Candidate], Fold]) -> HeldOut:
    path, candidates, fold = task
    expect_steps(len(candidates))
    return hold_out(candidates, _training(path), fold)


def _train_and_test(task: tuple[Path, list[Candidate], Path]) -> dict[int, dict[str, Any]]:
    training, candidates, testing = task
    expect_steps(len(candidates))
    bags = as_bags(load_bags(testing).bags)
    return fit_and_test(candidates, _training(training), bags)
