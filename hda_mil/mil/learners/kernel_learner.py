"""The settings that the learners built on an SVM share."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Literal, get_args

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.checks import check_choice, check_positive
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm.approximation import ApproximateMachine
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import KernelName, Space
from hda_mil.mil.svm.machines import Costs, ExactMachine, Machine, Solution, leave_out, signs

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
Approximate = bool | Literal["auto"]

MAX_EXACT_INSTANCES = 12_000  # their kernel matrix takes 0.6 GB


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


class KernelLearner(BagClassifier):
    """The base of the learners with an SVM inside. Each of them documents these parameters."""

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
        probability: bool = True,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.class_weight = class_weight
        self.approximate = approximate
        self.scale = scale
        self.positive = positive
        self.probability = probability

    def _space(self, cache: KernelCache) -> Space:
        return cache.space(self.scale)

    def _machine(self, cache: KernelCache) -> Machine:
        """The machine for this learner's kernel. Choosing it sets `approximate_`."""
        check_choice("kernel", self.kernel, get_args(KernelName))
        check_choice("approximate", self.approximate, ("auto", True, False))
        check_positive("width", self.width)
        check_positive("degree", self.degree, Integral)
        if self.approximate == "auto":
            self.approximate_ = len(cache.bags.X) > MAX_EXACT_INSTANCES
        else:
            self.approximate_ = self.approximate
        space = self._space(cache)
        kernel = space.kernel(self.kernel, float(self.width), int(self.degree))
        return cache.machine(ApproximateMachine if self.approximate_ else ExactMachine, space, kernel)

    def _costs(self, positive: Array) -> Costs:
        return class_costs(self.C, self.class_weight, self._negative_and_positive, positive)

    def _costs_for_bag_labels(self, positive: Array) -> Costs:
        """The costs for a fit in which every instance has its bag's label. "balanced" is ignored in such a fit.

        Most instances of a positive bag are background. If positive bags are few and were weighted up, the SVM would
        call all background positive.
        """
        class_weight = None if self.class_weight == "balanced" else self.class_weight
        return class_costs(self.C, class_weight, self._negative_and_positive, positive)

    def _fit_to_bag_labels(self, cache: KernelCache, positive: Array) -> Solution:
        """The SVM in which every instance has its bag's label. Several learners start from it."""
        machine, costs = self._machine(cache), self._costs_for_bag_labels(positive)
        targets = cache.bags.spread(signs(positive))
        key = machine.cache_key, costs, positive.tobytes()
        return cache.bag_label_solution.get(key, lambda: machine.fit(targets, costs))

    def _refit_to_bag_labels(self, cache: KernelCache, positive: Array, held_out: Array) -> Solution:
        """The same SVM without some bags. It has one optimum, so starting from the fit to all bags leaks no label."""
        on_all = self._fit_to_bag_labels(cache, positive)
        if not len(held_out):
            return on_all
        targets = cache.bags.spread(leave_out(signs(positive), held_out))
        return self._machine(cache).fit(targets, self._costs_for_bag_labels(positive), start=on_all)
