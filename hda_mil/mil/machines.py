"""Any number of SVMs on one set of instances, for the price of one kernel matrix."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.kernels import Kernel, Space, Standardiser
from hda_mil.mil.solver import solve

_BLOCK = 2**22  # kernel values held at once while scoring


class Solution(NamedTuple):
    coefficients: Array
    intercept: float
    scores: Array
    """Of every instance, also of those that took no part."""
    objective: float


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted SVM: all that it takes to score new instances."""

    standardise: Standardiser
    kernel: Kernel
    points: Array
    coefficients: Array
    intercept: float

    def __call__(self, bags: Bags) -> Array:
        """A score for each instance. Bag and instance results, and every rule, share one computation."""
        return bags.remember("scores", self, lambda: self._score(bags.X))

    def _score(self, X: Array) -> Array:
        points = self.points.astype(np.float64)
        rows = max(1, _BLOCK // max(points.shape))
        blocks = (self.standardise(X[start : start + rows]) for start in range(0, len(X), rows))
        return np.concatenate([self.kernel(block, points) @ self.coefficients for block in blocks]) + self.intercept


class Machine:
    """Fits SVMs to the instances of some bags."""

    def __init__(self, space: Space, kernel: Kernel, matrix: Array) -> None:
        self.space, self.kernel, self.matrix = space, kernel, matrix

    @classmethod
    def of(cls, bags: Bags, kernel: Kernel) -> "Machine":
        space = Space.of(bags)
        return bags.remember(
            "machine", kernel, lambda: cls(space, kernel, kernel(space.points, space.points, space.dots))
        )

    def fit(self, targets: Array, costs: tuple[float, float], start: Solution | None = None) -> Solution:
        """`targets` are −1, +1, or 0 to leave an instance out; `costs` are the negative and the positive C."""
        weights = np.array([costs[0], 0, costs[1]], np.float64)[targets + 1]
        a, intercept, products = solve(self.matrix, targets, weights, start and start.coefficients[: len(targets)])
        scores = products + intercept
        return Solution(a, intercept, scores, a @ products / 2 + weights @ np.maximum(0, 1 - targets * scores))

    def with_means(self, bags: Bags, chosen: Array, *, in_kernel_space: bool) -> "Machine":
        """The same instances, followed by the mean of each chosen bag."""
        if in_kernel_space:
            across = bags.mean(self.matrix)[chosen]
            among = bags.mean(across.T)[chosen]
        else:
            means = bags.mean(self.space.points)[chosen]
            across, among = self.kernel(means, self.space.points), self.kernel(means, means)
        return Machine(self.space, self.kernel, np.block([[self.matrix, across.T], [across, among]]))

    def scorer(self, solution: Solution) -> Scorer:
        support = np.flatnonzero(solution.coefficients)
        points, coefficients = self.space.points[support], solution.coefficients[support]
        return Scorer(self.space.standardise, self.kernel, points, coefficients, solution.intercept)
