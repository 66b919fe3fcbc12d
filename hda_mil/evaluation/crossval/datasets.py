"""A set of bags that is ready to be cross-validated: checked, split into folds, and no copy of another."""

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Candidate
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.mil.folds import Fold, most_folds, select_groups, stratified_folds
from hda_mil.system.files import checksum, fingerprint

INNER_FOLDS = 3


class Dataset(NamedTuple):
    name: str
    summary: str
    """What was found in it, in a line or two."""
    bag_ids: Array
    data: Training
    checksum: str
    splits: list[list[Fold]]
    """The folds of each repeat."""


def prepare(name: str, bags: BagData, grids: Sequence[list[Candidate]], folds: int, seeds: range) -> Dataset:
    """Draw the folds for each seed, and refuse bags on which one of the methods could not be tuned or fitted."""
    data = Training.of(bags)
    bag_ids = np.asarray(bags.bag_ids)
    if bag_ids.shape != data.labels.shape:
        warnings.warn(f"{name}: bag_ids has not one id for each bag, so the bags are numbered from 0.", stacklevel=2)
        bag_ids = np.arange(len(data.labels))
    for method in (grid[0].method for grid in grids):
        if method.needs_instance_labels and data.instance_labels is None:
            raise InputError(f"These bags have no instance_labels, which {method.name} needs. Leave that method out.")

    splits = [stratified_folds(data.labels == 1, data.groups, folds, seed) for seed in seeds]
    if any(len(grid) > 1 for grid in grids):
        for split in splits:
            _check_tuning(data, split)
    fewest = min(map(len, splits))
    if fewest < folds:
        warnings.warn(f"{name}: Using {fewest} folds, not {folds}: one class has no more bags or groups.", stacklevel=2)
    return Dataset(name, bags.summary(), bag_ids, data, data.checksum(), splits)


def without_copies(datasets: Iterable[Dataset]) -> list[Dataset]:
    """The first of any that hold the same bags in the same classes. A copy would count as new evidence in the ranks."""
    firsts: dict[str, Dataset] = {}
    for dataset in datasets:
        first = firsts.setdefault(_division(dataset.data, dataset.data.labels), dataset)
        if first is dataset:
            continue
        if _division(first.data, first.data.groups) != _division(dataset.data, dataset.data.groups):
            raise InputError(f"{dataset.name}: has the same bags as {first.name}, in other groups. Give only one.")
        warnings.warn(f"{dataset.name} has the same bags as {first.name}, and is left out.", stacklevel=2)
    return list(firsts.values())


def _check_tuning(data: Training, split: list[Fold]) -> None:
    for train, _ in split:
        if most_folds(data.labels[train] == 1, select_groups(data.groups, train)) < 2:
            raise InputError(
                "To choose settings, each training fold needs each class in at least two groups of bags. "
                "Use more bags, smaller groups or more folds."
            )


def _division(data: Training, parts: Array | None) -> str:
    """A fingerprint of the bags and of which ones share a part. None puts each bag in a part of its own.

    It is the same in any order of bags and instances, under any names of the parts, and in single or double precision.
    """
    members: dict[object, list[str]] = {}
    for part, bag in zip(range(len(data.labels)) if parts is None else parts, data.bags, strict=True):
        with np.errstate(over="ignore"):
            rows = bag.astype(np.float32) + np.float32(0)  # which turns −0 into 0
        members.setdefault(part, []).append(checksum(b"".join(sorted(row.tobytes() for row in rows))))
    return fingerprint(sorted(map(sorted, members.values())))
