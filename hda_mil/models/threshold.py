"""From the scores of held-out bags to a model's threshold and probabilities."""

import numpy as np
from scipy.special import logit

from hda_mil.mil.bags import Array
from hda_mil.mil.sigmoid import Sigmoid, softened
from hda_mil.models.model import HeldOut


def calibrate(scores: Array, positive: Array) -> tuple[float, float]:
    """The threshold and the slope, so that a bag's log-odds are slope × (score − threshold).

    Both classes count the same, since a training set's share of positives is seldom that of new data.
    """
    sigmoid = Sigmoid.fit_rising(scores, positive)
    return float(logit(positive.mean()) - sigmoid.offset) / sigmoid.slope, sigmoid.slope


def calibrated_loss(scores: Array, positive: Array) -> float:
    """The cross-entropy that remains once a sigmoid is fitted to the scores."""
    log_odds = Sigmoid.fit_rising(scores, positive).log_odds(scores)
    return float(np.mean(np.logaddexp(0, log_odds) - softened(positive) * log_odds))


def count_calls(called: Array, positive: Array) -> HeldOut:
    """`called` is True for each bag that was called positive."""
    return HeldOut(
        positives=int(positive.sum()),
        found=int(called[positive].sum()),
        negatives=int((~positive).sum()),
        false_alarms=int(called[~positive].sum()),
    )
