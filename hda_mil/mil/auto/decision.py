"""AutoMIL's one principle: a bag is positive if its votes are more likely for a positive bag than for a negative one.

A positive bag is, with equal odds, either like the positive training bags, or a negative bag with witnesses at any
rate. Each case gives a likelihood ratio against the held-out negative bags, and the two ratios are averaged.
"""

from typing import NamedTuple, Self

import numpy as np

from hda_mil.mil.auto.committee import Votes
from hda_mil.mil.auto.mixture import InstanceRatios, log_ratios_of_bags
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.sigmoid import fit_logistic, softened

_LEAST_TRUST = 0.01


class Decision(NamedTuple):
    instance_ratios: InstanceRatios
    trust: float
    """A factor of at most 1 on the witnesses' evidence. It is low where a bag's instances err together."""
    weights: Array
    """Of a logistic regression on the bag members' votes, the witnesses' evidence and a constant."""

    @classmethod
    def fit(cls, held_out: Votes, bags: Bags, positive: Array) -> Self:
        instance_ratios = InstanceRatios.fit(held_out.of_instances, bags, positive)
        evidence = log_ratios_of_bags(bags, instance_ratios.log_ratios(held_out.of_instances))
        (trust,) = _balanced_logistic(evidence[:, None], positive, positive, [(_LEAST_TRUST, 1)])
        design = _design(held_out, trust * evidence)
        never_negative = [(0, np.inf)] * (design.shape[1] - 1)
        weights = _balanced_logistic(design, softened(positive), positive, [*never_negative, (-np.inf, np.inf)])
        return cls(instance_ratios, float(trust), weights)

    def score_bags(self, votes: Votes, bags: Bags) -> Array:
        """The log likelihood ratio, which is also the log-odds where both classes are equally common."""
        at_any_rate = self.trust * log_ratios_of_bags(bags, self.instance_ratios.log_ratios(votes.of_instances))
        like_training = _design(votes, at_any_rate) @ self.weights
        return np.logaddexp(at_any_rate, like_training) - np.log(2)


def _design(votes: Votes, evidence: Array) -> Array:
    return np.column_stack([*votes.of_bags, evidence, np.ones(len(evidence))])


def _balanced_logistic(design: Array, targets: Array, positive: Array, bounds: list[tuple[float, float]]) -> Array:
    """Logistic regression in which both classes weigh the same, so that its log-odds are a log likelihood ratio."""
    shares = np.where(positive, 1 / positive.sum(), 1 / (~positive).sum()) / 2
    start = np.maximum(0, [lowest for lowest, _ in bounds])
    return fit_logistic(design, targets, shares, start, bounds=bounds, tol=1e-12)
