"""From the scores of held-out bags to a model's threshold and probabilities."""

from typing import NamedTuple

from scipy.special import logit

from hda_mil.mil.bags import Array
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.models.model import HeldOut


class Calibration(NamedTuple):
    """The log-odds of a bag are slope × (score − threshold)."""

    threshold: float
    slope: float
    held_out: HeldOut


def calibrate(scores: Array, positive: Array) -> Calibration:
    """Both classes count the same, since a training set's share of positives is seldom that of new data."""
    sigmoid = Sigmoid.fit_rising(scores, positive)
    threshold = float(logit(positive.mean()) - sigmoid.offset) / sigmoid.slope
    called = scores > threshold
    counts = positive, called & positive, ~positive, called & ~positive
    return Calibration(threshold, sigmoid.slope, HeldOut(*(int(each.sum()) for each in counts)))
