"""Choosing settings by balanced bag accuracy over grouped folds."""

from collections.abc import Iterable, Sequence

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each, predict_bags
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import balanced_accuracy
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold
from hda_mil.mil.svm.cache import KernelCache, sharing_order


class Judge:
    """Fits candidates on one fold's training bags. They share their kernel matrices."""

    def __init__(self, data: Training, fold: Fold) -> None:
        train, held_out = fold
        self._training = data.select(train)
        self._cache = KernelCache(self._training.bags)
        self._held_out_cache = KernelCache(data.bags.select(held_out), self._cache)

    def predict(self, candidate: Candidate) -> Array:
        """True for each held-out bag that the candidate calls positive."""
        [(_, model)] = fit_each([candidate], self._training, details=False, cache=self._cache)
        return predict_bags(model, self._held_out_cache)


def held_out_predictions(candidates: Sequence[Candidate], data: Training, fold: Fold) -> Array:
    """Candidates × bags: True where a bag is held out and called positive."""
    judge, (_, held_out) = Judge(data, fold), fold
    predicted = np.zeros((len(candidates), len(data.bags)), bool)
    for position in sharing_order([candidate.settings for candidate in candidates]):
        predicted[position, held_out] = judge.predict(candidates[position])
    return predicted


def pooled_scores(labels: Array, predictions: Iterable[Array]) -> Array:
    """A score for each candidate, over all folds at once, since whole groups make folds of unequal size."""
    pooled = np.logical_or.reduce(list(predictions))  # each bag is held out in one fold
    return np.array([balanced_accuracy(labels == 1, of_candidate) for of_candidate in pooled])


def best(candidates: Sequence[Candidate], scores: Array, kernel: str | None = None) -> int:
    """The winner's position, among one kernel's candidates or all. A tie goes to the smaller C, then the first."""

    def rank(position: int) -> tuple[float, float]:
        return -round(float(scores[position]), 12), candidates[position].settings.get("C", 0)

    positions = [position for position, each in enumerate(candidates) if kernel is None or each.kernel == kernel]
    return min(positions, key=rank)
