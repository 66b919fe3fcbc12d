"""What remains of an SVM after fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.sigmoid import Sigmoid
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
    """An SVM, and the sigmoid that turns its scores into log-odds."""

    svm: FittedSVM
    sigmoid: Sigmoid
