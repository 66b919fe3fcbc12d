"""The supervised reference, which is told the instances' labels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, BagsLike
from hda_mil.mil.folds import folds_if_possible
from hda_mil.mil.learners.baselines import SingleInstanceSVM
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.machines import Solution, leave_out, signs
from hda_mil.mil.targets import as_groups, as_instance_labels
from hda_mil.mil.thresholds import best_threshold

_FOLDS = 3
_MOST_WITNESSES = 10  # the threshold suits bags with one positive instance up to this many


class SupervisedSVM(SingleInstanceSVM):
    """An SVM that is given the instances' labels. It is a reference, and not a multiple-instance learner.

    An instance is positive above a score of 0. One false positive instance would then make a whole bag positive, so
    bags have a threshold of their own. It is set on three held-out folds, for bags of any rate.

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
        Whether to calibrate `predict_proba` on the threshold's folds. It changes no other result.

    Attributes
    ----------
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    threshold_ : float
        A bag is positive if its highest instance score is above this.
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
        machine = self._machine(cache)
        on_all = machine.fit(targets, self._costs(positive))
        self.svm_ = machine.fitted_svm(on_all)

        bags = cache.bags
        instance_scores = self._held_out_instance_scores(cache, positive, as_groups(groups, bags), targets, on_all)
        bag_scores = bags.max(instance_scores)
        # The positive training bags may all have one rate, so the threshold is set on their positive instances.
        scores = np.append(bag_scores[~positive], instance_scores[targets > 0])
        is_witness = np.arange(len(scores)) >= np.sum(~positive)
        self.threshold_ = best_threshold(scores, is_witness, min(_MOST_WITNESSES, bags.sizes.max()))
        if self.probability:
            self.calibration_ = Sigmoid.fit_rising(bag_scores - self.threshold_, positive)
        return self

    def _held_out_instance_scores(
        self, cache: KernelCache, positive: Array, groups: Array | None, targets: Array, on_all: Solution
    ) -> Array:
        """Each instance's score from an SVM that has not seen its bag, wherever that leaves both classes to fit."""
        scores = on_all.scores.copy()
        for train, held_out in folds_if_possible(positive, groups, _FOLDS, seed=0):
            rows = cache.bags.rows_of(held_out)
            remaining = leave_out(targets, rows)
            if remaining.min() < 0 < remaining.max():
                solution = self._machine(cache).fit(remaining, self._costs(positive[train]), start=on_all)
                scores[rows] = solution.scores[rows]
        return scores

    def _score_bags(self, cache: KernelCache) -> Array:
        return super()._score_bags(cache) - self.threshold_
