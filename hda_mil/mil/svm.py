"""The settings that the learners built on an SVM share."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.kernels import Kernel, KernelName, Space
from hda_mil.mil.machines import Machine, Solution

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


def check_positive(name: str, value: object, kind: type = Real) -> None:
    if not (isinstance(value, kind) and 0 < value < np.inf):  # type: ignore[operator]
        raise InputError(f"{name} must be a positive {'integer' if kind is Integral else 'number'}, not {value!r}.")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def class_costs(C: float, class_weight: ClassWeight, classes: Array, positive: Array) -> tuple[float, float]:
    """C for the negative and the positive class. "balanced" balances the *bags*, so equal classes get C itself."""
    check_positive("C", C)
    if class_weight == "balanced":
        return C / (2 * (1 - positive.mean())), C / (2 * positive.mean())
    weights = {} if class_weight is None else class_weight
    if not isinstance(weights, Mapping) or not set(weights) <= set(classes.tolist()):
        raise InputError(f"class_weight must be 'balanced', None or weights by class {classes}, not {weights!r}.")
    for weight in weights.values():
        check_positive("class_weight", weight)
    return C * weights.get(classes[0], 1), C * weights.get(classes[1], 1)


def signs(positive: Array) -> Array:
    return np.where(positive, 1, -1).astype(np.int8)


class KernelLearner(BagClassifier):
    """A learner with an SVM inside. Features are standardised on the training bags.

    Parameters
    ----------
    C : the cost of slack.
    kernel : "rbf", "linear" or "poly". Dot products are divided by the number of features.
    width : for "rbf", which is exp(−d² / (width × the median d² between training instances)).
    degree : for "poly".
    class_weight : "balanced" (over bags), None, or a factor of C for each class.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        *,
        width: float = 1.0,
        degree: int = 2,
        class_weight: ClassWeight = "balanced",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.class_weight = class_weight

    def _kernel(self, bags: Bags) -> Kernel:
        check_choice("kernel", self.kernel, get_args(KernelName))
        check_positive("width", self.width)
        check_positive("degree", self.degree, Integral)
        return Space.of(bags).kernel(self.kernel, float(self.width), int(self.degree))

    def _machine(self, bags: Bags) -> Machine:
        return Machine.of(bags, self._kernel(bags))

    def _costs(self, positive: Array) -> tuple[float, float]:
        return class_costs(self.C, self.class_weight, self.classes_, positive)

    def _fit_to_bag_labels(self, bags: Bags, positive: Array) -> Solution:
        """The SVM in which every instance has its bag's label. Several learners start from it."""
        machine, costs, targets = self._machine(bags), self._costs(positive), bags.spread(signs(positive))
        key = machine.kernel, costs, positive.tobytes()
        return bags.remember("bag labels", key, lambda: machine.fit(targets, costs))
