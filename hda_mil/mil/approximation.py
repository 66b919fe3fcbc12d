"""SVMs on too many instances for a kernel matrix: Nyström's features, and a linear solver."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar
from sklearn.kernel_approximation import Nystroem

from hda_mil.mil.bags import Array
from hda_mil.mil.kernels import Kernel, Space, blocks
from hda_mil.mil.machines import Costs, Machine, Scorer, Solution, instance_costs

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
        """Keerthi and DeCoste's method: ridge regression on the instances inside the margin, until they stay."""
        weights = instance_costs(targets, costs) / 2  # at the boundary, squared slack then pulls as plain slack does

        def solution(w: Array, intercept: float, scores: Array) -> Solution:
            return Solution(w, intercept, scores, w @ w / 2 + weights @ np.maximum(0, 1 - targets * scores) ** 2)

        def between(share: float, old: Solution, new: Solution) -> Solution:
            return solution(*(a + share * (b - a) for a, b in zip(old[:3], new[:3], strict=True)))  # type: ignore[operator]

        w, intercept = (np.zeros(self.matrix.shape[1]), 0.0) if start is None else start[:2]
        current = solution(w, intercept, self._scores(w, intercept))
        for _ in range(_NEWTON_STEPS):
            w, intercept = self._ridge(targets, weights * (targets * current.scores < 1))
            ends = current, solution(w, intercept, self._scores(w, intercept))
            share = minimize_scalar(lambda *at: between(*at).objective, bounds=(0, 2), args=ends).x
            previous, current = current, between(share, *ends)
            if previous.objective - current.objective <= 1e-4 * current.objective:
                break
        return current

    def scorer(self, solution: Solution) -> Scorer:
        coefficients = solution.coefficients @ self.features.normalization_
        return Scorer(self.space.scaler, self.kernel, self.features.components_, coefficients, solution.intercept)

    def with_points(self, points: Array) -> Self:
        return replace(self, matrix=np.vstack([self.matrix, _transform(self.features, points)]))

    def with_sums(self, weights: Any) -> Self:
        return replace(self, matrix=np.vstack([self.matrix, weights @ self.matrix]))

    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> Scorer:
        return self.scorer(replace(self, matrix=weights @ self.matrix).fit(targets, costs))

    def _scores(self, w: Array, intercept: float) -> Array:
        return (self.matrix @ w.astype(np.float32)).astype(np.float64) + intercept

    def _ridge(self, targets: Array, weights: Array) -> tuple[Array, float]:
        """Minimise ½|w|² + Σ weight × (target − score)², from sums over blocks so that no row is held twice."""
        size = self.matrix.shape[1]
        moments = np.diag(np.r_[np.full(size, 0.5), 1e-9, 0])
        for rows in blocks(np.flatnonzero(weights), size):
            design = np.column_stack([self.matrix[rows], np.ones(len(rows)), targets[rows]])
            design *= np.sqrt(weights[rows])[:, None]
            moments += design.T @ design
        answer = linalg.cho_solve(linalg.cho_factor(moments[:-1, :-1]), moments[:-1, -1])
        return answer[:-1], answer[-1]


def _transform(features: Nystroem, points: Array) -> Array:
    """In double precision, since a kernel of low rank has a huge normalisation."""
    parts = (block.astype(np.float64) for block in blocks(points, _COMPONENTS))
    return np.vstack([features.transform(part).astype(np.float32) for part in parts])
