"""Scores of predictions, from counts: scikit-learn's checks would cost more than the fits."""

import numpy as np

from hda_mil.formats.bag_data import Array


def shares_below(scores: Array, others: Array) -> Array:
    """The share of `others` that each score beats, with a tie as a half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def auc(truth: Array, scores: Array) -> float:
    if truth.all() or not truth.any() or np.isnan(scores).any():
        return np.nan
    return float(shares_below(scores[truth], scores[~truth]).mean())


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
