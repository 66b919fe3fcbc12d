"""What every bag file is read into and written from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError

Array = NDArray[Any]


@dataclass(frozen=True)
class BagData:
    """Bags in the order of their first rows, with one entry a bag in each field."""

    bags: list[Array]
    """Instances × features."""
    labels: Array
    """0 or 1."""
    bag_ids: Array
    instance_labels: list[Array] | None = None
    groups: Array | None = None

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
        columns = (bag_id, bag_label, instance_label, group)
        if X.ndim != 2 or not X.size or any(c is not None and c.shape != X.shape[:1] for c in columns):
            raise InputError(f"{place}: needs a matrix of features, and a bag and a label for each of its rows.")
        _, firsts, index = np.unique(bag_id, return_index=True, return_inverse=True)
        first_row = firsts[index]
        if (differs := bag_label != bag_label[first_row]).any():
            raise InputError(
                f"{place}: bag {bag_id[differs][0]} has rows with different labels. The label must be the bag's, "
                "not the instance's, and two bags must not share a name."
            )
        order: Array | slice = slice(None) if (np.diff(first_row) >= 0).all() else np.argsort(first_row, kind="stable")
        firsts.sort()
        cuts = np.searchsorted(first_row[order], firsts[1:])
        return cls(
            np.split(X[order], cuts),
            bag_label[firsts].astype(np.int64),
            bag_id[firsts],
            None if instance_label is None else np.split(instance_label[order].astype(np.int64), cuts),
            None if group is None else group[firsts],
        )
