"""Fitting candidates on some bags and scoring them on others. Test labels never come here."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import SUPERVISED, Candidate
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.mil.bags import Bags, as_bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.folds import select_groups
from hda_mil.mil.gamma import GammaRule
from hda_mil.mil.nesting import fit_with_groups
from hda_mil.mil.targets import UnknownPositiveError, as_instance_labels, as_labels
from hda_mil.system.files import checksum, fingerprint

_DETAILS = ("n_iter", "termination", "alpha", "approximate")


class Training(NamedTuple):
    bags: Bags
    labels: Array
    groups: Array | None
    instance_labels: Array | None

    @classmethod
    def of(cls, data: BagData) -> "Training":
        """With 1 for a positive bag or instance and 0 for a negative one, whatever their labels were."""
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
        )


def fit_each(candidates: Sequence[Candidate], training: Training, *, details: bool = True) -> Iterator[tuple[int, Any]]:
    """Each candidate's position and fitted model, in an order in which neighbours share a kernel matrix.

    Without `details`, a model skips the work that only describes its fit.
    """

    def shared_work(position: int) -> list[str]:
        return [str(candidates[position].settings.get(name)) for name in ("kernel", "width", "degree", "C")]

    for position in sorted(range(len(candidates)), key=shared_work):
        model = candidates[position].estimator()
        if isinstance(model, GammaRule) and not details:
            model.set_params(report_alpha=False)
        extras: dict[str, Any] = {}
        if candidates[position].method.id == SUPERVISED:
            known = training.instance_labels
            extras["instance_labels"] = None if known is None else training.bags.split(known)
        fit_with_groups(model, _bags_for(model, training.bags), training.labels.copy(), training.groups, **extras)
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
