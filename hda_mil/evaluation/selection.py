"""Choosing settings over grouped folds: by balanced bag accuracy and, for whole pictures, by AUC."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each, predict_bags, score_bags
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import auc, balanced_accuracy
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold
from hda_mil.mil.svm.cache import KernelCache, sharing_order

_TIE_BREAK = 1e-7  # the weight of accuracy beside AUC


class Judge:
    """Fits candidates on one fold's training bags. They share their kernel matrices."""

    def __init__(self, data: Training, fold: Fold) -> None:
        train, held_out = fold
        self._training = data.select(train)
        self._cache = KernelCache(self._training.bags)
        self._held_out_cache = KernelCache(data.bags.select(held_out), self._cache)

    def predict(self, candidate: Candidate) -> Array:
        """True for each held-out bag that the candidate calls positive."""
        return predict_bags(self._fit(candidate), self._held_out_cache)

    def predict_and_score(self, candidate: Candidate) -> tuple[Array, Array]:
        model = self._fit(candidate)
        return predict_bags(model, self._held_out_cache), score_bags(model, self._held_out_cache)

    def _fit(self, candidate: Candidate) -> Any:
        [(_, model)] = fit_each([candidate], self._training, details=False, cache=self._cache)
        return model


class HeldOut(NamedTuple):
    """What some candidates say of one fold's bags. Both arrays are candidates × all bags."""

    predicted: Array
    """True where a bag is held out and called positive."""
    scores: Array
    """NaN where a bag is not held out."""


def hold_out(candidates: Sequence[Candidate], data: Training, fold: Fold) -> HeldOut:
    judge, (_, held_out) = Judge(data, fold), fold
    shape = len(candidates), len(data.bags)
    predicted, scores = np.zeros(shape, bool), np.full(shape, np.nan)
    for position in sharing_order([candidate.settings for candidate in candidates]):
        predicted[position, held_out], scores[position, held_out] = judge.predict_and_score(candidates[position])
    return HeldOut(predicted, scores)


def pooled_scores(labels: Array, predictions: Iterable[Array]) -> Array:
    """A score for each candidate, over all folds at once, since whole groups make folds of unequal size."""
    pooled = np.logical_or.reduce(list(predictions))  # each bag is held out in one fold
    return np.array([balanced_accuracy(labels == 1, of_candidate) for of_candidate in pooled])


def mean_aucs(labels: Array, folds: Sequence[Fold], scores: Sequence[Array]) -> Array:
    """For each candidate, over the folds that hold out both classes. Two folds' scores are not on one scale."""
    by_fold = [
        [auc(labels[held_out] == 1, of_candidate[held_out]) for of_candidate in of_fold]
        for (_, held_out), of_fold in zip(folds, scores, strict=True)
        if 0 < labels[held_out].mean() < 1
    ]
    return np.mean(by_fold, axis=0) if by_fold else np.full(len(scores[0]), np.nan)


def merits_by_auc(labels: Array, accuracies: Array, aucs: Array) -> Array:
    """Scores for `best` that order by AUC the candidates that are about as accurate as any, and put the others last.

    On whole pictures a learner's own threshold is often far off, so accuracy alone would choose by luck. AUC alone
    could choose a model that calls every bag negative.
    """
    if np.isnan(aucs).any():
        return accuracies
    top = accuracies.max()
    standard_error = np.sqrt(top * (1 - top) * (1 / np.bincount(labels)).sum()) / 2
    is_about_as_accurate = accuracies >= top - 2 * standard_error
    return np.where(is_about_as_accurate, aucs + _TIE_BREAK * accuracies, accuracies - 1)


def best(candidates: Sequence[Candidate], scores: Array, kernel: str | None = None) -> int:
    """The winner's position, among one kernel's candidates or all. A tie goes to the smaller C, then the first."""

    def rank(position: int) -> tuple[float, float]:
        return -round(float(scores[position]), 12), candidates[position].settings.get("C", 0)

    positions = [position for position, each in enumerate(candidates) if kernel is None or each.kernel == kernel]
    return min(positions, key=rank)
