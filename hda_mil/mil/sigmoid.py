"""Platt's sigmoid, which turns scores into probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hda_mil.mil.bags import Array

_LEAST_SLOPE = 1e-3  # in log-odds for one standard deviation of the scores


@dataclass(frozen=True)
class Sigmoid:
    """The log-odds of the positive class are slope × score + offset."""

    slope: float
    offset: float

    @classmethod
    def fit(cls, held_out_scores: Array, positive: Array) -> Self:
        """Fit the sigmoid. Platt's softened targets keep the slope finite even if no scores of the classes overlap."""
        targets = softened(positive)
        mean, deviation = held_out_scores.mean(), held_out_scores.std() or 1.0
        design = np.column_stack([(held_out_scores - mean) / deviation, np.ones(len(targets))])
        equal_shares = np.full(len(targets), 1 / len(targets))
        slope, offset = fit_logistic(design, targets, equal_shares, start=np.array([1, logit(targets.mean())]))
        return cls(float(slope / deviation), float(offset - slope * mean / deviation))

    @classmethod
    def fit_rising(cls, held_out_scores: Array, positive: Array) -> Self:
        """Like `fit`, but a higher score always gives a higher probability.

        Scores that rank no better than chance get a sigmoid that is almost flat, at the share of positives.
        """
        fitted = cls.fit(held_out_scores, positive)
        deviation = held_out_scores.std()
        if fitted.slope * deviation >= _LEAST_SLOPE:
            return fitted
        slope = _LEAST_SLOPE / max(deviation, 1)
        return cls(float(slope), float(logit(softened(positive).mean()) - slope * held_out_scores.mean()))

    def log_odds(self, scores: Array) -> Array:
        return self.slope * scores + self.offset


def fit_logistic(design: Array, targets: Array, shares: Array, start: Array, **options: Any) -> Array:
    """The weights of a logistic regression, in which each row counts by its share. `options` go to SciPy's solver."""

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        log_odds = design @ weights
        cross_entropy = shares @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return cross_entropy, (shares * (expit(log_odds) - targets)) @ design

    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", **options).x


def softened(positive: Array) -> Array:
    """Platt's targets: 1 and 0, moved towards ½ as if each class held one more case of either kind."""
    return np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
