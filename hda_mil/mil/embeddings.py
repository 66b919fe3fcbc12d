"""Learners that turn a bag into one vector of distances to the training data. They label no instances."""

import threading
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.kernels import KernelName, Space, blocks, squared_distances
from hda_mil.mil.scaling import Scale, Scaler
from hda_mil.mil.svm import Approximate, ClassWeight, KernelLearner, check_positive, class_costs, signs

_MOST_SIMILARITIES = 2**22  # bags × prototype instances, for MILES
_MOST_PROTOTYPE_INSTANCES = 12_000  # for MInD
_MOST_PROTOTYPE_BAGS = 1_000
_LIBLINEAR = threading.Lock()  # it draws from one random generator for the whole process


def _nearest(bags: Bags, points: Array) -> Array:
    """Bags × points: the squared distance from each point to the nearest instance of each bag."""
    parts = (squared_distances(block, bags.X) for block in blocks(points, len(bags.X)))
    return np.vstack([np.minimum.reduceat(part, bags.starts, axis=1) for part in parts]).T


def _some_of(total: int, count: int) -> Array:
    return np.sort(np.random.RandomState(0).permutation(total)[:count])


class MILES(BagClassifier):
    """Chen, Bi and Wang (2006): a bag's similarity to each training instance, then a sparse linear SVM.

    `C`, `width`, `class_weight`, `scale` and `positive` are as in `KernelLearner`. Past four million similarities a
    random part of the instances serves, and `approximate_` is true.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        width: float = 1.0,
        class_weight: ClassWeight = "balanced",
        scale: Scale = "auto",
        positive: Any = None,
    ) -> None:
        self.C = C
        self.width = width
        self.class_weight = class_weight
        self.scale = scale
        self.positive = positive

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        check_positive("width", self.width)
        space = Space.of(bags, self.scale)
        costs = class_costs(self.C, self.class_weight, self._negative_and_positive, positive)
        self.scaler_, self.bandwidth_ = space.scaler, self.width * space.median_squared_distance
        self.prototypes_ = space.points[_some_of(len(bags.X), max(100, _MOST_SIMILARITIES // len(bags)))]
        self.approximate_ = len(self.prototypes_) < len(bags.X)
        similarities = np.exp(bags.remember("nearest", space.scaler, lambda: self._distances(bags)) / -self.bandwidth_)
        centre = similarities.mean(axis=0)
        svm = LinearSVC(
            penalty="l1", class_weight=dict(enumerate(costs)), tol=1e-2, intercept_scaling=10, random_state=0
        )
        with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(similarities - centre, positive.astype(int))
        chosen = np.flatnonzero(svm.coef_[0]) if svm.coef_.any() else np.array([0])
        self.prototypes_, self.coef_ = self.prototypes_[chosen], svm.coef_[0, chosen]
        self.intercept_ = svm.intercept_[0] - centre @ svm.coef_[0]

    def _score_bags(self, bags: Bags) -> Array:
        return np.exp(self._distances(bags) / -self.bandwidth_) @ self.coef_ + self.intercept_

    def _distances(self, bags: Bags) -> Array:
        return _nearest(Bags(self.scaler_.of(bags), bags.sizes), self.prototypes_.astype(np.float64))


class MInD(KernelLearner):
    """Cheplygina, Tax and Loog (2015): a bag's mean-min squared distance to each training bag, then an SVM.

    The parameters are that SVM's, but `scale` is for the instances; see `KernelLearner`. Past 12,000 instances or
    1,000 bags a random part of the bags serves as prototypes, and `approximate_` is true.
    """

    def __init__(
        self,
        C: float = 10.0,
        kernel: KernelName = "linear",
        *,
        width: float = 1.0,
        degree: int = 2,
        class_weight: ClassWeight = "balanced",
        approximate: Approximate = "auto",
        scale: Scale = "auto",
        positive: Any = None,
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

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        space = Space.of(bags, self.scale)
        count = np.clip(_MOST_PROTOTYPE_INSTANCES * len(bags) // len(bags.X), 2, _MOST_PROTOTYPE_BAGS)
        self.scaler_: Scaler = space.scaler
        self.prototypes_ = Bags(space.points, bags.sizes).select(_some_of(len(bags), count))
        vectors = self._dissimilarities(bags)
        machine = self._machine(vectors)
        self.svm_ = machine.scorer(machine.fit(signs(positive), self._costs(positive)))
        self.approximate_ |= len(self.prototypes_) < len(bags)

    def _space(self, bags: Bags) -> Space:
        """The SVM's features are the distances, which are always standardised."""
        return Space.of(bags, scale=True)

    def _score_bags(self, bags: Bags) -> Array:
        return self.svm_(self._dissimilarities(bags))

    def _dissimilarities(self, bags: Bags) -> Bags:
        """As bags of one instance."""

        def measure() -> Bags:
            prototypes = Bags(self.prototypes_.X.astype(np.float64), self.prototypes_.sizes)
            return Bags(bags.mean(_nearest(prototypes, self.scaler_.of(bags)).T), np.ones(len(bags), int))

        return bags.remember("dissimilarities", self.scaler_, measure)
