"""Putting the features on one scale."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array

Scale = bool | Literal["auto"]

_LARGEST_VALUE = 1e6  # after scaling; keeps an extreme test value from overflowing a kernel


@dataclass(frozen=True, eq=False)
class Scaler:
    """Centres the columns, drops the constant ones, and divides each by a unit, so that the mean variance is 1.

    With `scale=True` a column's unit is its standard deviation. With False all columns have the same unit, which
    changes no direction and no ratio of distances. "auto" is True, except for sparse columns: those that are 0 in most
    instances. A rare word has a tiny deviation, and dividing by it would let the rarest words decide every distance.
    """

    varying: Array
    mean: Array
    unit: Array
    mostly_sparse: bool
    """Whether most of the columns are sparse, as in text."""

    @classmethod
    def fit(cls, X: Array, scale: Scale) -> Self:
        if scale not in ("auto", True, False):
            raise InputError(f"scale must be one of 'auto', True, False, not {scale!r}.")
        spread = X.max(axis=0).astype(np.float64) - X.min(axis=0)
        mean = X.mean(axis=0, dtype=np.float64)
        varying = spread > 1e-14 * np.abs(mean)  # anything less is rounding
        if not varying.any():
            return cls(~varying, mean, np.full(len(mean), np.inf), mostly_sparse=False)
        centred = (X - mean) / np.where(varying, spread, 1)  # so that no square overflows or vanishes
        deviation = spread * np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        density = np.count_nonzero(X, axis=0) / len(X)

        mean, deviation, density = mean[varying], deviation[varying], density[varying]
        sparse = density < 0.5
        if not scale:
            weights = deviation / deviation.max()
        elif scale == "auto" and sparse.any():
            weights = np.ones(len(mean))
            weights[sparse] = _sparse_weights(mean[sparse], deviation[sparse], density[sparse], np.sum(~sparse))
        else:
            weights = np.ones(len(mean))
        weights /= np.sqrt(np.mean(weights**2))  # each column's standard deviation after scaling
        return cls(varying, mean, deviation / weights, mostly_sparse=bool(sparse.mean() > 0.5))

    def __call__(self, X: Array) -> Array:
        scaled = (X if self.varying.all() else X[:, self.varying]) - self.mean
        scaled /= self.unit
        return np.clip(scaled, -_LARGEST_VALUE, _LARGEST_VALUE, out=scaled)


def _sparse_weights(mean: Array, deviation: Array, density: Array, dense_columns: int) -> Array:
    """The standard deviation that each sparse column should have, where a dense column has 1.

    A column is measured in its usual value: the root mean square of the values that are not 0. So one occurrence
    counts the same in every column, however rare it is and whatever its unit.
    """
    usual_value = np.hypot(mean, deviation) / np.sqrt(density)
    weights = deviation / usual_value
    # A few flags would vanish beside many dense columns, so together they keep the variance of standardised ones.
    least_variance = min(len(weights), dense_columns)
    return weights * np.sqrt(max(1, least_variance / np.sum(weights**2)))
