"""Bags from a matrix of features and named arrays beside it, as binary and sparse formats hold them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData, BagRule, check_rows
from hda_mil.formats.bags.columns import Choices, Columns
from hda_mil.formats.bags.id_columns import is_id_heading, joins_bags

_ROLES = ("bag_id", "bag_label", "instance_label")


def bags_from_arrays(path: Path, arrays: Mapping[str, Array], choices: Choices, rule: BagRule = np.any) -> BagData:
    """`arrays` has `X`, `bag_id`, and `bag_label` or `instance_label`, with one entry an instance.

    The user gives X's columns by number, and any other array with one entry an instance by name. Those arrays may
    be the groups, but are never features.
    """
    X = arrays["X"]
    check_rows(path, X, [arrays.get(name) for name in (*_ROLES, "group")])
    width = X.shape[1]
    names = [name for name, array in arrays.items() if name != "X" and array.shape == (len(X),)]
    columns = Columns.of(path, [""] * width + names, choices)
    features = [i for i in columns.unused() if i < width]
    others = [i for i in columns.unused() if i >= width and columns.name(i) not in _ROLES]
    doubts = {
        i: "is an id that several bags share"
        for i in others
        if is_id_heading(columns.name(i))
        and "label" not in columns.name(i).lower()
        and joins_bags(arrays[columns.name(i)], arrays["bag_id"])
    }
    if doubts:
        raise columns.ask_about(doubts, may_be_feature=False)

    chosen = {name: arrays[name] for name in _ROLES if name in arrays}
    if not choices.with_labels:
        chosen = {"bag_id": arrays["bag_id"], "bag_label": np.zeros(len(X), int)}
    chosen["X"] = X if len(features) == width else X[:, features]
    if columns.group is not None:
        chosen["group"] = X[:, columns.group] if columns.group < width else arrays[columns.name(columns.group)]
    data = BagData.from_columns(path, chosen, choices.positive, rule)
    left_out = [name for name in columns.names({*others, *columns.ignored}) if name not in _ROLES]
    return replace(data, left_out=tuple(left_out))


def bags_from_matrices(
    path: Path,
    bags: list[Array],
    of_bags: Mapping[str, Array],
    choices: Choices,
    instance_labels: Array | None = None,
) -> BagData:
    """From one matrix a bag. `of_bags` has `bag_id`, `bag_label` and any other arrays with one entry a bag."""
    for name, bag in zip(of_bags["bag_id"], bags, strict=True):
        if bag.ndim != 2 or not bag.size or bag.shape[1:] != bags[0].shape[1:]:
            raise InputError(
                f"{path}: bag {name} has the shape {bag.shape}. Each bag must be a matrix with a row for each "
                "instance, and as many columns as the others."
            )
    sizes = list(map(len, bags))
    arrays = {name: np.repeat(array, sizes) for name, array in of_bags.items()}
    if instance_labels is not None:
        arrays["instance_label"] = instance_labels
    return bags_from_arrays(path, {**arrays, "X": np.concatenate(bags)}, choices)
