"""The plain SVMs that a rate study compares with."""

from typing import Any

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.folds import Fold
from hda_mil.mil.learners.kernel_learner import KernelLearner
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import Kernel, blocks, squared_norms
from hda_mil.mil.svm.machines import leave_out, signs

_NORM_SAMPLE = 256  # instances of a large bag that are compared with all of its others


class SingleInstanceSVM(KernelLearner, InstanceClassifier):
    """An SVM in which every instance has its bag's label. A bag's score is its highest instance score.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. A larger C fits the training bags more closely.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        Dot products are divided by the number of features.
    width : float, default=1.0
        The RBF kernel is exp(−d² / (width × the median d² between training instances)).
    degree : int, default=2
        The degree of the polynomial kernel.
    class_weight : "balanced", dict or None, default="balanced"
        A factor of C for each label. "balanced" acts as None here, since instances carry their bag's label.
    approximate : bool or "auto", default="auto"
        Use 600 Nyström features in place of the kernel matrix. "auto" does so past 12,000 instances.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba`, which takes three more fits. It changes no other result.

    Attributes
    ----------
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    approximate_ : bool
        Whether Nyström features were used.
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
    >>> from hda_mil.mil import SingleInstanceSVM, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = SingleInstanceSVM().fit(bags, labels)
    >>> scores = model.decision_function(bags)
    >>> bool(scores[labels == 1].min() > scores[labels == 0].max())
    True
    """

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        self.svm_ = self._machine(cache).fitted_svm(self._fit_to_bag_labels(cache, positive))

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        _, held_out = fold
        return cache.bags.max(self._refit_to_bag_labels(cache, positive, held_out).scores)[held_out]

    def _score_instances(self, cache: KernelCache) -> Array:
        return cache.scores(self.svm_)


class SetKernelSVM(KernelLearner):
    """An SVM on the normalised set kernel (Gärtner et al., 2002). It labels bags, but not instances.

    The kernel of two bags is the cosine between the sums of their instances in kernel space.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. A larger C fits the training bags more closely.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        Dot products are divided by the number of features.
    width : float, default=1.0
        The RBF kernel is exp(−d² / (width × the median d² between training instances)).
    degree : int, default=2
        The degree of the polynomial kernel.
    class_weight : "balanced", dict or None, default="balanced"
        A factor of C for each label. "balanced" gives the positive and the negative bags the same total weight.
    approximate : bool or "auto", default="auto"
        Use 600 Nyström features in place of the kernel matrix. "auto" does so past 12,000 instances.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba`, which takes three more fits. It changes no other result.

    Attributes
    ----------
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    approximate_ : bool
        Whether Nyström features were used.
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
    >>> from hda_mil.mil import SetKernelSVM, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = SetKernelSVM(C=10).fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        self.svm_ = self._machine(cache).fit_sums(self._unit_sums(cache), signs(positive), self._costs(positive))

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        train, held_out = fold
        on_bags = self._machine(cache).only_sums(self._unit_sums(cache))
        return on_bags.fit(leave_out(signs(positive), held_out), self._costs(positive[train])).scores[held_out]

    def _unit_sums(self, cache: KernelCache) -> Any:
        """The weights that sum each bag's instances to a vector of length 1 in kernel space."""
        machine = self._machine(cache)
        return cache.bags.summing(1 / _bag_norms(cache, machine.space.scaler, machine.kernel))

    def _score_bags(self, cache: KernelCache) -> Array:
        svm = self.svm_
        sums = cache.bags.sum(cache.scores(svm) - svm.intercept)
        return sums / _bag_norms(cache, svm.scaler, svm.kernel) + svm.intercept


def _bag_norms(cache: KernelCache, scaler: Scaler, kernel: Kernel) -> Array:
    """The length of each bag's sum of instances in kernel space."""

    def squared_norm(bag: Array) -> float:
        sample = bag
        if len(bag) > _NORM_SAMPLE:  # all pairs would take quadratic time
            in_order = np.argsort(squared_norms(bag))  # so that the order given makes no difference
            sample = bag[in_order[(2 * np.arange(_NORM_SAMPLE) + 1) * len(bag) // (2 * _NORM_SAMPLE)]]
        return len(bag) / len(sample) * sum(kernel(block, sample).sum() for block in blocks(bag, len(sample)))

    def compute() -> Array:
        squares = [squared_norm(bag) for bag in cache.bags.split(cache.scaled(scaler))]
        return np.sqrt(np.maximum(squares, 1e-12))

    return cache.bag_norms.get((scaler, kernel), compute)
