"""The plain SVMs that a rate study compares with."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, BagsLike
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.folds import folds_if_possible
from hda_mil.mil.learners.kernel_learner import KernelLearner
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import Kernel, blocks
from hda_mil.mil.svm.machines import signs
from hda_mil.mil.targets import as_groups, as_instance_labels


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
        Whether to calibrate `predict_proba`, which takes five more fits. It changes no other result.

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

    def _score_instances(self, cache: KernelCache) -> Array:
        return cache.scores(self.svm_)


class SupervisedSVM(SingleInstanceSVM):
    """An SVM that is given the instances' labels. It is a reference, and not a multiple-instance learner.

    Other learners can beat its bag accuracy, since one false positive instance makes the whole bag positive.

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
        Whether to calibrate `predict_proba`, which takes five more fits. It changes no other result.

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
    >>> from hda_mil.mil import SupervisedSVM
    >>> bags = [[[0.0], [5.0]], [[0.1], [0.2]]]
    >>> model = SupervisedSVM(C=10).fit(bags, [1, 0], instance_labels=[[0, 1], [0, 0]])
    >>> model.predict_instances([[[4.9], [0.1]]])[0].tolist()
    [1, 0]
    """

    def fit(
        self,
        bags: BagsLike | KernelCache,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        instance_labels: BagsLike | None = None,
    ) -> Self:
        """Learn from the labels of the instances.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
        y : array-like of shape (bags,)
        groups : array-like of shape (bags,), default=None
            The bags of a group stay in the same fold.
        instance_labels : list of arrays of shape (instances,)
            Required. They hold the same two labels as `y`, or 0 and 1.

        Returns
        -------
        self
        """
        cache, positive = self._begin_fit(bags, y)
        given = [] if instance_labels is None else [np.ravel(labels) for labels in instance_labels]
        if list(map(len, given)) != cache.bags.sizes.tolist():
            raise InputError("The supervised reference needs instance_labels, with a label for every instance.")
        targets = signs(as_instance_labels(np.concatenate(given), self._negative_and_positive))
        if np.ptp(targets) == 0:
            raise InputError("The supervised reference needs both positive and negative instance_labels.")
        machine = self._machine(cache)
        costs = self._costs(positive)
        on_all = machine.fit(targets, costs)
        self.svm_ = machine.fitted_svm(on_all)
        if self.probability:
            scores = cache.bags.max(on_all.scores)
            for _, held_out in folds_if_possible(positive, as_groups(groups, cache.bags), 3, seed=0):
                of_fold = targets.copy()
                of_fold[cache.bags.rows_of(held_out)] = 0
                if of_fold.min() < 0 < of_fold.max():
                    scores[held_out] = cache.bags.max(machine.fit(of_fold, costs, start=on_all).scores)[held_out]
            self.calibration_ = Sigmoid.fit_rising(scores, positive)
        return self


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
        Whether to calibrate `predict_proba`, which takes five more fits. It changes no other result.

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
        machine = self._machine(cache)
        weights = cache.bags.summing(1 / _bag_norms(cache, machine.space.scaler, machine.kernel))
        self.svm_ = machine.fit_sums(weights, signs(positive), self._costs(positive))

    def _score_bags(self, cache: KernelCache) -> Array:
        svm = self.svm_
        sums = cache.bags.sum(cache.scores(svm) - svm.intercept)
        return sums / _bag_norms(cache, svm.scaler, svm.kernel) + svm.intercept


def _bag_norms(cache: KernelCache, scaler: Scaler, kernel: Kernel) -> Array:
    """The length of each bag's sum of instances in kernel space."""

    def squared_norm(bag: Array) -> float:
        return sum(kernel(block, bag).sum() for block in blocks(bag, len(bag)))

    def compute() -> Array:
        squares = [squared_norm(bag) for bag in cache.bags.split(cache.scaled(scaler))]
        return np.sqrt(np.maximum(squares, 1e-12))

    return cache.bag_norms.get((scaler, kernel), compute)
