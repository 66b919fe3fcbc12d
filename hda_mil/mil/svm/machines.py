"""A machine computes one kernel matrix, and then fits any number of SVMs to the same instances."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm.fitted import FittedSVM
from hda_mil.mil.svm.kernels import Kernel, Space
from hda_mil.mil.svm.solver import solve

Costs = tuple[float, float]
"""C for the negative and for the positive class."""


class Solution(NamedTuple):
    """The result of one fit, from which the next fit on the same machine can start."""

    coefficients: Array
    intercept: float
    scores: Array
    """For every instance, including those that were left out of the fit."""
    objective: float


@dataclass(frozen=True, eq=False)
class Machine(ABC):
    """Fits SVMs to the instances of a space. `matrix` has a row for each."""

    space: Space
    kernel: Kernel
    matrix: Array

    @classmethod
    @abstractmethod
    def on(cls, space: Space, kernel: Kernel) -> Self:
        """Compute the matrix for these instances."""

    @property
    def cache_key(self) -> tuple[type, Scaler, Kernel]:
        """Identifies this machine among those on the same instances, without keeping its matrix alive."""
        return type(self), self.space.scaler, self.kernel

    @abstractmethod
    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        """`targets` are −1, +1, or 0 to leave an instance out."""

    @abstractmethod
    def fitted_svm(self, solution: Solution) -> FittedSVM:
        """Keep only what it takes to score new instances."""

    @abstractmethod
    def with_points(self, points: Array) -> Self:
        """The same instances, followed by more scaled points."""

    @abstractmethod
    def with_sums(self, weights: Any) -> Self:
        """The same instances, followed by their weighted sums in kernel space, one for each row of `weights`."""

    @abstractmethod
    def only_sums(self, weights: Any) -> Self:
        """Such weighted sums, without the instances."""

    @abstractmethod
    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> FittedSVM:
        """Fit an SVM whose training points are only such weighted sums."""


def signs(positive: Array) -> Array:
    """An SVM's targets: +1 for True and −1 for False."""
    return np.where(positive, 1, -1).astype(np.int8)


def leave_out(targets: Array, rows: Array) -> Array:
    """The same targets, with 0 in these rows."""
    remaining = targets.copy()
    remaining[rows] = 0
    return remaining


def instance_costs(targets: Array, costs: Costs) -> Array:
    """Each instance's C, which is 0 for one that is left out."""
    return np.array([costs[0], 0, costs[1]], np.float64)[targets + 1]


@dataclass(frozen=True, eq=False)
class ExactMachine(Machine):
    """`matrix` is the kernel matrix of the instances. `border` has the rows of any points that were added to them."""

    border: Array | None = None

    @classmethod
    def on(cls, space: Space, kernel: Kernel) -> Self:
        return cls(space, kernel, kernel(space.points, space.points, space.dots))

    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        weights = instance_costs(targets, costs)
        initial = None if start is None else start.coefficients[: len(targets)]
        coefficients, intercept, products = solve(self.matrix, targets, weights, initial, self.border)
        scores = products + intercept
        slack = np.maximum(0, 1 - targets * scores)
        return Solution(coefficients, intercept, scores, objective=coefficients @ products / 2 + weights @ slack)

    def fitted_svm(self, solution: Solution) -> FittedSVM:
        rows = np.flatnonzero(solution.coefficients)
        return FittedSVM(
            scaler=self.space.scaler,
            kernel=self.kernel,
            support_vectors=self.space.points[rows],
            coefficients=solution.coefficients[rows],
            intercept=solution.intercept,
            support_rows=rows,
        )

    def with_points(self, points: Array) -> Self:
        return self._extended(self.kernel(points, self.space.points), self.kernel(points, points))

    def with_sums(self, weights: Any) -> Self:
        across = weights @ self.matrix
        return self._extended(across, weights @ across.T)

    def only_sums(self, weights: Any) -> Self:
        return replace(self, matrix=weights @ (weights @ self.matrix).T)

    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> FittedSVM:
        solution = self.only_sums(weights).fit(targets, costs)
        return self.fitted_svm(solution._replace(coefficients=solution.coefficients @ weights))

    def _extended(self, across: Array, among: Array) -> Self:
        return replace(self, border=np.ascontiguousarray(np.hstack([across, among]), self.matrix.dtype))
