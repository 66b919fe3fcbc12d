"""SVMs on too many instances for a kernel matrix: Nyström's features, and a linear solver."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar
from sklearn.kernel_approximation import Nystroem

from hda_mil.mil.bags import Array
from hda_mil.mil.svm.fitted import FittedSVM
from hda_mil.mil.svm.kernels import Kernel, Space, blocks
from hda_mil.mil.svm.machines import Costs, Machine, Solution, instance_costs

_COMPONENTS = 600
_NEWTON_STEPS = 50


@dataclass(frozen=True, eq=False)
class ApproximateMachine(Machine):
    """`matrix` holds features whose dot products approximate the kernel. Slack is squared, for Newton's method."""

    features: Nystroem

    @classmethod
    def on(cls, space: Space, kernel: Kernel) -> Self:
        features = Nystroem(
            "rbf" if kernel.name == "rbf" else "poly",
            gamma=1 / kernel.scale,
            degree=kernel.degree,
            coef0=float(kernel.name == "poly"),
            n_components=min(_COMPONENTS, len(space.points)),
            random_state=0,
        ).fit(space.points.astype(np.float64))
        return cls(space, kernel, _transform(features, space.points), features)

    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        """Keerthi and DeCoste's method: repeat ridge regression on the instances that lie inside the margin.

        Unlike `LinearSVC` it can start from the last solution. `benchmarks/learners.py` compares the two.
        """
        weights = instance_costs(targets, costs) / 2  # gives squared slack the gradient of plain slack at score 0

        def solution(w: Array, intercept: float, scores: Array) -> Solution:
            slack = np.maximum(0, 1 - targets * scores)
            return Solution(w, intercept, scores, objective=w @ w / 2 + weights @ slack**2)

        def between(share: float, old: Solution, new: Solution) -> Solution:
            return solution(
                old.coefficients + share * (new.coefficients - old.coefficients),
                old.intercept + share * (new.intercept - old.intercept),
                old.scores + share * (new.scores - old.scores),
            )

        def objective_between(share: float, old: Solution, new: Solution) -> float:
            return between(share, old, new).objective

        if start is None:
            w, intercept = np.zeros(self.matrix.shape[1]), 0.0
        else:
            w, intercept = start.coefficients, start.intercept
        current = solution(w, intercept, self._scores(w, intercept))
        ridge = _Ridge(self.matrix, targets, weights)
        for _ in range(_NEWTON_STEPS):
            w, intercept = ridge.solve(targets * current.scores < 1)
            previous, proposed = current, solution(w, intercept, self._scores(w, intercept))
            share = minimize_scalar(objective_between, bounds=(0, 2), args=(previous, proposed)).x
            current = between(share, previous, proposed)
            if previous.objective - current.objective <= 1e-4 * current.objective:
                break
        return current

    def fitted_svm(self, solution: Solution) -> FittedSVM:
        return FittedSVM(
            scaler=self.space.scaler,
            kernel=self.kernel,
            support_vectors=self.features.components_,
            coefficients=solution.coefficients @ self.features.normalization_,
            intercept=solution.intercept,
            support_rows=None,
        )

    def with_points(self, points: Array) -> Self:
        return replace(self, matrix=np.vstack([self.matrix, _transform(self.features, points)]))

    def with_sums(self, weights: Any) -> Self:
        return replace(self, matrix=np.vstack([self.matrix, weights @ self.matrix]))

    def only_sums(self, weights: Any) -> Self:
        return replace(self, matrix=weights @ self.matrix)

    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> FittedSVM:
        return self.fitted_svm(self.only_sums(weights).fit(targets, costs))

    def _scores(self, w: Array, intercept: float) -> Array:
        return (self.matrix @ w.astype(np.float32)).astype(np.float64) + intercept


class _Ridge:
    """Minimises ½|w|² + Σ weight × (target − score)² over chosen rows. Few of them change from step to step."""

    def __init__(self, matrix: Array, targets: Array, weights: Array) -> None:
        self.matrix, self.targets, self.weights = matrix, targets, weights
        self._chosen = np.zeros(len(targets), bool)
        self._moments = self._moments_of(self._chosen)

    def solve(self, chosen: Array) -> tuple[Array, float]:
        """The best w and intercept for the rows where `chosen` is true."""
        added, removed = chosen & ~self._chosen, self._chosen & ~chosen
        if added.sum() + removed.sum() < chosen.sum():
            self._moments += self._moments_of(added) - self._moments_of(removed)
        else:
            self._moments = self._moments_of(chosen)
        self._chosen = chosen

        penalty = np.diag(np.r_[np.full(self.matrix.shape[1], 0.5), 1e-9])  # the intercept is all but free
        answer = linalg.cho_solve(linalg.cho_factor(self._moments[:-1, :-1] + penalty), self._moments[:-1, -1])
        return answer[:-1], answer[-1]

    def _moments_of(self, chosen: Array) -> Array:
        """Weighted sums of products of the features, 1 and the target. Blocks keep any row from being held twice."""
        size = self.matrix.shape[1]
        moments = np.zeros((size + 2, size + 2))
        for rows in blocks(np.flatnonzero(chosen), size):
            design = np.column_stack([self.matrix[rows], np.ones(len(rows)), self.targets[rows]])
            design *= np.sqrt(self.weights[rows])[:, None]
            moments += design.T @ design
        return moments


def _transform(features: Nystroem, points: Array) -> Array:
    """Nyström's features. They are computed in double precision, since a kernel of low rank magnifies rounding."""
    parts = (block.astype(np.float64) for block in blocks(points, _COMPONENTS))
    return np.vstack([features.transform(part).astype(np.float32) for part in parts])
