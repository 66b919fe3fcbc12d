"""Choosing a method's settings by the probabilities that they would give a model.

A study chooses by accuracy at the learner's own threshold. A model replaces that threshold, so accuracy there says
little, and it is blind to the few wild scores that flatten a sigmoid.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Candidate, Method
from hda_mil.evaluation.selection import best, hold_out
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.mil.bags import Array
from hda_mil.mil.folds import Fold, most_folds, stratified_folds
from hda_mil.models.threshold import calibrated_loss
from hda_mil.system.parallel import in_parallel
from hda_mil.system.progress import expect_steps

_FEWEST_SCENES = 3  # a learner that has seen only one scene says little about one that has seen two


def tuned(
    method: Method, data: Training, scenes: Array | None, settings: EvaluationSettings, jobs: int | None
) -> Candidate:
    """`scenes` are the videos that the bags are from."""
    candidates = method.candidates(settings.kernels, settings.scale)
    if len(candidates) == 1:
        return candidates[0]
    work, by_split = partial(_fold_scores, candidates, data), []
    for folds in splits_of(data, scenes, settings.folds):
        by_split.append(sum(in_parallel(work, folds, jobs=jobs, title="selection", on="cluster")))
    positive = np.tile(data.labels == 1, len(by_split))
    losses = np.array([calibrated_loss(scores, positive) for scores in np.hstack(by_split)])
    return candidates[best(candidates, -losses)]


def splits_of(data: Training, scenes: Array | None, fold_count: int) -> list[list[Fold]]:
    """Folds that hold out groups, and if there are enough scenes, also folds that hold out whole scenes.

    A learner knows its own scenes' backgrounds by heart, so groups alone do not show how it treats a new scene.
    """
    positive = data.labels == 1
    splits = [stratified_folds(positive, data.groups, fold_count)]
    if scenes is not None and most_folds(positive, scenes) >= _FEWEST_SCENES:
        splits.append(stratified_folds(positive, scenes, fold_count))
    return splits


def _fold_scores(candidates: Sequence[Candidate], data: Training, fold: Fold) -> Array:
    """Candidates × bags: the scores of the held-out bags, and 0 for the others."""
    expect_steps(len(candidates))
    train, _ = fold
    scores = hold_out(candidates, data, fold).scores
    scores[:, train] = 0
    return scores
