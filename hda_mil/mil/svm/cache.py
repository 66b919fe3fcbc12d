"""The kernel cache: work that several models on the same bags need only once.

A model makes a cache of its own for each call, and drops it afterwards. To let models share one, pass a `KernelCache`
in place of the bags, and fit them in the order of `sharing_order`:

    training = KernelCache(training_bags)
    testing = KernelCache(test_bags, training)
    for position in sharing_order(settings):
        BagMarginSVM(**settings[position]).fit(training, labels).predict(testing)

The order changes only the speed. Scores equal those of a model on its own, up to rounding.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.folds import Fold
from hda_mil.mil.scaling import Scale, Scaler
from hda_mil.mil.svm.fitted import CalibratedSVM, FittedSVM
from hda_mil.mil.svm.kernel_rows import KernelRows
from hda_mil.mil.svm.kernels import Kernel, Space
from hda_mil.mil.svm.machines import Machine, Solution

Value = TypeVar("Value")

MAX_SHARED_PAIRS = 2**24  # of a scored instance and a training instance


def sharing_order(settings: Sequence[Mapping[str, Any]]) -> list[int]:
    """The positions of some models' settings, in the order in which a cache computes each entry only once.

    Models with the same kernel matrix become neighbours. Among them, so do those with the same C, which start from the
    same SVM.
    """

    def shared_work(position: int) -> list[str]:
        return [str(settings[position].get(name)) for name in ("kernel", "width", "degree", "C")]

    return sorted(range(len(settings)), key=shared_work)


class Entry(Generic[Value]):
    """Holds one value: the one that was last asked for."""

    def __init__(self) -> None:
        self._held: dict[Hashable, Value] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value for `key`, which must cover everything that `compute` depends on apart from the bags."""
        if key not in self._held:
            self._held.clear()  # free the old matrix before the new one is made
            self._held[key] = compute()
        return self._held[key]

    @property
    def value(self) -> Value | None:
        """What is held at present."""
        return next(iter(self._held.values()), None)


class KernelCache:
    """Some bags, and what models have computed from them. It is for one thread, and no fitted model refers to it.

    Every entry holds one value, so memory does not grow with the number of models:

    - Fitting on n instances holds two matrices of n × n in single precision: the dot products and the kernel
      matrix. That is 8 n² bytes, or 1.2 GB at the 12,000 instances past which SVMs are approximate. MI-SVM adds a row
      for each positive bag. An approximate SVM holds one matrix of n × 600.
    - Scoring holds two matrices of at most `MAX_SHARED_PAIRS` values, 256 MiB in all.
    - The rest is scaled copies of the bags, distances to a limited number of prototypes, and vectors.

    Parameters
    ----------
    bags : Bags
    training : KernelCache, default=None
        For bags that are to be scored, the cache that the models were fitted on. With it, all those models share one
        product of these instances with the training instances.
    """

    def __init__(self, bags: Bags, training: "KernelCache | None" = None) -> None:
        self.bags = bags
        self.training = training

        # For every SVM
        self._space = Entry[Space]()
        self._machine = Entry[Machine]()
        self._scaled = Entry[Array]()
        self._dots = Entry[Array]()
        self._kernel_rows = Entry[KernelRows]()
        self._scores = Entry[Array]()

        # For particular learners
        self.bag_label_solution = Entry[Solution]()  # mi-SVM, the rules and the single-instance SVM
        self.machine_with_means = Entry[Machine]()  # MI-SVM
        self.instance_folds = Entry[list[Fold]]()  # the rules
        self.bag_folds = Entry[list[Fold]]()  # the rules
        self.calibrations = Entry[dict[bytes, tuple[CalibratedSVM, Array]]]()  # the rules
        self.bag_norms = Entry[Array]()  # the set kernel
        self.prototype_distances = Entry[Array]()  # MILES
        self.dissimilarities: Entry[KernelCache] = Entry()  # MInD
        self.instance_votes = Entry[Array]()  # AutoMIL
        self.bag_votes = Entry[Array]()  # AutoMIL
        self.votes = Entry[tuple[Array, Array]]()  # the neural learners

    def space(self, scale: Scale) -> Space:
        """These instances as training data, with a scaler fitted to them."""
        return self._space.get(scale, lambda: Space(self.bags.X, scale))

    def machine(self, kind: type[Machine], space: Space, kernel: Kernel) -> Machine:
        """What fits SVMs with this kernel to these instances."""
        return self._machine.get((kind, space.scaler, kernel), lambda: kind.on(space, kernel))

    def scaled(self, scaler: Scaler) -> Array:
        """These instances, scaled as a model's training instances were."""
        return self._scaled.get(scaler, lambda: scaler(self.bags.X))

    def scores(self, svm: FittedSVM) -> Array:
        """An SVM's score for each instance. Results for bags, for instances and for every rule all start from it."""
        return self._scores.get(svm, lambda: self._compute_scores(svm))

    def _compute_scores(self, svm: FittedSVM) -> Array:
        scaled, space = self.scaled(svm.scaler), self._training_space(svm)
        if svm.support_rows is None:
            return svm.score_scaled(scaled)
        if space is None:
            points, rows = svm.support_vectors, np.arange(len(svm.coefficients))
            key: Hashable = svm.scaler, svm.support_rows.tobytes()
        else:
            # Models have different support vectors, so the product that they share covers every training instance.
            points, rows = space.points, svm.support_rows
            key = svm.scaler
        if len(scaled) * len(points) > MAX_SHARED_PAIRS:
            return svm.score_scaled(scaled)

        dots = self._dots.get(key, lambda: points.astype(np.float64) @ scaled.T)
        values = self._kernel_rows.get((key, svm.kernel), lambda: KernelRows(svm.kernel, points, scaled, dots))
        return values.weighted_sum(rows, svm.coefficients) + svm.intercept

    def _training_space(self, svm: FittedSVM) -> Space | None:
        """The instances that the SVM was fitted to, if the training cache holds them."""
        space = None if self.training is None else self.training._space.value
        return space if space is not None and space.scaler is svm.scaler else None
