"""What remains of an SVM after fitting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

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

    def score_scaled(self, scaled: Array, precision: DTypeLike = np.float64) -> Array:
        """A score for each instance, which `scaler` has been applied to. It takes little memory at any size."""
        vectors = self.support_vectors.astype(precision, copy=False)
        sums = [self.kernel(block, vectors) @ self.coefficients for block in blocks(scaled, len(vectors))]
        return np.concatenate(sums) + self.intercept


@dataclass(frozen=True, eq=False)
class CalibratedSVM:
    """An SVM, and the sigmoid that turns its scores into log-odds."""

    svm: FittedSVM
    sigmoid: Sigmoid
