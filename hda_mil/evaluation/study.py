"""The paper's protocol: choose settings by cross-validation, train on every set, and score on Testing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.fitting import Training, fit_each, outcome
from hda_mil.evaluation.methods import METHODS, OTHER_START, SUPERVISED, Candidate, Method
from hda_mil.evaluation.selection import best, held_out_predictions, pooled_scores
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.formats.arrays import Arrays
from hda_mil.formats.bag_data import Array
from hda_mil.mil.bags import as_bags
from hda_mil.mil.folds import Fold, stratified_folds
from hda_mil.parallel import in_parallel
from hda_mil.sampling.index import SetId
from hda_mil.sampling.settings import MIXED_TRAINING, TESTING
from hda_mil.sources.bag_files import load_bags


class FeatureFile(NamedTuple):
    path: Path
    checksum: str


class Selection(NamedTuple):
    """One method's cross-validation on one set."""

    on: SetId
    candidates: list[Candidate]
    scores: Array


class Fit(NamedTuple):
    """One candidate trained on one set, and what it said of Testing."""

    on: SetId
    candidate: Candidate
    said: Arrays


class Study:
    """Does only what the cache lacks."""

    def __init__(
        self, files: Mapping[SetId, FeatureFile], settings: EvaluationSettings, cache: Cache, jobs: int | None
    ) -> None:
        self._files, self._settings, self._cache, self._jobs = files, settings, cache, jobs
        self._training_sets = [which for which in files if which.name != TESTING]

    def select(self, methods: Sequence[Method]) -> list[Selection]:
        grids = [method.candidates(self._settings.kernels, self._settings.scale) for method in methods]
        sets = [which for which in self._training_sets if self._selects_on(which) == which]
        missing = {which: [grid for grid in grids if self._scores(which, grid) is None] for which in sets}
        plans = [(which, todo, *self._folds(which)) for which, todo in missing.items() if todo]
        tasks = [
            (self._files[which].path, [candidate for grid in todo for candidate in grid], fold)
            for which, todo, _, folds in plans
            for fold in folds
        ]
        predictions = in_parallel(_validate, tasks, jobs=self._jobs, title="selection", on="cluster")
        for which, todo, labels, folds in plans:
            scores = iter(pooled_scores(labels, islice(predictions, len(folds))))
            for grid in todo:
                self._cache.put({"scores": list(islice(scores, len(grid)))}, grid, *self._selection_inputs(which))
        return [Selection(which, grid, np.asarray(self._scores(which, grid))) for which in sets for grid in grids]

    def winners(self, selections: Sequence[Selection]) -> Iterator[tuple[SetId, Candidate]]:
        """Each kernel's best for Training-CL (Table 2), and each method's best for the rates (Table 3)."""
        for which in self._training_sets:
            for on, candidates, scores in selections:
                if on == self._selects_on(which):
                    kernels = [None] if which.rate else list(dict.fromkeys(each.kernel for each in candidates))
                    yield from ((which, candidates[best(candidates, scores, kernel)]) for kernel in kernels)

    def sweep(self, selections: Sequence[Selection]) -> Iterator[tuple[SetId, Candidate]]:
        """Every C at every rate, and both starts of MI-SVM. The kernel is the paper's, RBF, where the study has it."""
        studied = {selection.candidates[0].method.id for selection in selections}
        for which, (on, candidates, scores) in product(self._training_sets, selections):
            method, kernels = candidates[0].method, [each.kernel for each in candidates]
            if not which.rate or on != self._selects_on(which) or method.id not in METHODS or method.id == SUPERVISED:
                continue
            winner = candidates[best(candidates, scores, "rbf" if "rbf" in kernels else kernels[0])]
            if "C" not in winner.settings:
                continue
            variants = [each for each in candidates if each.settings | {"C": 0} == winner.settings | {"C": 0}]
            yield from ((which, each) for each in variants)
            if (other := OTHER_START.get(method.id)) and other not in studied:
                yield from ((which, each._replace(method=METHODS[other])) for each in variants)

    def fit(self, wanted: Sequence[tuple[SetId, Candidate]]) -> list[Fit]:
        missing: defaultdict[SetId, list[Candidate]] = defaultdict(list)
        for which, candidate in wanted:
            if self._said(which, candidate) is None and candidate not in missing[which]:
                missing[which].append(candidate)
        tasks = [(self._files[which].path, todo, self._testing(which).path) for which, todo in missing.items()]
        outcomes = in_parallel(_train_and_test, tasks, jobs=self._jobs, title="training", on="cluster")
        for (which, todo), of_set in zip(missing.items(), outcomes, strict=True):
            for position, said in of_set.items():
                self._cache.put(said, [todo[position]], *self._fit_inputs(which))
        return [Fit(which, candidate, self._said(which, candidate) or {}) for which, candidate in wanted]

    def _selects_on(self, which: SetId) -> SetId:
        return which if self._settings.select == "each-rate" else SetId(which.replicate, MIXED_TRAINING, None)

    def _testing(self, which: SetId) -> FeatureFile:
        return self._files[SetId(which.replicate, TESTING, None)]

    def _folds(self, which: SetId) -> tuple[Array, list[Fold]]:
        data = load_bags(self._files[which].path)
        return data.labels, stratified_folds(data.labels == 1, data.groups, self._settings.folds)

    def _scores(self, which: SetId, grid: list[Candidate]) -> Array | None:
        if len(grid) == 1:
            return np.array([np.nan])  # nothing to choose
        stored = self._cache.get(grid, *self._selection_inputs(which))
        return None if stored is None else stored["scores"]

    def _said(self, which: SetId, candidate: Candidate) -> Arrays | None:
        return self._cache.get([candidate], *self._fit_inputs(which))

    def _selection_inputs(self, which: SetId) -> tuple[object, ...]:
        return self._files[which].checksum, self._settings.folds

    def _fit_inputs(self, which: SetId) -> tuple[object, ...]:
        return self._files[which].checksum, self._testing(which).checksum


def _validate(task: tuple[Path, list[Candidate], Fold]) -> Array:
    path, candidates, fold = task
    return held_out_predictions(candidates, Training.of(load_bags(path)), fold)


def _train_and_test(task: tuple[Path, list[Candidate], Path]) -> dict[int, dict[str, Any]]:
    training, candidates, testing = task
    bags = as_bags(load_bags(testing).bags)
    return {i: outcome(model, bags) for i, model in fit_each(candidates, Training.of(load_bags(training)))}
