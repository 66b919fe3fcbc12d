"""How the solver reads a kernel matrix that has a border: a few more points, whose rows are kept apart.

MI-SVM adds a point for each positive bag. A matrix with these in it would be a second copy of the large one.
"""

from typing import NamedTuple

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.system.compiled import compiled


class Bordered(NamedTuple):
    """A symmetric matrix of n + p points. p may be 0."""

    inner: Array
    """n × n."""
    border: Array
    """p × (n + p): the last p rows, and so also the last p columns."""

    def diagonal(self) -> Array:
        return np.append(np.diag(self.inner), np.diag(self.border, len(self.inner)))


@compiled
def subtract_rows(values: Array, K: Bordered, weights: Array) -> None:
    """values −= weights @ K, where most weights are 0."""
    n = len(K.inner)
    for i in np.flatnonzero(weights):
        row, weight = K.inner[i] if i < n else K.border[i - n], weights[i]
        for t in range(len(row)):
            values[t] -= weight * row[t]
        for t in range(len(row), len(values)):
            values[t] -= weight * K.border[t - n, i]


@compiled
def gather(K: Bordered, i: int, columns: Array, out: Array) -> None:
    """Copy some columns of row i. They must be in rising order."""
    n = len(K.inner)
    row = K.inner[i] if i < n else K.border[i - n]
    in_row = len(columns)
    while in_row and columns[in_row - 1] >= len(row):
        in_row -= 1
        out[in_row] = K.border[columns[in_row] - n, i]
    for t in range(in_row):
        out[t] = row[columns[t]]


@compiled
def among(K: Bordered, points: Array) -> Array:
    """The matrix of these points alone. They must be in rising order."""
    matrix, columns = np.empty((len(points), len(points)), K.inner.dtype), points.astype(np.uint32)
    for position, i in enumerate(points):
        gather(K, i, columns, matrix[position])
    return matrix
