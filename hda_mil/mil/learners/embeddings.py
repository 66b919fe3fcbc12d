"""Learners that turn a bag into one vector of distances to the training data. They label no instances."""

import threading
import warnings
from copy import copy
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.checks import check_positive
from hda_mil.mil.folds import Fold
from hda_mil.mil.learners.kernel_learner import Approximate, ClassWeight, KernelLearner, class_costs
from hda_mil.mil.scaling import Scale, Scaler
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.fitted import FittedSVM
from hda_mil.mil.svm.kernels import KernelName, Space, blocks, squared_distances
from hda_mil.mil.svm.machines import signs

_MAX_SIMILARITIES = 2**22  # bags × prototype instances, for MILES
_MAX_PROTOTYPE_INSTANCES = 12_000  # for MInD
_MAX_PROTOTYPE_BAGS = 1_000
_LIBLINEAR = threading.Lock()  # liblinear has one random generator for the whole process


def _nearest_distances(bags: Bags, points: Array) -> Array:
    """Bags × points: the squared distance from each point to the nearest instance of each bag."""
    parts = (squared_distances(block, bags.X) for block in blocks(points, len(bags.X)))
    return np.vstack([np.minimum.reduceat(part, bags.starts, axis=1) for part in parts]).T


def _random_indices(total: int, count: int) -> Array:
    return np.sort(np.random.RandomState(0).permutation(total)[:count])


