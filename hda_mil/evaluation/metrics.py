"""Scores of predictions, from counts: scikit-learn's checks would cost more than the fits."""

import numpy as np

from hda_mil.formats.bag_data import Array


def auc(truth: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative, with a tie as a half."""
    negatives, positives = np.sort(scores[~truth]), scores[truth]
    if not len(negatives) or not len(positives) or np.isnan(scores).any():
        return np.nan
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def balanced_accuracy(truth: Array, predicted: Array) -> float:
    return (_share(predicted[truth]) + _share(~predicted[~truth])) / 2


def all_metrics(truth: Array, predicted: Array, scores: Array) -> dict[str, float]:
    """`truth` and `predicted` are boolean."""
    return {
        "accuracy": _share(truth == predicted),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        "auc": auc(truth, scores),
        "f1": float(2 * (truth & predicted).sum() / max(1, truth.sum() + predicted.sum())),
        "recall": _share(predicted[truth]),
        "specificity": _share(~predicted[~truth]),
        "one_class": float(predicted.all() or not predicted.any()),
    }


def _share(flags: Array) -> float:
    return float(flags.mean()) if len(flags) else np.nan
