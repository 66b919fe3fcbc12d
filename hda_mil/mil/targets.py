"""The labels of bags and instances, checked in one place."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hda_mil.core.labels import positive_of
from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags


class UnknownPositiveError(InputError):
    """Nothing says which of two labels is the positive one."""


def as_labels(y: ArrayLike, bags: Bags, positive: Any = None) -> tuple[Array, Array]:
    """The negative and the positive class, and whether each bag is positive.

    `positive` names the positive class. It is needed unless the labels show which it is, as musk and non-musk do.
    """
    if isinstance(y, list | tuple) or getattr(y, "dtype", None) == np.dtype(object):
        for number, label in enumerate(y):  # type: ignore[arg-type]
            if np.size(label) != 1:
                raise InputError(f"Bag {number} has a label for each instance. Give one label for each bag.")
    labels = np.asarray(y)
    if labels.size != len(bags):
        cause = ": that is a label for each instance" if labels.size == len(bags.X) else ""
        raise InputError(f"There are {labels.size} labels for {len(bags)} bags{cause}. Give one label for each bag.")
    labels = labels.ravel()
    for number, label in enumerate(labels.tolist()):
        if label is None or label != label:
            raise InputError(f"Bag {number} has no label: it is {label}.")
    classes, index = np.unique(labels, return_inverse=True)
    if len(classes) == 1:
        raise InputError(f"All bags are of one class, {classes.tolist()[0]!r}. Give positive and negative bags.")
    if len(classes) > 2:
        raise InputError(
            f"The bags have {len(classes)} classes. For more than two, wrap the learner in "
            "sklearn.multiclass.OneVsRestClassifier."
        )
    if _position_of_positive(classes.tolist(), positive) == 0:
        return classes[::-1], index == 0
    return classes, index == 1


def _position_of_positive(classes: list[Any], positive: Any) -> int:
    first, second = classes
    if positive is None:
        position = positive_of(first, second)
        if position is None:
            raise UnknownPositiveError(
                f"The labels are {first!r} and {second!r}, and nothing says which bags hold the concept. "
                f"Give the learner positive={first!r} or positive={second!r}."
            )
        return position
    if positive not in classes:
        message = f"positive={positive!r} is not one of the labels, which are {first!r} and {second!r}."
        if classes == [0, 1]:
            message += (
                " `evaluate`, `crossval` and OneVsRestClassifier hand a learner 1 for the positive bags, whatever "
                "their label was: leave `positive` out there."
            )
        raise InputError(message)
    return classes.index(positive)


def as_groups(groups: ArrayLike | None, bags: Bags) -> Array | None:
    if groups is None:
        return None
    if np.shape(groups) != (len(bags),):
        raise InputError(f"groups has shape {np.shape(groups)}. Give one group for each of {len(bags)} bags.")
    return np.asarray(groups)


def as_instance_labels(labels: Array, negative_and_positive: Array) -> Array:
    """Whether each instance is positive. Its label is one of the bags' two, or else 1 against 0 or −1."""
    found = set(labels.tolist())
    if found <= set(negative_and_positive.tolist()):
        return labels == negative_and_positive[1]
    if found <= {-1, 0, 1}:
        return labels == 1
    raise InputError(
        f"instance_labels holds {sorted(found, key=str)[:5]}. Use the bags' labels, "
        f"{negative_and_positive.tolist()}, or 0 and 1."
    )