def _prototype_bags(bags: Bags) -> Array:
    """The training bags to which MInD measures distances."""
    count = np.clip(_MAX_PROTOTYPE_INSTANCES * len(bags) // len(bags.X), 2, _MAX_PROTOTYPE_BAGS)
    return _random_indices(len(bags), count)


class MILES(BagClassifier):
    """MILES (Chen, Bi and Wang, 2006): a sparse linear SVM on a bag's similarity to each training instance.

    It labels bags, but not instances.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. A larger C fits the training bags more closely.
    width : float, default=1.0
        A similarity is exp(−d² / (width × the median d² between training instances)), where d is the distance to the
        bag's nearest instance.
    class_weight : "balanced", dict or None, default="balanced"
        A factor of C for each label. "balanced" gives the positive and the negative bags the same total weight.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba`, which takes three more fits. It changes no other result.

    Attributes
    ----------
    prototypes_ : ndarray of shape (prototypes, features)
        The scaled training instances that the SVM selected.
    coef_ : ndarray of shape (prototypes,)
        The weight of the similarity to each prototype.
    intercept_ : float
        The constant of the score.
    bandwidth_ : float
        `width` × the median squared distance.
    scaler_ : Scaler
        The scaling of the features.
    approximate_ : bool
        Whether only a random part of the instances was considered, as happens past four million similarities.
    calibration_ : Sigmoid
        Turns a bag's score into the log-odds of the positive class.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import MILES, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = MILES().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        width: float = 1.0,
        class_weight: ClassWeight = "balanced",
        scale: Scale = "auto",
        positive: Any = None,
        probability: bool = True,
    ) -> None:
        self.C = C
        self.width = width
        self.class_weight = class_weight
        self.scale = scale
        self.positive = positive
        self.probability = probability

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        check_positive("width", self.width)
        space = cache.space(self.scale)
        self.scaler_ = space.scaler
        self.bandwidth_ = self.width * space.median_squared_distance
        candidates, similarities = self._candidates(cache)
        self.approximate_ = len(candidates) < len(space.points)
        weights, self.intercept_ = self._sparse_svm(similarities, positive)
        chosen = np.flatnonzero(weights) if weights.any() else np.array([0])
        self.prototypes_, self.coef_ = space.points[candidates[chosen]], weights[chosen]

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        train, held_out = fold
        candidates, similarities = self._candidates(cache)
        similarities *= np.isin(candidates, cache.bags.rows_of(train))  # no held-out instance may be a prototype
        weights, intercept = self._sparse_svm(similarities[train], positive[train])
        return similarities[held_out] @ weights + intercept

    def _candidates(self, cache: KernelCache) -> tuple[Array, Array]:
        """The training instances that may become prototypes, and each training bag's similarity to each."""
        bags, space = cache.bags, cache.space(self.scale)
        rows = _random_indices(len(bags.X), max(100, _MAX_SIMILARITIES // len(bags)))
        distances = cache.prototype_distances.get(space.scaler, lambda: self._distances(cache, space.points[rows]))
        return rows, np.exp(distances / -self.bandwidth_)

    def _sparse_svm(self, similarities: Array, positive: Array) -> tuple[Array, float]:
        """The weight of each similarity, and the intercept."""
        costs = class_costs(self.C, self.class_weight, self._negative_and_positive, positive)
        centre = similarities.mean(axis=0)
        svm = LinearSVC(
            penalty="l1", class_weight=dict(enumerate(costs)), tol=1e-2, intercept_scaling=10, random_state=0
        )
        with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(similarities - centre, positive.astype(int))
        return svm.coef_[0], svm.intercept_[0] - centre @ svm.coef_[0]

    def _score_bags(self, cache: KernelCache) -> Array:
        return np.exp(self._distances(cache, self.prototypes_) / -self.bandwidth_) @ self.coef_ + self.intercept_

    def _distances(self, cache: KernelCache, prototypes: Array) -> Array:
        scaled = Bags(cache.scaled(self.scaler_), cache.bags.sizes)
        return _nearest_distances(scaled, prototypes.astype(np.float64))


class MInD(KernelLearner):
    """MInD (Cheplygina, Tax and Loog, 2015): an SVM on a bag's dissimilarity to each training bag.

    The dissimilarity is the mean, over the bag's instances, of the squared distance to the other bag's nearest
    instance. It labels bags, but not instances.

    Parameters
    ----------
    C : float, default=10.0
        The cost of slack. A larger C fits the training bags more closely.
    kernel : {"rbf", "linear", "poly"}, default="linear"
        The kernel on the standardised dissimilarities.
    width : float, default=1.0
        The RBF kernel is exp(−d² / (width × the median d² between training bags' dissimilarities)).
    degree : int, default=2
        The degree of the polynomial kernel.
    class_weight : "balanced", dict or None, default="balanced"
        A factor of C for each label. "balanced" gives the positive and the negative bags the same total weight.
    approximate : bool or "auto", default="auto"
        Use 600 Nyström features in place of the kernel matrix. "auto" does so past 12,000 bags.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba`, which takes three more fits. It changes no other result.

    Attributes
    ----------
    prototypes_ : Bags
        The scaled training bags. Past 12,000 instances or 1,000 bags, a random part of them.
    scaler_ : Scaler
        The scaling of the instances' features.
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    approximate_ : bool
        Whether some bags were left out of the prototypes, or Nyström features were used.
    calibration_ : Sigmoid
        Turns a bag's score into the log-odds of the positive class.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import MInD, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = MInD().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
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
        probability: bool = True,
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
            probability=probability,
        )

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        bags, space = cache.bags, cache.space(self.scale)
        self.scaler_: Scaler = space.scaler
        self.prototypes_ = Bags(space.points, bags.sizes).select(_prototype_bags(bags))
        self.svm_ = self._svm_on(self._dissimilarities(cache), positive)
        self.approximate_ |= len(self.prototypes_) < len(bags)

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        """The held-out bags are no prototypes in their fold, since a new bag is none either."""
        train, held_out = fold
        columns = np.isin(_prototype_bags(cache.bags), train)
        if not columns.any():
            return super()._held_out_scores(cache, positive, groups, fold)
        of_all = self._dissimilarities(cache).bags
        vectors = Bags(of_all.X[:, columns], of_all.sizes)
        learner = copy(self)  # so that `approximate_` goes on describing the whole fit
        svm = learner._svm_on(KernelCache(vectors.select(train)), positive[train])
        return KernelCache(vectors.select(held_out)).scores(svm)

    def _svm_on(self, dissimilarities: KernelCache, positive: Array) -> FittedSVM:
        machine = self._machine(dissimilarities)
        return machine.fitted_svm(machine.fit(signs(positive), self._costs(positive)))

    def _space(self, cache: KernelCache) -> Space:
        """The SVM's features are the distances, which are always standardised."""
        return cache.space(scale=True)

    def _score_bags(self, cache: KernelCache) -> Array:
        return self._dissimilarities(cache).scores(self.svm_)

    def _dissimilarities(self, cache: KernelCache) -> KernelCache:
        """Each bag's distances to the prototypes, as a bag of one instance. These bags have a cache of their own."""

        def compute() -> KernelCache:
            prototypes = Bags(self.prototypes_.X.astype(np.float64), self.prototypes_.sizes)
            of_instances = _nearest_distances(prototypes, cache.scaled(self.scaler_)).T
            vectors = Bags(cache.bags.mean(of_instances), np.ones(len(cache.bags), int))
            training = None if cache.training is None else cache.training.dissimilarities.value
            return KernelCache(vectors, training)

        return cache.dissimilarities.get(self.scaler_, compute)
