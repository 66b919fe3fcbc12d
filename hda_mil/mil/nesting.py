"""Reaching the learners inside pipelines, searches and other wrappers."""

import inspect
from typing import Any

import sklearn
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from hda_mil.mil.bags import Array
from hda_mil.mil.base import BagClassifier

_SEARCHES = GridSearchCV, RandomizedSearchCV
_SCORINGS_WITHOUT_PROBABILITIES = (
    *(None, "accuracy", "balanced_accuracy", "f1", "precision", "recall", "matthews_corrcoef"),
    *("roc_auc", "average_precision"),
)


def parts_of(estimator: Any) -> list[Any]:
    """The estimator and its parameters at every depth, among which are the estimators and splitters within it."""
    parameters = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return [estimator, *(value for value in parameters.values() if not isinstance(value, type))]


def inner_learner(estimator: Any) -> Any:
    """A pipeline's last step or a search's estimator, which is its best once fitted. None for anything else."""
    if isinstance(estimator, Pipeline):
        return estimator[-1]
    if hasattr(estimator, "best_estimator_"):
        return estimator.best_estimator_
    return estimator.estimator if isinstance(estimator, _SEARCHES) else None


def skip_calibration(estimator: Any) -> None:
    """Turn off the probabilities of a learner, also at the end of a pipeline or in a search. Pass a clone.

    A learner in any other wrapper keeps them, since the wrapper may need them, as a soft vote does.
    """
    if isinstance(estimator, BagClassifier):
        estimator.probability = False
    elif isinstance(estimator, Pipeline):
        skip_calibration(estimator[-1])
    elif isinstance(estimator, _SEARCHES) and estimator.scoring in _SCORINGS_WITHOUT_PROBABILITIES:
        skip_calibration(estimator.estimator)


def fit_with_groups(estimator: Any, X: Any, y: Array, groups: Array | None, **extras: Any) -> Any:
    """Fit the estimator and return it. Every learner and splitter within it that takes `groups` gets them.

    This may change the metadata requests of the estimator's parts, so pass a clone.
    """
    if groups is not None and _fit_takes_groups(estimator):
        estimator.fit(X, y, groups=groups, **extras)
    elif groups is not None and any(_fit_takes_groups(part) or _splits_by_groups(part) for part in parts_of(estimator)):
        # Without routing a search keeps the groups for its splitter, and a pipeline refuses them.
        with sklearn.config_context(enable_metadata_routing=True):
            _request_groups(estimator)
            routed = {"groups": groups} if _passes_groups_on(estimator) else {}
            estimator.fit(X, y, **routed, **extras)
    else:
        estimator.fit(X, y, **extras)
    return estimator


def _fit_takes_groups(part: Any) -> bool:
    return hasattr(part, "fit") and has_fit_parameter(part, "groups")


def _splits_by_groups(part: Any) -> bool:
    return hasattr(part, "get_n_splits") and bool(get_routing_for_object(part).consumes("split", ["groups"]))


def _request_groups(estimator: Any) -> None:
    """Request `groups` for each part that takes them, unless the user has set that request."""
    for part in filter(_fit_takes_groups, parts_of(estimator)):
        request = get_routing_for_object(part)
        if hasattr(part, "set_fit_request") and hasattr(request, "fit") and request.fit.requests.get("groups") is None:
            part.set_fit_request(groups=True)


def _passes_groups_on(wrapper: Any) -> bool:
    routing = get_routing_for_object(wrapper)
    if isinstance(routing, MetadataRouter):
        return bool(routing.consumes("fit", ["groups"]))
    parameters = inspect.signature(wrapper.fit).parameters.values()
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)  # a user's fit(X, y, **params)
