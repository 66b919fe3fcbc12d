"""Choosing settings by balanced bag accuracy over grouped folds."""

from collections.abc import Iterable, Sequence

import numpy as np

from hda_mil.evaluation.fitting import Training, fit_each, predict_bags
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import balanced_accuracy
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold


def held_out_predictions(candidates: Sequence[Candidate], data: Training, fold: Fold) -> Array:
    """Candidates × bags: True where a bag is held out and called positive."""
    train, held_out = fold
    bags, predicted = data.bags.select(held_out), np.zeros((len(candidates), len(data.bags)), bool)
    for position, model in fit_each(candidates, data.select(train), details=False):
        predicted[position, held_out] = predict_bags(model, bags)
    return predicted


def pooled_scores(labels: Array, predictions: Iterable[Array]) -> Array:
    """A score for each candidate, over all folds at once, since whole groups make folds of unequal size."""
    return np.array([balanced_accuracy(labels == 1, row) for row in np.logical_or.reduce(list(predictions))])


def best(candidates: Sequence[Candidate], scores: Array, kernel: str | None = None) -> int:
    """The winner's position, among one kernel's candidates or all. A tie goes to the smaller C, then the first."""
    positions = (i for i, candidate in enumerate(candidates) if kernel in (None, candidate.kernel))
    return min(positions, key=lambda i: (-round(float(scores[i]), 12), candidates[i].settings.get("C", 0)))
