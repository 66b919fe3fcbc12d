"""Choosing settings by balanced bag accuracy over grouped folds."""

from collections.abc import Iterable, Sequence

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each, predict_bags
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import balanced_accuracy
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold
from hda_mil.mil.svm.cache import KernelCache


def held_out_predictions(candidates: Sequence[Candidate], data: Training, fold: Fold) -> Array:
    """Candidates × bags: True where a bag is held out and called positive."""
    train, held_out = fold
    training = data.select(train)
    cache = KernelCache(training.bags)
    held_out_cache = KernelCache(data.bags.select(held_out), cache)
    predicted = np.zeros((len(candidates), len(data.bags)), bool)
    for position, model in fit_each(candidates, training, details=False, cache=cache):
        predicted[position, held_out] = predict_bags(model, held_out_cache)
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
