"""What every bag file is read into and written from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.labels import meaning, plain_positive
from hda_mil.errors import InputError

Array = NDArray[Any]
BagRule = Callable[[Array], Any]
"""From the labels of a bag's instances, 0 and 1, to whether the bag is positive."""

_MISSING = {"", "?", "nan", "na", "n/a", "#n/a"}


class NamedBags(list[Array]):
    """A list of bags that knows its columns' names, so that a model can match them even without the `BagData`."""

    def __init__(self, bags: Iterable[Array] = (), feature_names: Iterable[str] = ()) -> None:
        super().__init__(bags)
        self.feature_names = tuple(feature_names)

    def __getitem__(self, index: Any) -> Any:
        chosen = super().__getitem__(index)
        return NamedBags(chosen, self.feature_names) if isinstance(index, slice) else chosen


@dataclass(frozen=True)
class BagData:
    """Bags and their labels, as `load_bags` returns them. Bags are in the order of their first rows in the file.

    Attributes
    ----------
    bags : list of ndarray of shape (n_instances, n_features)
        One matrix for each bag. Bags may differ in their number of instances.
    labels : ndarray of shape (n_bags,)
        1 for a positive bag and 0 for a negative one.
    bag_ids : ndarray of shape (n_bags,)
        Each bag's name or number.
    instance_labels : list of ndarray of shape (n_instances,), or None
        0 or 1 for each instance of each bag, if they are known.
    groups : ndarray of shape (n_bags,), or None
        Bags with the same value, such as one patient's, stay in one fold.
    left_out : tuple of str
        The file's columns that were not used.
    classes : tuple, or None
        The negative and the positive label as the file has them, if it has both.
    feature_names : tuple of str, or None
        The names of the bags' columns, if the file has any.

    Examples
    --------
    >>> bags = [np.zeros((2, 4)), np.ones((3, 4))]
    >>> data = BagData(bags, labels=np.array([0, 1]), bag_ids=np.array(["a", "b"]))
    >>> print(data.summary())
    2 bags (1 positive, 1 negative), 5 instances, 4 features, no groups.
    """

    bags: list[Array]
    labels: Array
    bag_ids: Array
    instance_labels: list[Array] | None = None
    groups: Array | None = None
    left_out: tuple[str, ...] = ()
    classes: tuple[Any, Any] | None = None

    def __repr__(self) -> str:
        return f"<BagData: {self._counts()}>"

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self.bags.feature_names if isinstance(self.bags, NamedBags) else None

    def summary(self) -> str:
        """What was found, in a line or two."""
        lines = [f"{self._counts()}."]
        if self.left_out:
            lines.append(f"Columns left out: {', '.join(self.left_out)}.")
        return "\n".join(lines)

    def _counts(self) -> str:
        if len(self.bags) == 0:
            return "no bags"
        found = [
            f"{_count(len(self.bags), 'bag')} ({_classes(np.asarray(self.labels))})",
            _count(sum(np.shape(bag)[0] for bag in self.bags), "instance"),
            _count(np.shape(self.bags[0])[-1], "feature"),
            "no groups" if self.groups is None else _count(len(np.unique(self.groups)), "group"),
        ]
        return ", ".join(found)

    @classmethod
    def from_columns(
        cls, place: object, columns: Mapping[str, Array], positive: str | None, rule: BagRule = np.any
    ) -> Self:
        """From named columns, as a features file has them. Without `bag_label`, `rule` labels the bags."""
        X, bag_id, group = columns["X"], columns["bag_id"], columns.get("group")
        if "bag_label" not in columns:
            of_instances = binary_labels(place, columns["instance_label"], positive)
            unlabelled = cls.from_rows(place, X, bag_id, np.zeros_like(of_instances), of_instances, group)
            return unlabelled._labelled_by(rule)
        labels = binary_labels(place, columns["bag_label"], positive)
        known = None
        if "instance_label" in columns:
            known = binary_labels(place, columns["instance_label"], positive, of_instances=True)
        data = cls.from_rows(place, X, bag_id, labels, known, group)
        return replace(data, classes=class_names(columns["bag_label"], labels))

    def _labelled_by(self, rule: BagRule) -> Self:
        """Label each bag from its instances. If they all just repeat their bag's label, their labels are dropped."""
        of_instances = self.instance_labels or []
        labels = np.array(list(map(rule, of_instances)), np.int64)
        only_repeat = all((each == label).all() for each, label in zip(of_instances, labels, strict=True))
        return replace(self, labels=labels, instance_labels=None if only_repeat else of_instances)

    @classmethod
    def from_rows(
        cls,
        place: object,
        X: Array,
        bag_id: Array,
        bag_label: Array,
        instance_label: Array | None = None,
        group: Array | None = None,
    ) -> Self:
        """From columns with one entry an instance. A bag's rows need not be adjacent."""
        check_rows(place, X, (bag_id, bag_label, instance_label, group))
        _, firsts, bag_of_row = np.unique(bag_id, return_index=True, return_inverse=True)
        first_row = firsts[bag_of_row]  # for each row, the first row of its bag
        differs = bag_label != bag_label[first_row]
        if differs.any():
            raise InputError(
                f"{place}: bag {bag_id[differs][0]} has rows with different labels. The label must be the bag's, "
                "not the instance's, and two bags must not share a name."
            )
        if group is not None:
            _check_groups(place, bag_id, group, first_row)
        order: Array | slice = slice(None)  # rows that are already in order are not copied
        if (np.diff(first_row) < 0).any():
            order = np.argsort(first_row, kind="stable")
        firsts.sort()
        cuts = np.searchsorted(first_row[order], firsts[1:])
        return cls(
            bags=np.split(X[order], cuts),
            labels=bag_label[firsts].astype(np.int64),
            bag_ids=bag_id[firsts],
            instance_labels=None if instance_label is None else np.split(instance_label[order].astype(np.int64), cuts),
            groups=None if group is None else group[firsts],
        )


