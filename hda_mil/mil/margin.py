"""mi-SVM and MI-SVM (Andrews, Tsochantaridis and Hofmann, 2003): one alternation, two ways to relabel."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.kernels import KernelName
from hda_mil.mil.machines import Machine, Solution
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm import Approximate, ClassWeight, KernelLearner, check_choice, check_positive, signs

Start = Literal["kernel-mean", "feature-mean"]

_FLAT = 0.02  # scores that differ by less are within the solver's tolerance of equal


class _AlternatingSVM(KernelLearner, InstanceClassifier):
    """Fit an SVM, choose the targets that suit it best, and repeat."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        *,
        width: float = 1.0,
        degree: int = 2,
        class_weight: ClassWeight = "balanced",
        approximate: Approximate = "auto",
        scale: Scale = "auto",
        positive: Any = None,
        max_iter: int = 100,
    ) -> None:
        super().__init__(
            C,
            kernel,
            width=width,
            degree=degree,
            class_weight=class_weight,
            approximate=approximate,
            scale=scale,
            positive=positive,
        )
        self.max_iter = max_iter

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        check_positive("max_iter", self.max_iter, Integral)
        machine, costs = self._machine(bags), self._costs(positive)
        targets, solution = self._begin(bags, positive)
        tried: dict[bytes, Solution] = {}
        while True:
            solution = tried[targets.tobytes()] = machine.fit(targets, costs, start=solution)
            previous, targets = targets, self._relabel(bags, positive, solution.scores)
            if np.array_equal(targets, previous):
                self.termination_ = "converged"
                break
            if targets.tobytes() in tried or len(tried) == self.max_iter:
                self.termination_ = "cycle" if targets.tobytes() in tried else "max_iter"
                solution = min(tried.values(), key=lambda solution: solution.objective)
                break
        self.n_iter_, self.objective_ = len(tried), solution.objective
        self.training_witnesses_ = bags.argmax(solution.scores) - bags.starts
        self.svm_ = machine.scorer(solution)

    def _score_instances(self, bags: Bags) -> Array:
        return self.svm_(bags)

    @abstractmethod
    def _begin(self, bags: Bags, positive: Array) -> tuple[Array, Solution]:
        """The first targets, and a solution to start from."""

    @abstractmethod
    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        """A target for each instance: −1, +1, or 0 to leave it out."""


class InstanceMarginSVM(_AlternatingSVM):
    """mi-SVM: the labels of the instances in positive bags are unknowns, chosen to widen the margin.

    It takes the parameters of `KernelLearner`, and `max_iter`. After `fit`, `n_iter_` counts the fits after the
    first, and `termination_` is "converged", "cycle" or "max_iter"; in the last two the best `objective_` is kept.
    `training_witnesses_` is the index of each training bag's most positive instance.
    """

    def _begin(self, bags: Bags, positive: Array) -> tuple[Array, Solution]:
        solution = self._fit_to_bag_labels(bags, positive)
        return self._relabel(bags, positive, solution.scores), solution

    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        targets = signs(bags.spread(positive) & (scores > 0))
        targets[bags.argmax(scores)[positive]] = 1  # every positive bag keeps one
        return targets


class BagMarginSVM(_AlternatingSVM):
    """MI-SVM: one witness from each positive bag, against every instance of the negative bags.

    Parameters and attributes are those of `InstanceMarginSVM`, and `start`: what stands for a positive bag
    before it has a witness. "kernel-mean" is the bag's mean in kernel space. "feature-mean" is the mean of its
    features, as in the original; with an RBF kernel that lies far from every instance, and low rates suffer.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        *,
        width: float = 1.0,
        degree: int = 2,
        class_weight: ClassWeight = "balanced",
        approximate: Approximate = "auto",
        scale: Scale = "auto",
        positive: Any = None,
        max_iter: int = 100,
        start: Start = "kernel-mean",
    ) -> None:
        super().__init__(
            C,
            kernel,
            width=width,
            degree=degree,
            class_weight=class_weight,
            approximate=approximate,
            scale=scale,
            positive=positive,
            max_iter=max_iter,
        )
        self.start = start

    def _begin(self, bags: Bags, positive: Array) -> tuple[Array, Solution]:
        check_choice("start", self.start, get_args(Start))
        machine = self._machine(bags)
        key = machine.identity, self.start, positive.tobytes()
        with_means = bags.remember("with means", key, lambda: self._with_means(machine, bags, positive))
        targets = np.append(_negatives_only(bags, positive), signs(positive[positive]))
        solution = with_means.fit(targets, self._costs(positive))
        # Means that lie among the negatives give w = 0, and rounding would pick the witnesses. With sparse features,
        # all that sets a mean apart from the negatives is its own bag's rare words, and those would pick them.
        if np.ptp(solution.scores) < _FLAT or (machine.space.scaler.mostly_sparse and self.start == "kernel-mean"):
            # Equal and small total costs give the direction from one class's centre to the other's instead.
            solution = with_means.fit(targets, (_FLAT / np.sum(targets < 0), _FLAT / np.sum(targets > 0)))
        return self._relabel(bags, positive, solution.scores[: len(bags.X)]), solution

    def _with_means(self, machine: Machine, bags: Bags, positive: Array) -> Machine:
        averaging = bags.summing(1 / bags.sizes)[np.flatnonzero(positive)]
        if self.start == "kernel-mean":
            return machine.with_sums(averaging)
        return machine.with_points(averaging @ machine.space.points)

    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        targets = _negatives_only(bags, positive)
        targets[bags.argmax(scores)[positive]] = 1
        return targets


def _negatives_only(bags: Bags, positive: Array) -> Array:
    return bags.spread(np.minimum(signs(positive), 0))
