"""Folds over bags."""

from contextlib import suppress

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array

Fold = tuple[Array, Array]
"""The indices to train on, and those held out."""


def select_groups(groups: Array | None, indices: Array) -> Array | None:
    return None if groups is None else groups[indices]


def most_folds(positive: Array, groups: Array | None) -> int:
    """How many folds can each hold out both classes: the number of groups in the class with fewer."""
    groups = np.arange(len(positive)) if groups is None else groups
    return min(len(np.unique(groups[positive])), len(np.unique(groups[~positive])))


def stratified_folds(positive: Array, groups: Array | None, count: int, seed: int = 0) -> list[Fold]:
    """Folds that keep the classes in proportion and each group together; fewer if the groups allow no more."""
    count = min(count, most_folds(positive, groups))
    if count >= 2:
        if groups is None:
            folds = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(positive, positive))
        else:
            # Groups are renumbered here, because `shuffle=True` loses the stratification in some releases.
            index = np.unique(groups, return_inverse=True)[1]
            shuffled = np.random.RandomState(seed).permutation(index.max() + 1)[index]
            folds = list(StratifiedGroupKFold(count).split(positive, positive, shuffled))
        if all(0 < positive[train].mean() < 1 for train, _ in folds):
            return [(train, held_out) for train, held_out in folds if len(held_out)]
    raise InputError(
        f"Cross-validation needs each class in at least two groups of bags, and there are {positive.sum()} positive "
        f"and {(~positive).sum()} negative bags. Use more bags, or smaller groups."
    )


def folds_if_possible(positive: Array, groups: Array | None, count: int, seed: int) -> list[Fold]:
    """Folds that keep groups together. If a class is one group, ignore the groups; if it is one bag, give none."""
    with suppress(InputError):
        return stratified_folds(positive, groups, count, seed)
    return [] if groups is None else folds_if_possible(positive, None, count, seed)
