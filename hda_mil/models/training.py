"""Tuning a method, fitting it, and setting its threshold on bags that it has not seen."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each
from hda_mil.evaluation.methods import Candidate, Method
from hda_mil.evaluation.selection import best, held_out_predictions, pooled_scores
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.mil.bags import Array
from hda_mil.mil.folds import stratified_folds
from hda_mil.models.frames import WholeFrames
from hda_mil.models.model import Model, PictureSettings
from hda_mil.models.shortlist import Shortlist, with_hard_bags
from hda_mil.models.sizes import BagSizes
from hda_mil.models.threshold import calibrate
from hda_mil.system.parallel import in_parallel

_THRESHOLD_FOLDS = 5


class Material(NamedTuple):
    """All that a model is made from."""

    data: Training
    classes: tuple[Any, Any]
    settings: EvaluationSettings
    pictures: PictureSettings | None = None
    frames: WholeFrames | None = None
    """Given where the training bags hold only some of their frames' windows."""


def fit_model(method: Method, material: Material, jobs: int | None) -> Model:
    """The learner is fitted once to all the bags, and once for each fold, whose held-out scores give the threshold."""
    data, frames = material.data, material.frames
    folds = stratified_folds(data.labels == 1, data.groups, _THRESHOLD_FOLDS)
    every_bag = np.arange(len(data.bags))
    extended, sources = with_hard_bags(data, frames) if frames else (data, every_bag)
    candidate = _tuned(method, extended, material.settings, jobs)

    # A hard bag is held out with the training bag from whose frame it came.
    parts = [_from(sources, train) for train in (every_bag, *(train for train, _ in folds))]
    fit = partial(_fitted, candidate, extended, with_shortlist=frames is not None)
    model, *of_folds = in_parallel(fit, parts, jobs=jobs, title="training", on="cluster")

    judged = frames or WholeFrames(data.bags, every_bag)
    scores = _held_out_scores(of_folds, [held_out for _, held_out in folds], judged)
    positive = data.labels[judged.origins] == 1
    return replace(
        model,
        classes=material.classes,
        pictures=material.pictures,
        sizes=BagSizes.of(judged.bags, scores, positive) if material.pictures else None,
        **calibrate(scores, positive)._asdict(),
    )


def _tuned(method: Method, data: Training, settings: EvaluationSettings, jobs: int | None) -> Candidate:
    """The method's best settings, chosen as a study chooses them."""
    candidates = method.candidates(settings.kernels, settings.scale)
    if len(candidates) == 1:
        return candidates[0]
    folds = stratified_folds(data.labels == 1, data.groups, settings.folds)
    work = partial(held_out_predictions, candidates, data)
    predictions = in_parallel(work, folds, jobs=jobs, title="selection", on="cluster")
    return candidates[best(candidates, pooled_scores(data.labels, predictions))]


def _fitted(candidate: Candidate, data: Training, indices: Array, *, with_shortlist: bool) -> Model:
    """A model whose scores are still the learner's own."""
    part = data.select(indices)
    [(_, learner)] = fit_each([candidate], part, details=False)
    shortlist = Shortlist.for_learner(learner, part) if with_shortlist else None
    return Model(candidate.method.id, learner, part.bags.X.shape[1], classes=(0, 1), threshold=0, shortlist=shortlist)


def _held_out_scores(models: Iterable[Model], held_out: Iterable[Array], judged: WholeFrames) -> Array:
    scores = np.empty(len(judged.bags))
    for model, of_fold in zip(models, held_out, strict=True):
        chosen = _from(judged.origins, of_fold)
        if len(chosen):
            scores[chosen] = model.decision_function(judged.bags.select(chosen))
    return scores


def _from(origins: Array, training_bags: Array) -> Array:
    """The indices of the bags that came from these training bags."""
    return np.flatnonzero(np.isin(origins, training_bags))
