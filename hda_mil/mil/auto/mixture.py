"""The evidence that a bag holds witnesses, at a rate that is not known."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from hda_mil.mil.bags import Array, Bags

_DEGREES_OF_FREEDOM = 8  # of Student's t. Its long tail allows for the odd negative that looks like the concept.
_RATES = ((np.arange(24) + 0.5) / 24) ** 3  # all equally likely; dense near 0, where large bags need them
_ROUNDS = 30
_LEAST_SPREAD = 1e-6


class InstanceRatios(NamedTuple):
    """Turns the members' votes on an instance into a likelihood ratio: a witness against a negative instance.

    The votes are averaged, and measured in standard deviations from the mean of held-out negative instances. On that
    scale negatives lie about 0, and witnesses about `separation`.
    """

    weights: Array
    origin: float
    separation: float

    @classmethod
    def fit(cls, held_out_votes: Array, bags: Bags, positive: Array) -> Self:
        weights = 1 / np.maximum(held_out_votes.std(axis=1), _LEAST_SPREAD)
        of_negatives = (weights @ held_out_votes)[~bags.spread(positive)]
        spread = max(of_negatives.std(), _LEAST_SPREAD)
        weights, origin = weights / spread, float(of_negatives.mean() / spread)
        return cls(weights, origin, _mean_of_witnesses(weights @ held_out_votes - origin, bags, positive))

    def log_ratios(self, votes: Array) -> Array:
        return _log_ratios(self.weights @ votes - self.origin, self.separation)


def log_ratios_of_bags(bags: Bags, instance_log_ratios: Array) -> Array:
    """Each bag's log likelihood ratio: at least one witness against none.

    If each instance is a witness with probability α, and has the likelihood ratio r, the bag's ratio is

        (∏(1 − α + α·r) − (1 − α)ⁿ) / (1 − (1 − α)ⁿ),

    where (1 − α)ⁿ takes out the case of no witness. We average that over the rates α. A negative bag's ratio then has
    the same mean at every size n, while its highest score would grow with n.
    """
    ratios = np.exp(instance_log_ratios)
    total = np.full(len(bags), -np.inf)
    for rate in _RATES:
        # Above and below, divide by (1 − α)ⁿ.
        above = np.add.reduceat(np.log1p(ratios * (rate / (1 - rate))), bags.starts)
        below = -bags.sizes * np.log1p(-rate)
        total = np.logaddexp(total, _log_expm1(above) - _log_expm1(below))
    return total - np.log(len(_RATES))


def _mean_of_witnesses(scores: Array, bags: Bags, positive: Array) -> float:
    """The witnesses' mean score, by expectation-maximisation. Each positive bag's best instance is a witness."""
    is_best = np.zeros(len(scores), bool)
    is_best[bags.argmax(scores)] = True
    scores, is_best = scores[bags.spread(positive)], is_best[bags.spread(positive)]
    chances = is_best.astype(float)  # that each instance is a witness
    for _ in range(_ROUNDS):
        mean, rate = np.average(scores, weights=chances), chances.mean()
        chances = np.where(is_best, 1, expit(_log_ratios(scores, mean) + logit(rate)))
    return max(float(mean), 0)


def _log_ratios(scores: Array, separation: float) -> Array:
    """Each density is flat on its far side, so that a higher score never lowers the ratio."""
    return _log_density(np.minimum(scores - separation, 0)) - _log_density(np.maximum(scores, 0))


def _log_density(scores: Array) -> Array:
    """Of Student's t, less a constant."""
    return -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(scores**2 / _DEGREES_OF_FREEDOM)


def _log_expm1(x: Array) -> Array:
    """log(eˣ − 1), without overflow."""
    return x + np.log(-np.expm1(-x))