def check_rows(place: object, X: Array, columns: Iterable[Array | None]) -> None:
    """X must be a matrix of numbers, and each column that is given must have an entry for each of its rows."""
    is_matrix = X.ndim == 2 and X.dtype.kind in "fiub" and X.size > 0
    if not is_matrix or any(column is not None and column.shape != X.shape[:1] for column in columns):
        raise InputError(f"{place}: needs a matrix of features, and a bag and a label for each of its rows.")


def _check_groups(place: object, bag_id: Array, group: Array, first_row: Array) -> None:
    names, firsts = np.unique(group, return_index=True)
    for name, row in zip(names, firsts, strict=True):
        if str(name).strip().lower() in _MISSING:
            raise InputError(f"{place}: bag {bag_id[row]} has no group. Give it one, of its own if need be.")
    differs = group != group[first_row]
    if differs.any():
        raise InputError(
            f"{place}: bag {bag_id[differs][0]} has rows in different groups, {group[first_row][differs][0]} and "
            f"{group[differs][0]}. Give each bag a name of its own. If the column holds no groups, pass it to "
            "--ignore, or to --keep if it is a feature."
        )


def _classes(labels: Array) -> str:
    """How many bags each class has. Labels other than 1 against 0 or −1 are shown as they are."""
    counts = Counter(labels.ravel().tolist())
    if counts.keys() <= {-1, 0, 1}:
        return f"{counts[1]:,} positive, {counts[0] + counts[-1]:,} negative"
    return ", ".join(f"{count:,} labelled {label!r}" for label, count in counts.most_common(3))


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def bag_names(cells: Sequence[str]) -> Array:
    """The names as integers if all are plain whole numbers, and otherwise as text, so that `02` and `2` differ."""
    if all(re.fullmatch(r"(0|[1-9]\d{0,17})", cell, re.ASCII) for cell in set(cells)):
        return np.array(list(map(int, cells)))
    if all(re.fullmatch(r"\d{1,9}\.\d+(e\+0\d)?", cell, re.ASCII) and float(cell).is_integer() for cell in set(cells)):
        return np.array(cells, float).astype(np.int64)  # such as `3.0`, from a matrix of floats
    return np.array(cells)


def class_names(cells: Sequence[str] | Array, labels: Array) -> tuple[Any, Any] | None:
    """How the cells first spell the labels 0 and 1. Whole numbers become integers."""
    if labels.all() or not labels.any():
        return None
    negative, positive = (str(cells[int(row)]).strip() for row in (labels.argmin(), labels.argmax()))
    if all(re.fullmatch(r"[+-]?\d{1,9}(\.0*)?", name, re.ASCII) for name in (negative, positive)):
        return int(float(negative)), int(float(positive))
    return negative, positive


def binary_labels(
    place: object, cells: Sequence[str] | Array, positive: str | None, *, of_instances: bool = False
) -> Array:
    """The labels as 0 and 1. `positive` names the positive one; without it, the labels' own words must say which."""
    spellings, index = np.unique(cells, return_inverse=True)
    meanings = list(map(meaning, spellings))
    known = set(meanings)
    shown = ", ".join(repr(str(spelling)) for spelling in spellings[:5])
    if known & _MISSING:
        raise InputError(f"{place}: some labels are missing. Every bag needs one.")
    if len(known) > 2:
        raise InputError(f"{place}: has {len(known)} different labels, such as {shown}. Bags need exactly two.")
    if positive is not None and meaning(positive) in known:
        chosen: str | None = meaning(positive)
    elif positive is not None and not of_instances:  # instances may have 0 and 1 where bags have words
        raise InputError(f"{place}: has no label {positive!r}; its labels are {shown}.")
    else:
        chosen = plain_positive(known)
    if chosen is None:
        raise InputError(f"{place}: nothing says which of {shown} is positive. Name it with --positive (positive=).")
    return np.array([each == chosen for each in meanings], np.int64)[index]
