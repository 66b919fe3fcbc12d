"""The base classes of the learners. They check the input, so that a learner implements only its algorithm."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, BagsLike, as_bags
from hda_mil.mil.checks import check_choice
from hda_mil.mil.folds import Fold, folds_if_possible, select_groups
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.targets import as_groups, as_labels

_CALIBRATION_FOLDS = 3  # five calibrate no better


def _gives_probabilities(learner: "BagClassifier") -> bool:
    if not learner.probability:
        raise AttributeError("predict_proba needs a learner with probability=True.")
    return True


class BagClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier of bags. After `fit`, `positive_class_` is the label of the bags that hold the concept."""

    positive: Any = None
    probability: bool = False
    """A learner that sets this to True gets `predict_proba`."""

    # For scikit-learn's metadata routing, which takes any argument that is not called X or y for metadata.
    __metadata_request__fit: ClassVar = {"bags": UNUSED, "groups": True}
    __metadata_request__predict: ClassVar = {"bags": UNUSED}
    __metadata_request__predict_proba: ClassVar = {"bags": UNUSED}
    __metadata_request__decision_function: ClassVar = {"bags": UNUSED}

    def fit(self, bags: BagsLike | KernelCache, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from one label for each bag.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            Nested lists, DataFrames, sparse matrices and one 3-D array work too.
        y : array-like of shape (bags,)
            Two different labels, of any type.
        groups : array-like of shape (bags,), default=None
            A learner that validates internally keeps the bags of a group in the same fold.

        Returns
        -------
        self
        """
        cache, positive = self._begin_fit(bags, y)
        groups = as_groups(groups, cache.bags)
        self._fit(cache, positive, groups)
        if self.probability:
            self.calibration_ = self._calibrate(cache, positive, groups)
        return self

    def decision_function(self, bags: BagsLike | KernelCache) -> Array:
        """Return a score for each bag. It is above 0 for `classes_[1]`, as scikit-learn expects."""
        return self._score_bags(self._checked(bags)) * self._orientation

    def predict(self, bags: BagsLike | KernelCache) -> Array:
        """Return a label for each bag, one of the two that `fit` was given."""
        return self._labels(self._score_bags(self._checked(bags)))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, bags: BagsLike | KernelCache) -> Array:
        """Return the probability of each class, from a sigmoid that was fitted to the scores of held-out bags.

        It rises with `decision_function`, and holds for bags like the training bags, with their share of positives.
        `predict` keeps the learner's own threshold, so it can differ from the more probable class.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)

        Returns
        -------
        ndarray of shape (bags, 2)
            The columns are in the order of `classes_`.
        """
        cache = self._checked(bags)
        if not hasattr(self, "calibration_"):
            raise NotFittedError("This learner was fitted with probability=False. Fit it again for predict_proba.")
        log_odds = self._sigmoid().log_odds(self._score_bags(cache)) * self._orientation
        return expit(np.column_stack([-log_odds, log_odds]))

    @abstractmethod
    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        """Learn from `cache.bags`. `positive` is True for each bag that holds the concept."""

    @abstractmethod
    def _score_bags(self, cache: KernelCache) -> Array:
        """A score for each of `cache.bags`, above 0 for the concept."""

    def _calibrate(self, cache: KernelCache, positive: Array, groups: Array | None) -> Any:
        """The value of `calibration_`, after `_fit`. A learner whose scores are log-odds returns `Sigmoid(1, 0)`."""
        folds = folds_if_possible(positive, groups, _CALIBRATION_FOLDS, seed=0)
        if not folds:  # a class of one bag has nothing to hold out
            return Sigmoid.fit_rising(self._score_bags(cache), positive)
        scores = np.empty(len(positive))
        for fold in folds:
            _, held_out = fold
            scores[held_out] = self._held_out_scores(cache, positive, groups, fold)
        return Sigmoid.fit_rising(scores, positive)

    def _held_out_scores(self, cache: KernelCache, positive: Array, groups: Array | None, fold: Fold) -> Array:
        """The scores of a fold's held-out bags, from a fit to its other bags. A learner may have a quicker way."""
        train, held_out = fold
        learner = clone(self)
        learner.probability = False
        learner.fit(KernelCache(cache.bags.select(train)), self._labels(positive[train]), select_groups(groups, train))
        return learner._score_bags(KernelCache(cache.bags.select(held_out)))

    def _sigmoid(self) -> Sigmoid:
        """The sigmoid for the scores of `_score_bags`."""
        return self.calibration_

    @property
    def _orientation(self) -> int:
        """The factor, 1 or −1, between a score for the concept and a score for `classes_[1]`."""
        return 1 if self.positive_class_ == self.classes_[1] else -1

    def _named_positive(self) -> Any:
        """The label that the user has called positive, or None."""
        return self.positive

    def _begin_fit(self, bags: BagsLike | KernelCache, y: ArrayLike) -> tuple[KernelCache, Array]:
        """Check the training data, and record its classes and columns. Also return which bags are positive."""
        check_choice("probability", self.probability, (True, False))
        self.__dict__.pop("calibration_", None)  # that of an earlier fit
        cache = bags if isinstance(bags, KernelCache) else KernelCache(as_bags(bags))
        self._negative_and_positive, positive = as_labels(y, cache.bags, self._named_positive())
        self.classes_ = np.sort(self._negative_and_positive)
        self.positive_class_ = self._negative_and_positive[1]
        self._column_names = cache.bags.column_names
        self.n_features_in_ = cache.bags.X.shape[1]
        return cache, positive

    def _checked(self, bags: BagsLike | KernelCache) -> KernelCache:
        """Check bags that are to be scored against the training bags."""
        check_is_fitted(self)
        cache = bags if isinstance(bags, KernelCache) else KernelCache(as_bags(bags, self.n_features_in_))
        names = cache.bags.column_names
        if names and self._column_names and names != self._column_names:
            raise InputError("The bags have other columns than the training bags, or another order of them.")
        return cache

    def _labels(self, scores: Array) -> Array:
        return self._negative_and_positive[(scores > 0).astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class InstanceClassifier(BagClassifier):
    """A classifier of bags that also labels instances. By default a bag's score is its highest instance score."""

    def score_instances(self, bags: BagsLike | KernelCache) -> list[Array]:
        """Return an array of scores for each bag. A score is above 0 for a positive instance."""
        cache = self._checked(bags)
        return cache.bags.split(self._score_instances(cache))

    def predict_instances(self, bags: BagsLike | KernelCache) -> list[Array]:
        """Return an array of instance labels for each bag."""
        return [self._labels(scores) for scores in self.score_instances(bags)]

    def witnesses(self, bags: BagsLike | KernelCache) -> Array:
        """Return the index, within each bag, of the instance with the highest score."""
        return np.array([scores.argmax() for scores in self.score_instances(bags)])

    @abstractmethod
    def _score_instances(self, cache: KernelCache) -> Array:
        """A score for each row of `cache.bags.X`, above 0 for the concept."""

    def _score_bags(self, cache: KernelCache) -> Array:
        return cache.bags.max(self._score_instances(cache))
