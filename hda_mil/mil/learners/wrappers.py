"""Estimators around other estimators."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, BagsLike, stack_bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.folds import select_groups, stratified_folds
from hda_mil.mil.instances import offers, predict_instances, score_instances, witnesses
from hda_mil.mil.nesting import fit_with_groups, parts_of, skip_calibration
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.thresholds import best_threshold


class PerInstance(TransformerMixin, BaseEstimator):
    """Apply a scikit-learn transformer to every instance, so that it can be a step of a `Pipeline` on bags.

    Parameters
    ----------
    transformer : scikit-learn transformer
        It is cloned, and fitted to the instances of all bags together.

    Attributes
    ----------
    transformer_ : scikit-learn transformer
        The fitted clone.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from hda_mil.mil import PerInstance, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, features=10, positive_bags=5)
    >>> step = PerInstance(PCA(3)).fit(bags)
    >>> reduced = step.transform(bags)
    >>> len(reduced), reduced[0].shape[1]
    (10, 3)
    """

    __metadata_request__fit: ClassVar = {"bags": UNUSED}
    __metadata_request__transform: ClassVar = {"bags": UNUSED}

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, bags: BagsLike, y: Any = None) -> Self:
        """Fit the transformer to all instances. If `y` is given, each instance has its bag's label."""
        stacked = stack_bags(bags)
        self.n_features_in_ = stacked.X.shape[1]
        self.transformer_ = clone(self.transformer).fit(stacked.X, None if y is None else stacked.spread(np.asarray(y)))
        return self

    def transform(self, bags: BagsLike) -> list[Array]:
        """Return the bags with their instances transformed."""
        check_is_fitted(self)
        stacked = stack_bags(bags, self.n_features_in_)
        return stacked.split(self.transformer_.transform(stacked.X))


def _learners_in(estimator: Any) -> list[BagClassifier]:
    return [part for part in parts_of(estimator) if isinstance(part, BagClassifier)]


def _inner_has(method: str) -> Any:
    return available_if(lambda self: offers(getattr(self, "estimator_", self.estimator), method))


class TunedThreshold(BagClassifier):
    """Move a learner's threshold for bags to where balanced accuracy is best on held-out folds.

    mi-SVM gains most. One false positive instance makes the whole bag positive, so at a threshold of 0 it calls too
    many bags positive. The labels of instances do not change.

    Parameters
    ----------
    estimator : estimator
        A learner with `decision_function`, or a pipeline or search that contains one.
    folds : int, default=5
        The number of folds. Fewer are used if a class has fewer bags or groups.
    positive : label, default=None
        The label of the bags that hold the concept. It may be given here or to the learner.
    probability : bool, default=True
        Whether to calibrate `predict_proba` on the same folds. It changes no other result.
    random_state : int, default=0
        The seed of the folds.

    Attributes
    ----------
    threshold_ : float
        The learner's score for the concept above which a bag is positive.
    estimator_ : estimator
        The learner, fitted to all training bags.
    held_out_scores_ : ndarray of shape (bags,)
        Each training bag's score for the concept, from the fold that held it out.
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
    >>> from hda_mil.mil import InstanceMarginSVM, TunedThreshold, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = TunedThreshold(InstanceMarginSVM(), folds=3).fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def __init__(
        self, estimator: Any, *, folds: int = 5, positive: Any = None, probability: bool = True, random_state: int = 0
    ) -> None:
        self.estimator = estimator
        self.folds = folds
        self.positive = positive
        self.probability = probability
        self.random_state = random_state

    @_inner_has("predict_instances")  # type: ignore[untyped-decorator]
    def predict_instances(self, bags: BagsLike) -> list[Array]:
        return self._ask(predict_instances, bags)

    @_inner_has("score_instances")  # type: ignore[untyped-decorator]
    def score_instances(self, bags: BagsLike) -> list[Array]:
        return self._ask(score_instances, bags)

    @_inner_has("score_instances")  # type: ignore[untyped-decorator]
    def witnesses(self, bags: BagsLike) -> Array:
        return self._ask(witnesses, bags)

    def _ask(self, question: Callable[[Any, BagsLike], Any], bags: BagsLike | KernelCache) -> Any:
        checked = self._checked(bags).bags
        return question(self.estimator_, list(checked))

    def _named_positive(self) -> Any:
        named = {learner.positive for learner in _learners_in(self)} - {None}
        if len(named) > 1:
            raise InputError(f"TunedThreshold and its learner disagree: positive is {sorted(named, key=str)}.")
        return named.pop() if named else None

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        bags = cache.bags

        def fitted(indices: Array) -> Any:
            estimator = clone(self.estimator)
            skip_calibration(estimator)
            for learner in _learners_in(estimator):
                learner.positive = self._named_positive()
            labels = self._labels(positive[indices])
            return fit_with_groups(estimator, list(bags.select(indices)), labels, select_groups(groups, indices))

        scores = np.empty(len(bags))
        for train, held_out in stratified_folds(positive, groups, self.folds, self.random_state):
            scores[held_out] = fitted(train).decision_function(list(bags.select(held_out))) * self._orientation
        self.held_out_scores_ = scores
        self.threshold_ = best_threshold(scores, positive)
        self.estimator_ = fitted(np.arange(len(bags)))

    def _calibrate(self, cache: KernelCache, positive: Array, groups: Array | None) -> Sigmoid:
        return Sigmoid.fit_rising(self.held_out_scores_ - self.threshold_, positive)

    def _score_bags(self, cache: KernelCache) -> Array:
        return self.estimator_.decision_function(list(cache.bags)) * self._orientation - self.threshold_
