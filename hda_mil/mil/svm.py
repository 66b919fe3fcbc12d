"""The settings that the learners built on an SVM share."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from hda_mil.errors import InputError
from hda_mil.mil.approximation import ApproximateMachine
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.kernels import KernelName, Space
from hda_mil.mil.machines import Costs, ExactMachine, Machine, Solution
from hda_mil.mil.scaling import Scale

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
Approximate = bool | Literal["auto"]

MOST_EXACT = 12_000  # instances; their kernel matrix takes 0.6 GB, and a learner holds up to three


def check_positive(name: str, value: object, kind: type = Real) -> None:
    if not (isinstance(value, kind) and 0 < value < np.inf):  # type: ignore[operator]
        raise InputError(f"{name} must be a positive {'integer' if kind is Integral else 'number'}, not {value!r}.")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def class_costs(C: float, class_weight: ClassWeight, classes: Array, positive: Array) -> Costs:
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
    """A learner with an SVM inside.

    Parameters
    ----------
    C : the cost of slack.
    kernel : "rbf", "linear" or "poly". Dot products are divided by the number of features.
    width : for "rbf", which is exp(−d² / (width × the median d² between training instances)).
    degree : for "poly".
    class_weight : "balanced" (over bags), None, or a factor of C for each class. "balanced" leaves alone a fit in
        which instances have their bag's label: mi-SVM's first, and those of the γ-rule and the single-instance SVM.
    approximate : whether to use Nyström's features and a linear solver in place of the kernel matrix. "auto" does so
        past 12,000 instances. After `fit`, `approximate_` says which it was.
    scale : True standardises every feature on the training bags, and False leaves their relative sizes alone. "auto"
        standardises dense features, and divides a sparse one (0 in most instances) by its usual value other than 0.
    positive : the label of the bags that hold the concept. Needed unless the labels say so, as 0/1 and no/yes do.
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
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.class_weight = class_weight
        self.approximate = approximate
        self.scale = scale
        self.positive = positive

    def _space(self, bags: Bags) -> Space:
        return Space.of(bags, self.scale)

    def _machine(self, bags: Bags) -> Machine:
        check_choice("kernel", self.kernel, get_args(KernelName))
        check_choice("approximate", self.approximate, ("auto", True, False))
        check_positive("width", self.width)
        check_positive("degree", self.degree, Integral)
        self.approximate_ = len(bags.X) > MOST_EXACT if self.approximate == "auto" else self.approximate
        kind = ApproximateMachine if self.approximate_ else ExactMachine
        space = self._space(bags)
        kernel = space.kernel(self.kernel, float(self.width), int(self.degree))
        return bags.remember("machine", (kind, space.scaler, kernel), lambda: kind.on(space, kernel))

    def _costs(self, positive: Array) -> Costs:
        return class_costs(self.C, self.class_weight, self._negative_and_positive, positive)

    def _costs_for_bag_labels(self, positive: Array) -> Costs:
        """Balancing waits for labels that can be trusted. Most of what few positive bags hold is background, and
        weighted up it would claim all background for the positive class."""
        return class_costs(
            self.C,
            None if self.class_weight == "balanced" else self.class_weight,
            self._negative_and_positive,
            positive,
        )

    def _fit_to_bag_labels(self, bags: Bags, positive: Array) -> Solution:
        """The SVM in which every instance has its bag's label. Several learners start from it."""
        machine, costs = self._machine(bags), self._costs_for_bag_labels(positive)
        targets = bags.spread(signs(positive))
        key = machine.identity, costs, positive.tobytes()
        return bags.remember("bag labels", key, lambda: machine.fit(targets, costs))
