"""The plain SVMs that a rate study compares with."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.kernels import Kernel, blocks
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm import KernelLearner, signs
from hda_mil.mil.targets import as_instance_labels


class SingleInstanceSVM(KernelLearner, InstanceClassifier):
    """An SVM in which every instance has its bag's label. It takes the parameters of `KernelLearner`."""

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        self.svm_ = self._machine(bags).scorer(self._fit_to_bag_labels(bags, positive))

    def _score_instances(self, bags: Bags) -> Array:
        return self.svm_(bags)


class SupervisedSVM(SingleInstanceSVM):
    """An SVM that is told the instances' labels: a reference, and no multiple-instance learner.

    It is no ceiling for bag accuracy, since one false positive window makes the whole bag positive.
    """

    def fit(
        self, bags: BagsLike, y: ArrayLike, groups: ArrayLike | None = None, instance_labels: BagsLike | None = None
    ) -> Self:
        """`instance_labels` has one array a bag, of the same two labels as `y` or of 0 and 1."""
        checked, positive = self._begin_fit(bags, y)
        given = [np.ravel(labels) for labels in (() if instance_labels is None else instance_labels)]
        if list(map(len, given)) != checked.sizes.tolist():
            raise InputError("The supervised reference needs instance_labels, with a label for every instance.")
        targets = signs(as_instance_labels(np.concatenate(given), self._negative_and_positive))
        if np.ptp(targets) == 0:
            raise InputError("The supervised reference needs both positive and negative instance_labels.")
        machine = self._machine(checked)
        self.svm_ = machine.scorer(machine.fit(targets, self._costs(positive)))
        return self


class SetKernelSVM(KernelLearner):
    """An SVM on the normalised set kernel (Gärtner et al., 2002): the cosine of two bags' sums in kernel space.

    It takes the parameters of `KernelLearner`, and labels no instances.
    """

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        machine = self._machine(bags)
        weights = bags.summing(1 / _lengths(bags, machine.space.scaler, machine.kernel))
        self.svm_ = machine.fit_sums(weights, signs(positive), self._costs(positive))

    def _score_bags(self, bags: Bags) -> Array:
        svm = self.svm_
        return bags.sum(svm(bags) - svm.intercept) / _lengths(bags, svm.scaler, svm.kernel) + svm.intercept


def _lengths(bags: Bags, scaler: Scaler, kernel: Kernel) -> Array:
    """Of each bag's sum in kernel space."""

    def measure() -> Array:
        members = bags.split(scaler.of(bags))
        squares = [sum(kernel(part, bag).sum() for part in blocks(bag, len(bag))) for bag in members]
        return np.sqrt(np.maximum(squares, 1e-12))

    return bags.remember("lengths", (scaler, kernel), measure)
