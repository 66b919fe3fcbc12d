"""Fitting candidates on some bags and scoring them on others. Test labels never come here."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from hda_mil.evaluation.methods import SUPERVISED, Candidate
from hda_mil.files import checksum, fingerprint
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.mil.bags import Bags, as_bags, as_labels
from hda_mil.mil.base import BagClassifier

_DETAILS = ("n_iter", "termination", "alpha", "approximate")


class Training(NamedTuple):
    bags: Bags
    labels: Array
    groups: Array | None
    instance_labels: Array | None

    @classmethod
    def of(cls, data: BagData) -> "Training":
        known = None if data.instance_labels is None else np.concatenate(data.instance_labels)
        bags = as_bags(data.bags)
        return cls(bags, as_labels(data.labels, bags)[1].astype(np.int64), data.groups, known)

    def checksum(self) -> str:
        arrays = self.bags.X, self.bags.sizes, self.labels, self.groups, self.instance_labels
        return fingerprint([None if array is None else checksum(array.tobytes()) for array in arrays])

    def select(self, indices: Array) -> "Training":
        return Training(
            self.bags.select(indices),
            self.labels[indices],
            None if self.groups is None else self.groups[indices],
            None if self.instance_labels is None else self.instance_labels[self.bags.rows_of(indices)],
        )


def fit_each(candidates: Sequence[Candidate], training: Training) -> Iterator[tuple[int, Any]]:
    """Each candidate's position and fitted model, in an order in which neighbours share a kernel matrix."""

    def shared_work(position: int) -> list[str]:
        return [str(candidates[position].settings.get(name)) for name in ("kernel", "width", "degree", "C")]

    for position in sorted(range(len(candidates)), key=shared_work):
        model = candidates[position].estimator()
        extras: dict[str, Any] = {}
        if has_fit_parameter(model, "groups") and training.groups is not None:
            extras["groups"] = training.groups
        if candidates[position].method.id == SUPERVISED:
            known = training.instance_labels
            extras["instance_labels"] = None if known is None else training.bags.split(known)
        model.fit(_bags_for(model, training.bags), training.labels.copy(), **extras)
        yield position, model


def predict_bags(model: Any, bags: Bags) -> Array:
    return np.asarray(model.predict(_bags_for(model, bags))) == 1


def outcome(model: Any, bags: Bags) -> dict[str, Any]:
    """All that a model says of some bags and of its own fit. Scores that it does not give are NaN."""
    given = _bags_for(model, bags)
    said: dict[str, Any] = {"bag_predicted": predict_bags(model, bags), "bag_score": np.full(len(bags), np.nan)}
    if hasattr(model, "decision_function"):
        said["bag_score"] = np.asarray(model.decision_function(given), np.float64)
    elif hasattr(model, "predict_proba"):
        said["bag_score"] = np.asarray(model.predict_proba(given), np.float64)[:, 1]
    if hasattr(model, "predict_instances"):
        said["instance_predicted"] = np.concatenate(model.predict_instances(given)) == 1
        scored = hasattr(model, "score_instances")
        said["instance_score"] = (
            np.concatenate(model.score_instances(given)) if scored else np.full(len(bags.X), np.nan)
        )
    details = {name: getattr(model, f"{name}_", None) for name in _DETAILS}
    return said | {name: value for name, value in details.items() if np.isscalar(value)}


def _bags_for(model: Any, bags: Bags) -> Bags | list[Array]:
    """Our learners share one object. Any other gets a plain list, which it may change."""
    return bags if isinstance(model, BagClassifier) else [bag.copy() for bag in bags]
