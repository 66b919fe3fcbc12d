"""The scaled feature space, and the kernels on it."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.scaling import Scale, Scaler
from hda_mil.system.compiled import compiled

KernelName = Literal["linear", "poly", "rbf"]

_MEDIAN_SAMPLE = 2000  # instances, evenly spaced, whose pairs give the median distance
_BLOCK = 2**22
_IN_CPU_CACHE = 2**16  # values; a kernel makes all its passes over so many before it goes on


def blocks(rows: Array, width: int) -> list[Array]:
    """Cut the rows into blocks, so that a matrix of one block × `width` columns takes little memory."""
    step = max(1, _BLOCK // max(1, width))
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def squared_norms(X: Array) -> Array:
    return np.einsum("ij,ij->i", X, X)


def squared_distances(A: Array, B: Array, dots: Array | None = None) -> Array:
    dots = A @ B.T if dots is None else dots
    distances = np.empty_like(dots)
    _fill_distances(dots, squared_norms(A), squared_norms(B), distances)
    return distances


@compiled
def _fill_distances(dots: Array, row_norms: Array, column_norms: Array, out: Array) -> None:
    """In one pass, where NumPy would make four."""
    zero = np.float32(0)
    for i, row_norm in enumerate(row_norms):
        products, row = dots[i], out[i]
        for j in range(len(row)):
            row[j] = max(row_norm - (products[j] + products[j]) + column_norms[j], zero)


class Kernel(NamedTuple):
    """x·y / scale, (x·y / scale + 1) ^ degree, or exp(−|x − y|² / scale)."""

    name: KernelName
    scale: float
    degree: int = 1

    def __call__(self, A: Array, B: Array, dots: Array | None = None) -> Array:
        """The matrix between two sets of scaled rows, whose dot products may be known already."""
        if dots is None:
            matrix = dots = A @ B.T
        else:
            matrix = np.empty_like(dots)
        norms = (squared_norms(A), squared_norms(B)) if self.name == "rbf" else None
        step = max(1, _IN_CPU_CACHE // max(1, len(B)))
        for start in range(0, len(A), step):
            rows = slice(start, start + step)
            if norms:
                self._gaussian(dots[rows], norms[0][rows], norms[1], out=matrix[rows])
            else:
                self._polynomial(dots[rows], out=matrix[rows])
        return matrix

    def _gaussian(self, dots: Array, row_norms: Array, column_norms: Array, out: Array) -> None:
        _fill_distances(dots, row_norms, column_norms, out)
        out *= -1 / self.scale
        np.exp(out, out=out)

    def _polynomial(self, dots: Array, out: Array) -> None:
        np.multiply(dots, 1 / self.scale, out=out)
        if self.name == "poly":
            out += 1
            base = out.copy()
            for _ in range(self.degree - 1):  # `**` is many times slower
                out *= base


class Space:
    """The scaled training instances, in single precision, which libsvm also uses for kernel values."""

    def __init__(self, X: Array, scale: Scale) -> None:
        self.scaler = Scaler.fit(X, scale)
        self.points = self.scaler(X).astype(np.float32)

    @cached_property
    def dots(self) -> Array:
        return self.points @ self.points.T

    @cached_property
    def median_squared_distance(self) -> float:
        """The median over pairs of instances that differ, so that duplicates cannot make it 0."""
        n = len(self.points)
        if n > _MEDIAN_SAMPLE:
            sample = self.points[np.arange(_MEDIAN_SAMPLE) * n // _MEDIAN_SAMPLE]
            distances = squared_distances(sample, sample).ravel()
        else:
            distances = squared_distances(self.points, self.points, self.dots).ravel()
        duplicates = np.count_nonzero(distances <= 1e-5 * distances.mean())
        if duplicates == len(distances):
            return 1.0
        middle = (duplicates + len(distances)) // 2
        distances.partition(middle)
        return float(distances[:middle].max() + distances[middle]) / 2

    def kernel(self, name: KernelName, width: float = 1, degree: int = 2) -> Kernel:
        """A kernel whose scale comes from these instances, so that one grid of C suits every kernel."""
        if name == "rbf":
            return Kernel(name, width * self.median_squared_distance)
        return Kernel(name, self.points.shape[1], degree if name == "poly" else 1)
