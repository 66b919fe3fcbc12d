"""SVMs on too many instances for a kernel matrix: Nyström's features, and a linear solver."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar

from hda_mil.mil.bags import Array
from hda_mil.mil.svm.fitted import FittedSVM
from hda_mil.mil.svm.kernels import Kernel, Space, blocks
from hda_mil.mil.svm.machines import Costs, Machine, Solution, instance_costs

_LANDMARKS = 600
_LEAST_EIGENVALUE = 1e-7  # against the largest. Smaller ones would magnify the rounding of single precision.
_NEWTON_STEPS = 50
_CURVATURE_ROWS = 3000  # of each class


class Nystroem(NamedTuple):
    """Features whose dot products approximate a kernel: its values at some landmarks, whitened.

    Unlike scikit-learn's it drops the directions that carry nothing, so it can work in single precision.
    """

    kernel: Kernel
    landmarks: Array
    whitening: Array

    @classmethod
    def fit(cls, points: Array, kernel: Kernel) -> Self:
        landmarks = points[np.random.RandomState(0).permutation(len(points))[:_LANDMARKS]]
        exact = landmarks.astype(np.float64)
        values, vectors = linalg.eigh(kernel(exact, exact))
        kept = values >= _LEAST_EIGENVALUE * values[-1]
        whitening = vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-12))
        return cls(kernel, landmarks, whitening.astype(np.float32))

    def transform(self, points: Array) -> Array:
        features = np.empty((len(points), self.whitening.shape[1]), np.float32)
        for block, out in zip(blocks(points, _LANDMARKS), blocks(features, _LANDMARKS), strict=True):
            np.matmul(self.kernel(block.astype(np.float32), self.landmarks), self.whitening, out=out)
        return features


@dataclass(frozen=True, eq=False)
class ApproximateMachine(Machine):
    """`matrix` holds features whose dot products approximate the kernel. Slack is squared, for Newton's method."""

    features: Nystroem
    appended: Array
    """The rows that follow those of `matrix`, which is too large to copy."""

    @classmethod
    def on(cls, space: Space, kernel: Kernel) -> Self:
        features = Nystroem.fit(space.points, kernel)
        matrix = features.transform(space.points)
        return cls(space, kernel, matrix, features, appended=matrix[:0])

    def fit(self, targets: Array, costs: Costs, start: Solution | None = None) -> Solution:
        """Newton's method on the instances that lie inside the margin (Keerthi and DeCoste), with a line search.

        Unlike `LinearSVC` it can start from the last solution. `benchmarks/learners.py` compares the two.
        """
        weights = instance_costs(targets, costs) / 2  # gives squared slack the gradient of plain slack at score 0

        def solution(w: Array, intercept: float, scores: Array) -> Solution:
            slack = np.maximum(0, 1 - targets * scores)
            return Solution(w, intercept, scores, objective=w @ w / 2 + weights @ slack**2)

        def moved(length: float, old: Solution, step: Array, of_scores: Array) -> Solution:
            w, intercept = old.coefficients + length * step[:-1], old.intercept + length * step[-1]
            return solution(w, intercept, old.scores + length * of_scores)

        if start is None:
            w, intercept = np.zeros(self.matrix.shape[1]), 0.0
        else:
            w, intercept = start.coefficients, start.intercept
        current = solution(w, intercept, self._scores(w, intercept))
        for _ in range(_NEWTON_STEPS):
            step = self._newton_step(current, targets, weights)
            line = current, step, self._scores(step[:-1], step[-1])
            length = minimize_scalar(lambda *at: moved(*at).objective, bounds=(0, 2), args=line).x
            previous, current = current, moved(length, *line)
            if previous.objective - current.objective <= 1e-4 * current.objective:
                break
        return current

    def fitted_svm(self, solution: Solution) -> FittedSVM:
        return FittedSVM(
            scaler=self.space.scaler,
            kernel=self.kernel,
            support_vectors=self.features.landmarks,
            coefficients=self.features.whitening @ solution.coefficients,
            intercept=solution.intercept,
            support_rows=None,
        )

    def with_points(self, points: Array) -> Self:
        return replace(self, appended=self.features.transform(points))

    def with_sums(self, weights: Any) -> Self:
        return replace(self, appended=weights @ self.matrix)

    def only_sums(self, weights: Any) -> Self:
        return replace(self, matrix=weights @ self.matrix)

    def fit_sums(self, weights: Any, targets: Array, costs: Costs) -> FittedSVM:
        return self.fitted_svm(self.only_sums(weights).fit(targets, costs))

    def _scores(self, w: Array, intercept: float) -> Array:
        w = w.astype(np.float32)
        return np.concatenate([self.matrix @ w, self.appended @ w], dtype=np.float64) + intercept

    def _newton_step(self, current: Solution, targets: Array, weights: Array) -> Array:
        """The change of w, and last that of the intercept. The gradient is exact, and the curvature from a sample."""
        curvatures = np.where(targets * current.scores < 1, 2 * weights, 0)
        pulls = curvatures * (targets - current.scores)
        of_matrix, of_appended = np.split(pulls.astype(np.float32), [len(self.matrix)])
        downhill = np.append(of_matrix @ self.matrix + of_appended @ self.appended - current.coefficients, pulls.sum())

        hessian = np.diag(np.r_[np.ones(self.matrix.shape[1]), 1e-9])  # the intercept is all but free
        for target in (-1, 1):
            rows = np.flatnonzero((targets == target) & (curvatures > 0))
            if len(rows):
                design = self._design(_sample(rows))
                hessian += curvatures[rows].sum() / len(design) * (design.T @ design)
        return linalg.cho_solve(linalg.cho_factor(hessian), downhill)

    def _design(self, rows: Array) -> Array:
        """These rows in double precision, each followed by a 1."""
        is_appended = rows >= len(self.matrix)
        design = np.ones((len(rows), self.matrix.shape[1] + 1))
        design[~is_appended, :-1] = self.matrix[rows[~is_appended]]
        design[is_appended, :-1] = self.appended[rows[is_appended] - len(self.matrix)]
        return design


def _sample(rows: Array) -> Array:
    if len(rows) <= _CURVATURE_ROWS:
        return rows
    return np.random.default_rng(len(rows)).choice(rows, _CURVATURE_ROWS, replace=False)
