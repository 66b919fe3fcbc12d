"""Any number of SVMs on one set of instances, for the price of one kernel matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.kernels import Kernel, Space, blocks
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.solver import solve

_MOST_SHARED = 2**24  # kernel values that some bags keep for the next model

Costs = tuple[float, float]
"""C for the negative and for the positive class."""


class Solution(NamedTuple):
    coefficients: Array
    intercept: float
    scores: Array
    """Of every instance, also of those that took no part."""
    objective: float


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted SVM: all that it takes to score new instances."""

    scaler: Scaler
    kernel: Kernel
    points: Array
    coefficients: Array
    intercept: float

    def __call__(self, bags: Bags) -> Array:
        """A score for each instance. Bag and instance results, and every rule, share one computation."""
        return bags.remember("scores", self, lambda: self._score(bags))

    def _score(self, bags: Bags) -> Array:
        X = self.scaler.of(bags)
        if len(X) * len(self.points) > _MOST_SHARED:
            support = np.flatnonzero(self.coefficients)
            points, coefficients = self.points[support].astype(np.float64), self.coefficients[support]
            sums = [self.kernel(block, points) @ coefficients for block in blocks(X, len(points))]
            return np.concatenate(sums) + self.intercept
        # Every model fitted to one space has the same points, so a whole selection needs one product.
        key = self.scaler, id(self.points)
        _, dots = bags.remember(
            "dots", key, lambda: (self.points, X @ self.points.astype(np.float64).T)
        )  # holds the id
        matrix = bags.remember("across", (key, self.kernel), lambda: self.kernel(X, self.points, dots))
        return matrix @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class Machine(ABC):
    """Fits SVMs to the instances of a space. `matrix` has a row for each."""

    space: Space
    kernel: Kernel
    matrix: Array

    @property
    def identity(self) -> tuple[type, Scaler, Kernel]:
        """What tells this machine from others on the same instances, without keeping its matrix alive."""
        return type(self), self.space.scaler, self.kernel

    @abstractmethod
    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        """`targets` are −1, +1, or 0 to leave an instance out."""

    @abstractmethod
    def scorer(self, solution: Solution) -> Scorer: ...

    @abstractmethod
    def with_points(self, points: Array) -> Self:
        """The same instances, followed by more scaled points."""

    @abstractmethod
    def with_sums(self, weights: Any) -> Self:
        """The same instances, followed by their weighted sums in kernel space, one for each row of `weights`."""

    @abstractmethod
    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> Scorer:
        """An SVM on such sums alone."""


def instance_costs(targets: Array, costs: Costs) -> Array:
    return np.array([costs[0], 0, costs[1]], np.float64)[targets + 1]


class ExactMachine(Machine):
    """`matrix` is the kernel matrix."""

    @classmethod
    def on(cls, space: Space, kernel: Kernel) -> Self:
        return cls(space, kernel, kernel(space.points, space.points, space.dots))

    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        weights = instance_costs(targets, costs)
        first = None if start is None else start.coefficients[: len(targets)]
        a, intercept, products = solve(self.matrix, targets, weights, first)
        scores = products + intercept
        return Solution(a, intercept, scores, a @ products / 2 + weights @ np.maximum(0, 1 - targets * scores))

    def scorer(self, solution: Solution) -> Scorer:
        return Scorer(self.space.scaler, self.kernel, self.space.points, solution.coefficients, solution.intercept)

    def with_points(self, points: Array) -> Self:
        return self._extended(self.kernel(points, self.space.points), self.kernel(points, points))

    def with_sums(self, weights: Any) -> Self:
        across = weights @ self.matrix
        return self._extended(across, weights @ across.T)

    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> Scorer:
        solution = replace(self, matrix=weights @ (weights @ self.matrix).T).fit(targets, costs)
        return self.scorer(solution._replace(coefficients=solution.coefficients @ weights))

    def _extended(self, across: Array, among: Array) -> Self:
        return replace(self, matrix=np.block([[self.matrix, across.T], [across, among]]))
