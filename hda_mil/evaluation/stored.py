"""What a run stores of a study. Every number in its report is computed from this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from hda_mil.core.records import UNKNOWN
from hda_mil.evaluation.units import Units, find_units
from hda_mil.manifests.episodes import episode_numbers
from hda_mil.manifests.index import Index
from hda_mil.sampling.sets import SetId


def has_rates(sets: Iterable[SetId]) -> bool:
    """Whether these are the sets of a study of the rate, and not of grid bags."""
    return any(which.rate is not None for which in sets)


@dataclass(frozen=True)
class StoredStudy:
    index: Index
    tables: Mapping[str, pd.DataFrame]
    """What `evaluate` wrote, by file name without its suffix."""
    test_windows: pd.DataFrame
    """Every replicate's Testing manifest, with the columns `replicate` and `row`."""
    training_windows: pd.DataFrame
    """The manifest of the set on which the first replicate's settings were chosen."""

    @property
    def has_regions(self) -> bool:
        """Whether the test windows have labels."""
        return bool((self.test_windows.instance_label != UNKNOWN).all())

    @cached_property
    def test_bags(self) -> pd.DataFrame:
        """Indexed by replicate and bag_id, with `bag_label`, `sequence`, `frame`, `in_video` and `episode`."""
        bags = self.test_windows.groupby(["replicate", "bag_id"])[["bag_label", "sequence", "frame"]].first()
        bags["in_video"] = bags.sequence.isin(self.index.episodes)
        bags["episode"] = episode_numbers(self.index, zip(bags.sequence, bags.frame, strict=True))
        return bags

    @cached_property
    def witness_counts(self) -> pd.Series:
        """The positive windows of each of `test_bags`. There are none without regions."""
        windows = self.test_windows
        return (windows.instance_label == 1).groupby([windows.replicate, windows.bag_id]).sum()

    @cached_property
    def units(self) -> Units:
        """The units of the intervals, in the order of `test_bags`."""
        return find_units(self.test_bags.reset_index())
