"""One numbering of the intervals' units for all runs.

A unit that two runs test on has the same number in both, so its luck cancels in their difference. A unit of one run
alone adds its own variance. So one formula serves runs that are paired, partly paired, or not paired at all.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.across_runs.sameness import linked_numbers
from hda_mil.evaluation.intervals import Clusters
from hda_mil.evaluation.units import find_units


class Pairing(IntEnum):
    NONE = 0
    UNITS = 1
    """The test frames differ, but some are of the same episodes or pictures."""
    FRAMES = 2


class Testing(NamedTuple):
    """One run's test bags, among the units of all runs."""

    bags: pd.DataFrame
    """As `named_test_bags` gives them, with the columns `cluster` and `is_cut` as well."""
    clusters: Clusters
    frames: list[set[tuple[object, ...]]]
    """For each replicate, the frames of its bags, with their labels."""


def share_units(test_bags: Sequence[pd.DataFrame]) -> list[Testing]:
    """From each run's `named_test_bags`."""
    tables = [bags.reset_index().assign(run=run) for run, bags in enumerate(test_bags)]
    bags = pd.concat(tables, ignore_index=True)
    bags["episode"] = _shared_episodes(bags)
    family_of_run = np.array(linked_numbers([episodes for _, episodes in bags.groupby("run").episode]))

    bags["cluster"] = 0
    bags["is_cut"] = False
    total = 0
    for _, family in bags.groupby(family_of_run[bags.run]):  # unrelated runs have no say in how episodes are cut
        units = find_units(family)
        bags.loc[family.index, "cluster"] = total + units.cluster
        bags.loc[family.index, "is_cut"] = units.is_cut
        total += units.clusters.total
    return [_testing(own, total) for _, own in bags.groupby("run")]


def pairing(first: Testing, second: Testing) -> Pairing:
    if all(own == other for own, other in zip(first.frames, second.frames, strict=False)):
        return Pairing.FRAMES
    in_both = first.clusters.shares.any(axis=0) & second.clusters.shares.any(axis=0)
    return Pairing.UNITS if in_both.any() else Pairing.NONE


def _shared_episodes(bags: pd.DataFrame) -> list[int]:
    """Episodes of different runs become one if they have a frame in common, or are the same stretch of a video."""
    ties = [
        [("episode in a run", bag.run, bag.episode), ("frame", bag.frame_name), ("stretch", bag.episode_name)]
        for bag in bags.itertuples()
    ]
    return linked_numbers(ties)


def _testing(bags: pd.DataFrame, total: int) -> Testing:
    clusters = Clusters.of(bags.cluster.to_numpy(), bags.bag_label.to_numpy() == 1)
    clusters = clusters._replace(shares=np.pad(clusters.shares, [(0, 0), (0, total - clusters.total)]))
    if bags.is_cut.any():
        clusters = clusters._replace(grain=find_units(bags).clusters.grain)
    by_replicate = bags[["frame_name", "bag_label"]].groupby(bags.replicate)
    frames = [set(own.itertuples(index=False, name=None)) for _, own in by_replicate]
    return Testing(bags.set_index(["replicate", "bag_id"]), clusters, frames)
