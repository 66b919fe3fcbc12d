"""Bags, checked in one place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import mode
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from hda_mil.errors import InputError

Array = NDArray[Any]
BagsLike = Iterable[Any]
"""A list of (instances × features) arrays, nested lists, DataFrames or sparse matrices, or one 3-D array."""


@dataclass(frozen=True, eq=False)
class Bags:
    """Checked bags, stacked into one matrix."""

    X: Array
    """Instances × features, one bag after another."""
    sizes: Array
    """The number of instances in each bag."""
    column_names: list[object] | None = None
    """Known only where the bags were DataFrames."""

    @cached_property
    def starts(self) -> Array:
        """The row of `X` at which each bag begins."""
        return np.cumsum(self.sizes) - self.sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Array]:
        return iter(self.split(self.X))

    def select(self, indices: Array) -> "Bags":
        return Bags(self.X[self.rows_of(indices)], self.sizes[indices])

    def rows_of(self, indices: Array) -> Array:
        """The rows of `X` that these bags hold."""
        sizes = self.sizes[indices]
        new_starts = np.cumsum(sizes) - sizes
        return np.repeat(self.starts[indices] - new_starts, sizes) + np.arange(sizes.sum())

    def split(self, values: Array) -> list[Array]:
        """Cut an array with a value for each instance into one array for each bag."""
        return [values[start:end] for start, end in pairwise([*self.starts, len(values)])]

    def spread(self, values: Array) -> Array:
        """Repeat each bag's value for all of its instances."""
        return np.repeat(values, self.sizes)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)

    def summing(self, factors: Array, dtype: DTypeLike = np.float32) -> Any:
        """The sparse matrix, bags × instances, that sums each bag's rows and multiplies by the bag's factor."""
        n = len(self.X)
        return sparse.csr_array((self.spread(factors).astype(dtype), np.arange(n), np.append(self.starts, n)))

    def sum(self, values: Array) -> Array:
        """Sum each bag's rows of `values`. A sparse product is many times faster than `add.reduceat`."""
        return self.summing(np.ones(len(self)), np.float64) @ values

    def mean(self, values: Array) -> Array:
        return (self.sum(values).T / self.sizes).T

    def argmax(self, values: Array) -> Array:
        """The row of each bag's first largest value."""
        rows = np.flatnonzero(values == self.spread(self.max(values)))
        return rows[np.searchsorted(rows, self.starts)]


def as_bags(bags: BagsLike, n_features: int | None = None) -> Bags:
    """Check and stack the bags. `n_features` is the width that a fitted model expects."""
    if isinstance(bags, Bags):
        return bags
    stacked = stack_bags(bags, n_features)
    if not np.isfinite(stacked.X).all():
        row, column = np.argwhere(~np.isfinite(stacked.X))[0]
        number = np.searchsorted(stacked.starts, row, side="right") - 1
        raise InputError(
            f"Bag {number} holds {'NaN' if np.isnan(stacked.X[row, column]) else 'infinity'} in instance "
            f"{row - stacked.starts[number]}, feature {column}. Fill it in or drop the instance."
        )
    return stacked


def stack_bags(bags: BagsLike, n_features: int | None = None) -> Bags:
    """Like `as_bags`, but NaN and infinity are allowed, so that an imputer can fill them in."""
    if len(getattr(bags, "shape", ())) == 2:
        raise InputError("Bags must be a list with one (instances × features) array a bag, not one matrix.")
    bags = list(bags)
    arrays = [_as_array(number, bag) for number, bag in enumerate(bags)]
    if not arrays:
        raise InputError("There are no bags.")
    widths = [array.shape[1] for array in arrays]
    expected = n_features or mode(widths)
    for number, width in enumerate(widths):
        if width != expected:
            whose = "training" if n_features else "other"
            raise InputError(f"Bag {number} has {width} features, but the {whose} bags have {expected}.")
    return Bags(np.concatenate(arrays), np.array([len(array) for array in arrays]), _column_names(bags))


def _column_names(bags: list[Any]) -> list[object] | None:
    names = None
    for number, bag in enumerate(bags):
        if hasattr(bag, "columns"):
            names = names or list(bag.columns)
            if list(bag.columns) != names:
                raise InputError(f"Bag {number} has other columns than the bags before it, or another order of them.")
    return names


def _as_array(number: int, bag: Any) -> Array:
    try:
        array = np.asarray(bag.toarray() if sparse.issparse(bag) else bag)
        if array.dtype != np.float32:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"Bag {number} is not a table of numbers with rows of equal length: {error}") from error
    if not array.size:
        raise InputError(f"Bag {number} is empty. Every bag needs an instance with at least one feature.")
    if array.ndim != 2:
        raise InputError(
            f"Bag {number} has shape {array.shape}, not (instances, features). A bag of one instance is [[…]]."
        )
    return array
