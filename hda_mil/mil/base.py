"""What every learner has in common: it is checked here, and writes only its own algorithm."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike, as_bags
from hda_mil.mil.targets import as_labels


class BagClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier of bags. After `fit`, `positive_class_` is the label of the bags that hold the concept."""

    positive: Any = None

    # For scikit-learn's metadata routing, which takes any argument that is not called X or y for metadata.
    __metadata_request__fit: ClassVar = {"bags": UNUSED, "groups": True}
    __metadata_request__predict: ClassVar = {"bags": UNUSED}
    __metadata_request__decision_function: ClassVar = {"bags": UNUSED}

    def fit(self, bags: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from one label a bag. A learner that validates internally keeps each of `groups` together."""
        checked, positive = self._begin_fit(bags, y)
        if groups is not None and np.shape(groups) != (len(checked),):
            raise InputError(f"groups has shape {np.shape(groups)}. Give one group for each of {len(checked)} bags.")
        self._fit(checked, positive, None if groups is None else np.asarray(groups))
        return self

    def decision_function(self, bags: BagsLike) -> Array:
        """One score a bag, above 0 for `classes_[1]`, as scikit-learn expects."""
        return self._score_bags(self._checked(bags)) * self._orientation

    def predict(self, bags: BagsLike) -> Array:
        return self._labels(self._score_bags(self._checked(bags)))

    @abstractmethod
    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None: ...

    @abstractmethod
    def _score_bags(self, bags: Bags) -> Array: ...

    @property
    def _orientation(self) -> int:
        """Turns a score for the concept into one for `classes_[1]`, and back."""
        return 1 if self.positive_class_ == self.classes_[1] else -1

    def _named_positive(self) -> Any:
        """The label that the user has called positive, or None."""
        return self.positive

    def _begin_fit(self, bags: BagsLike, y: ArrayLike) -> tuple[Bags, Array]:
        checked = as_bags(bags)
        self._negative_and_positive, positive = as_labels(y, checked, self._named_positive())
        self.classes_, self.positive_class_ = np.sort(self._negative_and_positive), self._negative_and_positive[1]
        self._column_names = checked.names
        self.n_features_in_ = checked.X.shape[1]
        return checked, positive

    def _checked(self, bags: BagsLike) -> Bags:
        check_is_fitted(self)
        checked = as_bags(bags, self.n_features_in_)
        if checked.names and self._column_names and checked.names != self._column_names:
            raise InputError("The bags have other columns than the training bags, or another order of them.")
        return checked

    def _labels(self, scores: Array) -> Array:
        return self._negative_and_positive[(scores > 0).astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class InstanceClassifier(BagClassifier):
    """A classifier of bags that labels their instances too. Unless it says otherwise, a bag scores as its best."""

    def score_instances(self, bags: BagsLike) -> list[Array]:
        """One array a bag, above 0 for a positive instance."""
        checked = self._checked(bags)
        return checked.split(self._score_instances(checked))

    def predict_instances(self, bags: BagsLike) -> list[Array]:
        return [self._labels(scores) for scores in self.score_instances(bags)]

    def witnesses(self, bags: BagsLike) -> Array:
        """The index, within each bag, of its most positive instance."""
        return np.array([scores.argmax() for scores in self.score_instances(bags)])

    @abstractmethod
    def _score_instances(self, bags: Bags) -> Array: ...

    def _score_bags(self, bags: Bags) -> Array:
        return bags.max(self._score_instances(bags))
