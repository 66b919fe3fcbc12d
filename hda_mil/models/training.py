"""Tuning a method, fitting it, and setting its threshold on bags that it has not seen."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each
from hda_mil.evaluation.methods import Candidate, Method
from hda_mil.evaluation.selection import best, held_out_predictions, pooled_scores
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.folds import stratified_folds
from hda_mil.models.frames import WholeFrames
from hda_mil.models.model import Model, PictureSettings
from hda_mil.models.sizes import BagSizes
from hda_mil.models.threshold import calibrate
from hda_mil.sampling.evenly import evenly
from hda_mil.system.parallel import in_parallel

_THRESHOLD_FOLDS = 5
_BACKGROUND_WINDOWS = 64


class Material(NamedTuple):
    """All that a model is made from."""

    data: Training
    classes: tuple[Any, Any]
    settings: EvaluationSettings
    pictures: PictureSettings | None = None
    frames: WholeFrames | None = None
    """For the threshold, where the training bags hold only some of their frames' windows."""

    @property
    def threshold_bags(self) -> WholeFrames:
        return self.frames or WholeFrames(self.data.bags, np.arange(len(self.data.bags)))


def fit_model(method: Method, material: Material, jobs: int | None) -> Model:
    data = material.data
    candidate = _tuned(method, data, material.settings, jobs)
    folds = stratified_folds(data.labels == 1, data.groups, _THRESHOLD_FOLDS)
    everything = np.arange(len(data.bags))
    parts = [everything, *(train for train, _ in folds)]
    learner, *of_folds = in_parallel(
        partial(_fitted, candidate, data), parts, jobs=jobs, title="training", on="cluster"
    )

    bags, origins = material.threshold_bags
    positive = data.labels[origins] == 1
    scores = np.empty(len(bags))
    for of_fold, (_, held_out) in zip(of_folds, folds, strict=True):
        chosen = np.flatnonzero(np.isin(origins, held_out))
        if len(chosen):
            scores[chosen] = of_fold.decision_function(bags.select(chosen))
    threshold, slope, counts = calibrate(scores, positive)
    model = Model(method.id, learner, data.bags.X.shape[1], material.classes, threshold, slope, held_out=counts)
    if material.pictures is None:
        return model
    return replace(model, pictures=material.pictures, sizes=_sizes(bags, scores, positive))


def _tuned(method: Method, data: Training, settings: EvaluationSettings, jobs: int | None) -> Candidate:
    """The method's best settings, chosen as a study chooses them."""
    candidates = method.candidates(settings.kernels, settings.scale)
    if len(candidates) == 1:
        return candidates[0]
    folds = stratified_folds(data.labels == 1, data.groups, settings.folds)
    work = partial(held_out_predictions, candidates, data)
    predictions = in_parallel(work, folds, jobs=jobs, title="selection", on="cluster")
    return candidates[best(candidates, pooled_scores(data.labels, predictions))]


def _fitted(candidate: Candidate, data: Training, indices: Array) -> Any:
    [(_, learner)] = fit_each([candidate], data.select(indices), details=False)
    return learner


def _sizes(bags: Bags, scores: Array, positive: Array) -> BagSizes:
    negatives = np.flatnonzero(~positive)
    typical = negatives[np.argsort(scores[negatives])[len(negatives) // 2]]
    rows = bags.rows_of(np.array([typical])).tolist()
    background = bags.X[evenly(rows, min(len(rows), _BACKGROUND_WINDOWS))]
    return BagSizes(int(bags.sizes.min()), int(bags.sizes.max()), background)
