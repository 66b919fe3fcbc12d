"""Tuning a method, fitting it, and setting its threshold on bags that it has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each
from hda_mil.evaluation.methods import Candidate, Method
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.mil.bags import Array
from hda_mil.mil.folds import Fold, most_folds, select_groups
from hda_mil.models.frames import WholeFrames
from hda_mil.models.grey import has_no_colour
from hda_mil.models.model import Model, PictureSettings
from hda_mil.models.shortlist import Shortlist, with_hard_bags
from hda_mil.models.sizes import BagSizes
from hda_mil.models.threshold import calibrate, count_calls
from hda_mil.models.tuning import splits_of, tuned
from hda_mil.system.parallel import in_parallel

_AUTO = "auto"
_THRESHOLD_FOLDS = 5


class Material(NamedTuple):
    """All that a model is made from."""

    data: Training
    classes: tuple[Any, Any]
    settings: EvaluationSettings
    pictures: PictureSettings | None = None
    scenes: Array | None = None
    """For each bag, the video that it is from."""
    frames: WholeFrames | None = None
    """Given where the training bags hold only some of their frames' windows."""
    feature_names: tuple[str, ...] | None = None


def fit_model(method: Method, material: Material, jobs: int | None) -> Model:
    """The learner is fitted once to all the bags, and once for each fold, whose held-out scores give the threshold."""
    data, frames = material.data, material.frames
    every_bag = np.arange(len(data.bags))
    extended, sources = with_hard_bags(data, frames) if frames else (data, every_bag)
    candidate = tuned(method, extended, select_groups(material.scenes, sources), material.settings, jobs)
    fit = partial(_fitted, candidate, extended, with_shortlist=frames is not None)
    if method.id == _AUTO and frames is None:  # it sets its own threshold out of fold, and allows for a bag's size
        return _described(_with_own_counts(fit(every_bag), data), material)

    splits = splits_of(data, material.scenes, _THRESHOLD_FOLDS)
    parts = [every_bag, *(train for folds in splits for train, _ in folds)]
    with_their_hard_bags = [_from(sources, part) for part in parts]
    model, *of_folds = in_parallel(fit, with_their_hard_bags, jobs=jobs, title="training", on="cluster")

    judged = frames or WholeFrames(data.bags, every_bag)
    positive = data.labels[judged.origins] == 1
    remaining = iter(of_folds)
    scores = [_held_out_scores(remaining, folds, judged) for folds in splits]
    threshold, slope = calibrate(np.concatenate(scores), np.tile(positive, len(scores)))
    counts = [count_calls(of_split > threshold, positive) for of_split in scores]
    return replace(
        _described(model, material),
        threshold=threshold,
        slope=slope,
        sizes=BagSizes.of(judged.bags, slope * (scores[0] - threshold), positive) if material.pictures else None,
        held_out=counts[0],
        held_out_scenes=counts[1] if len(counts) > 1 else None,
    )


def _described(model: Model, material: Material) -> Model:
    pictures = material.pictures
    if pictures:
        seen = [material.data.bags, material.frames.bags] if material.frames else [material.data.bags]
        pictures = replace(pictures, grey=all(has_no_colour(bags.X, pictures) for bags in seen))
    return replace(model, classes=material.classes, pictures=pictures, feature_names=material.feature_names)


def _with_own_counts(model: Model, data: Training) -> Model:
    """AutoMIL has held out each bag already, unless a class is a single group."""
    positive = data.labels == 1
    if most_folds(positive, data.groups) < 2:
        return model
    return replace(model, held_out=count_calls(model.learner.held_out_scores_ > 0, positive))


def _fitted(candidate: Candidate, data: Training, indices: Array, *, with_shortlist: bool) -> Model:
    """A model whose scores are still the learner's own."""
    part = data.select(indices)
    [(_, learner)] = fit_each([candidate], part, details=False)
    model = Model(candidate.method.id, learner, part.bags.X.shape[1], classes=(0, 1), threshold=0)
    if not with_shortlist:
        return model
    # AutoMIL adds up the evidence of independent windows, but a shortlist often shows one thing many times.
    return replace(model, shortlist=Shortlist.for_learner(learner, part), by_best_window=model.method == _AUTO)


def _held_out_scores(models: Iterator[Model], folds: list[Fold], judged: WholeFrames) -> Array:
    """Each fold takes the next of the models."""
    scores = np.empty(len(judged.bags))
    for _, held_out in folds:
        model, chosen = next(models), _from(judged.origins, held_out)
        if len(chosen):
            scores[chosen] = model.decision_function(judged.bags.select(chosen))
    return scores


def _from(origins: Array, training_bags: Array) -> Array:
    """The indices of the bags that came from these training bags."""
    return np.flatnonzero(np.isin(origins, training_bags))
