"""Fitting candidates on some bags and scoring them on others. This module never sees test labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import Candidate, Method
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.mil.bags import Bags, as_bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.folds import select_groups
from hda_mil.mil.instances import ChangedBagsError, offers, predict_instances, score_instances
from hda_mil.mil.nesting import fit_with_groups, skip_calibration
from hda_mil.mil.svm.cache import KernelCache, sharing_order
from hda_mil.mil.targets import UnknownPositiveError, as_instance_labels, as_labels
from hda_mil.system.files import checksum, fingerprint
from hda_mil.system.progress import finish_step

_DETAILS = ("n_iter", "termination", "alpha", "approximate")


class Training(NamedTuple):
    """Checked training data. Labels are 1 for a positive bag or instance and 0 for a negative one."""

    bags: Bags
    labels: Array
    groups: Array | None
    instance_labels: Array | None
    true_labels: Array | None = None
    """Where `labels` have noise. Only a method that is given the instances' labels is given these."""

    def labels_for(self, method: Method) -> Array:
        return self.true_labels if method.needs_instance_labels and self.true_labels is not None else self.labels

    @classmethod
    def of(cls, data: BagData) -> "Training":
        bags = as_bags(data.bags)
        try:
            classes, positive = as_labels(data.labels, bags)
        except UnknownPositiveError:
            first, second = np.unique(data.labels).tolist()
            raise InputError(
                f"The bags' labels are {first!r} and {second!r}, and nothing says which bags hold the concept. Give "
                "the BagData 1 for those and 0 for the others, or read the file with load_bags(path, positive=…)."
            ) from None
        known = None
        if data.instance_labels is not None:
            known = as_instance_labels(np.concatenate(data.instance_labels), classes).astype(np.int64)
        return cls(bags, positive.astype(np.int64), data.groups, known)

    def checksum(self) -> str:
        arrays = self.bags.X, self.bags.sizes, self.labels, self.groups, self.instance_labels
        return fingerprint([None if array is None else checksum(array.tobytes()) for array in arrays])

    def select(self, indices: Array) -> "Training":
        return Training(
            self.bags.select(indices),
            self.labels[indices],
            select_groups(self.groups, indices),
            None if self.instance_labels is None else self.instance_labels[self.bags.rows_of(indices)],
            None if self.true_labels is None else self.true_labels[indices],
        )


def fit_each(
    candidates: Sequence[Candidate], training: Training, *, details: bool = True, cache: KernelCache | None = None
) -> Iterator[tuple[int, Any]]:
    """Yield each candidate's position and fitted model, in the order in which they share the most work.

    Without `details`, a model skips the work that only describes its fit. `cache` must be one of `training.bags`.
    """
    if cache is None:
        cache = KernelCache(training.bags)
    for position in sharing_order([candidate.settings for candidate in candidates]):
        method, model = candidates[position].method, candidates[position].estimator()
        skip_calibration(model)  # no result uses probabilities
        if method.without_details and not details:
            model.set_params(**method.without_details)
        extras: dict[str, Any] = {}
        if method.needs_instance_labels:
            known = training.instance_labels
            extras["instance_labels"] = None if known is None else training.bags.split(known)
        fit_with_groups(model, _input_for(model, cache), training.labels_for(method).copy(), training.groups, **extras)
        finish_step()
        yield position, model


def fit_and_test(
    candidates: Sequence[Candidate], training: Training, test_bags: Bags, *, details: bool = True
) -> dict[int, dict[str, Any]]:
    """Each candidate's `outcome` on the test bags, by its position. All candidates share their kernel matrices."""
    cache = KernelCache(training.bags)
    test_cache = KernelCache(test_bags, cache)
    models = fit_each(candidates, training, details=details, cache=cache)
    return {position: outcome(model, test_cache) for position, model in models}


def predict_bags(model: Any, cache: KernelCache) -> Array:
    """True for each of the cache's bags that the model calls positive."""
    return np.asarray(model.predict(_input_for(model, cache))) == 1


def score_bags(model: Any, cache: KernelCache) -> Array:
    """The model's score for each of the cache's bags, or NaN if it has none."""
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(_input_for(model, cache)), np.float64)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(_input_for(model, cache)), np.float64)[:, 1]
    return np.full(len(cache.bags), np.nan)


def outcome(model: Any, bags: Bags | KernelCache) -> dict[str, Any]:
    """A model's predictions and scores for some bags, and the details of its fit. Scores that it lacks are NaN.

    A model that scores instances but does not label them has `instance_score` and no `instance_predicted`.
    """
    cache = bags if isinstance(bags, KernelCache) else KernelCache(bags)
    result: dict[str, Any] = {"bag_predicted": predict_bags(model, cache), "bag_score": score_bags(model, cache)}

    with suppress(ChangedBagsError):  # such a pipeline has no results for the given instances
        if offers(model, "predict_instances"):
            result["instance_predicted"] = np.concatenate(predict_instances(model, _input_for(model, cache))) == 1
            result["instance_score"] = np.full(len(cache.bags.X), np.nan)
        if offers(model, "score_instances"):
            result["instance_score"] = np.concatenate(score_instances(model, _input_for(model, cache)))

    for name in _DETAILS:
        value = getattr(model, f"{name}_", None)
        if np.isscalar(value):
            result[name] = value
    return result


def _input_for(model: Any, cache: KernelCache) -> Any:
    """Our learners take the cache. Any other estimator gets a plain list of copies, which it is free to change."""
    return cache if isinstance(model, BagClassifier) else [bag.copy() for bag in cache.bags]
