"""What remains of an SVM after fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hda_mil.mil.bags import Array
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm.kernels import Kernel, blocks


@dataclass(frozen=True, eq=False)
class FittedSVM:
    """An instance's score is Σ coefficient × kernel(scaled instance, support vector) + intercept."""

    scaler: Scaler
    kernel: Kernel
    support_vectors: Array
    """Support vectors × features, scaled."""
    coefficients: Array
    intercept: float
    support_rows: Array | None
    """Which training instances the support vectors are. None for an approximate SVM."""

    def score_scaled(self, scaled: Array) -> Array:
        """A score for each instance, which `scaler` has been applied to. It takes little memory at any size."""
        used = np.flatnonzero(self.coefficients)  # all, unless the vectors are pooled
        vectors, coefficients = self.support_vectors[used].astype(np.float64), self.coefficients[used]
        sums = [self.kernel(block, vectors) @ coefficients for block in blocks(scaled, len(vectors))]
        return np.concatenate(sums) + self.intercept


def pool_support_vectors(svms: Sequence[FittedSVM], points: Array) -> list[FittedSVM]:
    """The same SVMs, all fitted to `points`, with one array for the support vectors of them all.

    A vector that several of them need is then stored once, and multiplied with new instances once.
    """
    own_rows = [svm.support_rows for svm in svms if svm.support_rows is not None]
    if len(own_rows) < len(svms):
        return list(svms)
    rows = np.unique(np.concatenate(own_rows))
    vectors = points[rows]
    pooled = []
    for svm, own in zip(svms, own_rows, strict=True):
        coefficients = np.zeros(len(rows))
        coefficients[np.searchsorted(rows, own)] = svm.coefficients
        pooled.append(replace(svm, support_vectors=vectors, coefficients=coefficients, support_rows=rows))
    return pooled


@dataclass(frozen=True, eq=False)
class CalibratedSVM:
    """An SVM with Platt's sigmoid: the log-odds of the positive class are slope × score + offset."""

    svm: FittedSVM
    slope: float
    offset: float

    @classmethod
    def fit(cls, svm: FittedSVM, held_out_scores: Array, positive: Array) -> Self:
        """Fit the sigmoid. Platt's softened targets keep the slope finite even if no scores of the classes overlap."""
        positive_target = 1 - 1 / (positive.sum() + 2)
        negative_target = 1 / ((~positive).sum() + 2)
        targets = np.where(positive, positive_target, negative_target)
        mean, deviation = held_out_scores.mean(), held_out_scores.std() or 1.0
        design = np.column_stack([(held_out_scores - mean) / deviation, np.ones(len(targets))])

        def loss_and_gradient(weights: Array) -> tuple[float, Array]:
            log_odds = design @ weights
            cross_entropy = np.mean(np.logaddexp(0, log_odds) - targets * log_odds)
            return cross_entropy, (expit(log_odds) - targets) @ design / len(targets)

        slope, offset = minimize(loss_and_gradient, [1, logit(targets.mean())], jac=True, method="L-BFGS-B").x
        return cls(svm, slope / deviation, offset - slope * mean / deviation)

    def log_odds(self, scores: Array) -> Array:
        return self.slope * scores + self.offset
