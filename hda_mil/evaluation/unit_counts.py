"""Counts of what Testing's bags come from, which say how much the intervals rest on."""

from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.units import Units


class Origins(NamedTuple):
    """What the test bags of one class come from."""

    episodes: int
    """Of video."""
    pictures: int
    groups: int
    """Of those pictures. A picture without copies is a group by itself."""

    @property
    def has_copies(self) -> bool:
        return self.groups < self.pictures


class UnitCounts(NamedTuple):
    positive: Origins
    negative: Origins
    shared: int
    """Episodes and groups that give bags of both classes."""
    cut_episodes: int
    blocks: int
    """What the cut episodes were cut into."""
    total: int
    are_enough: bool
    """Whether there are enough units for an interval."""


def count_units(bags: pd.DataFrame, units: Units) -> UnitCounts:
    """`bags` are those that `units` were found for."""
    positive = bags[bags.bag_label == 1]
    negative = bags[bags.bag_label == 0]
    return UnitCounts(
        positive=_origins(positive),
        negative=_origins(negative),
        shared=len(set(positive.episode) & set(negative.episode)),
        cut_episodes=bags.episode[units.is_cut].nunique(),
        blocks=len(set(units.cluster[units.is_cut])),
        total=len(set(units.cluster)),
        are_enough=units.clusters.are_enough,
    )


def _origins(bags: pd.DataFrame) -> Origins:
    stills = bags[~bags.in_video]
    return Origins(
        episodes=bags.episode[bags.in_video].nunique(),
        pictures=len(stills.drop_duplicates(["sequence", "frame"])),
        groups=stills.episode.nunique(),
    )
