"""mi-SVM and MI-SVM (Andrews, Tsochantaridis and Hofmann, 2003). They differ only in how they relabel instances."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.checks import check_choice, check_positive
from hda_mil.mil.folds import Fold
from hda_mil.mil.learners.kernel_learner import Approximate, ClassWeight, KernelLearner
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import KernelName
from hda_mil.mil.svm.machines import Machine, Solution, leave_out, signs

Start = Literal["kernel-mean", "feature-mean"]

_FLAT = 0.02  # scores that differ by less are within the solver's tolerance of equal


class _AlternatingSVM(KernelLearner, InstanceClassifier):
    """Fit an SVM, choose the targets that suit it best, and repeat."""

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
        max_iter: int = 100,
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
        self.max_iter = max_iter

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        check_positive("max_iter", self.max_iter, Integral)
        solution, self.termination_, self.n_iter_ = self._alternate(cache, positive, held_out=np.array([], int))
        self.objective_ = solution.objective
        self.training_witnesses_ = cache.bags.argmax(solution.scores) - cache.bags.starts
        self.svm_ = self._machine(cache).fitted_svm(solution)

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        """A fold alternates from the beginning, since the targets of the whole fit depend on the held-out labels."""
        _, held_out = fold
        solution, _, _ = self._alternate(cache, positive, held_out)
        return cache.bags.max(solution.scores)[held_out]

    def _alternate(self, cache: KernelCache, positive: Array, held_out: Array) -> tuple[Solution, str, int]:
        """The SVM for all bags but the held-out ones, why the fitting stopped, and the number of fits."""
        bags, machine, costs = cache.bags, self._machine(cache), self._costs(np.delete(positive, held_out))
        held_out_rows = bags.rows_of(held_out)

        def targets_for(solution: Solution) -> Array:
            return leave_out(self._relabel(bags, positive, solution.scores[: len(bags.X)]), held_out_rows)

        solution = self._first_solution(cache, positive, held_out)
        targets = targets_for(solution)
        tried: dict[bytes, Solution] = {}
        termination = None
        while termination is None:
            solution = machine.fit(targets, costs, start=solution)
            tried[targets.tobytes()] = solution
            previous, targets = targets, targets_for(solution)
            if np.array_equal(targets, previous):
                termination = "converged"
            elif targets.tobytes() in tried:
                termination = "cycle"
            elif len(tried) == self.max_iter:
                termination = "max_iter"
        if termination != "converged":
            solution = min(tried.values(), key=lambda each: each.objective)
        return solution, termination, len(tried)

    def _score_instances(self, cache: KernelCache) -> Array:
        return cache.scores(self.svm_)

    @abstractmethod
    def _first_solution(self, cache: KernelCache, positive: Array, held_out: Array) -> Solution:
        """The SVM that chooses the first targets. Its scores begin with those of the instances."""

    @abstractmethod
    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        """A target for each instance: −1, +1, or 0 to leave it out."""


class InstanceMarginSVM(_AlternatingSVM):
    """mi-SVM (Andrews et al., 2003): an SVM that also chooses the labels of the instances in positive bags.

    At first every instance has its bag's label. Then it alternates between fitting an SVM and relabelling the instances
    of positive bags with it. Every positive bag keeps at least one positive instance.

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
        A factor of C for each label. "balanced" gives the positive and the negative bags the same total weight. It does
        not apply to the first fit, in which instances carry their bag's label.
    approximate : bool or "auto", default="auto"
        Use 600 Nyström features in place of the kernel matrix. "auto" does so past 12,000 instances.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba`, which takes three more fits. It changes no other result.
    max_iter : int, default=100
        The largest number of fits after the first.

    Attributes
    ----------
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    approximate_ : bool
        Whether Nyström features were used.
    n_iter_ : int
        The number of fits after the first.
    termination_ : {"converged", "cycle", "max_iter"}
        Why the fitting stopped. Unless it converged, the SVM with the lowest objective is kept.
    objective_ : float
        The primal objective of the SVM that was kept.
    training_witnesses_ : ndarray of shape (bags,)
        The index, within each training bag, of the instance with the highest score.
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
    >>> from hda_mil.mil import InstanceMarginSVM, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = InstanceMarginSVM(C=10).fit(bags, labels)
    >>> new_bag = [[4.0, 1.0], [0.0, 0.0]]
    >>> model.predict_instances([new_bag])[0].tolist()
    [1, 0]
    >>> model.termination_
    'converged'
    """

    def _first_solution(self, cache: KernelCache, positive: Array, held_out: Array) -> Solution:
        return self._refit_to_bag_labels(cache, positive, held_out)

    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        targets = signs(bags.spread(positive) & (scores > 0))
        targets[bags.argmax(scores)[positive]] = 1  # every positive bag keeps at least one positive instance
        return targets


class BagMarginSVM(_AlternatingSVM):
    """MI-SVM (Andrews et al., 2003): an SVM on one witness from each positive bag, against all negative instances.

    A bag's witness is its instance with the highest score. Fitting the SVM and choosing the witnesses alternate.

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
    max_iter : int, default=100
        The largest number of fits after the first.
    start : {"kernel-mean", "feature-mean"}, default="kernel-mean"
        What represents a positive bag before it has a witness: its mean in kernel space, or the mean of its features,
        as in the paper. With an RBF kernel the latter lies far from every instance, which lowers accuracy at low rates.

    Attributes
    ----------
    svm_ : FittedSVM
        The support vectors, their coefficients and the intercept.
    approximate_ : bool
        Whether Nyström features were used.
    n_iter_ : int
        The number of fits after the first.
    termination_ : {"converged", "cycle", "max_iter"}
        Why the fitting stopped. Unless it converged, the SVM with the lowest objective is kept.
    objective_ : float
        The primal objective of the SVM that was kept.
    training_witnesses_ : ndarray of shape (bags,)
        The index, within each training bag, of the instance with the highest score.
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
    >>> from hda_mil.mil import BagMarginSVM, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = BagMarginSVM(C=10).fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    >>> model.witnesses(bags).shape
    (10,)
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
        probability: bool = True,
        max_iter: int = 100,
        start: Start = "kernel-mean",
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
            max_iter=max_iter,
        )
        self.start = start

    def _first_solution(self, cache: KernelCache, positive: Array, held_out: Array) -> Solution:
        check_choice("start", self.start, get_args(Start))
        bags, machine = cache.bags, self._machine(cache)
        key = machine.cache_key, self.start, positive.tobytes()
        with_means = cache.machine_with_means.get(key, lambda: self._with_means(machine, bags, positive))
        of_instances = leave_out(_negatives_only(bags, positive), bags.rows_of(held_out))
        of_means = leave_out(signs(positive), held_out)[positive]
        targets = np.append(of_instances, of_means)
        solution = with_means.fit(targets, self._costs(np.delete(positive, held_out)))

        # In two cases this SVM picks poor witnesses. If the means lie among the negatives, all scores are equal up to
        # rounding. With sparse features, it separates each mean by its own bag's rare words, and picks those.
        is_flat = np.ptp(solution.scores) < _FLAT
        follows_rare_words = machine.space.scaler.mostly_sparse and self.start == "kernel-mean"
        if is_flat or follows_rare_words:
            # With the same small total cost for each class, the SVM points from one class's centre to the other's.
            small_costs = _FLAT / np.sum(targets < 0), _FLAT / np.sum(targets > 0)
            solution = with_means.fit(targets, small_costs)
        return solution

    def _with_means(self, machine: Machine, bags: Bags, positive: Array) -> Machine:
        """The machine with one more point for each positive bag: its mean."""
        averaging = bags.summing(1 / bags.sizes)[np.flatnonzero(positive)]
        if self.start == "kernel-mean":
            return machine.with_sums(averaging)
        return machine.with_points(averaging @ machine.space.points)

    def _relabel(self, bags: Bags, positive: Array, scores: Array) -> Array:
        targets = _negatives_only(bags, positive)
        targets[bags.argmax(scores)[positive]] = 1
        return targets


def _negatives_only(bags: Bags, positive: Array) -> Array:
    """Targets of −1 for the instances of negative bags, and 0 (left out) for the others."""
    return bags.spread(np.minimum(signs(positive), 0))
