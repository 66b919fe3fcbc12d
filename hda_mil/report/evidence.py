"""What a report is made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hda_mil.evaluation.units import Units, find_units
from hda_mil.formats.pictures import Pixels
from hda_mil.manifests.episodes import episode_numbers
from hda_mil.manifests.index import Index

FrameLoader = Callable[[set[tuple[str, str]]], Mapping[tuple[str, str], Pixels]]
"""From pairs of sequence and frame to their pixels."""


@dataclass(frozen=True)
class Evidence:
    index: Index
    tables: Mapping[str, pd.DataFrame]
    """What `evaluate` wrote, by file name without its suffix."""
    testing: pd.DataFrame
    """Every replicate's Testing manifest, with the columns `replicate` and `row`."""
    training: pd.DataFrame
    """The first replicate's Training-CL manifest."""
    load_frames: FrameLoader | None
    """None where the frames are out of reach."""
    own_features: bool
    """Whether the user supplied the features, in place of our channels."""

    def rated(self, table: str) -> pd.DataFrame:
        """A table's rows for the sets that have one rate."""
        return self.tables[table][self.tables[table].train_rate.notna()]

    @cached_property
    def methods(self) -> list[str]:
        return list(self.tables["results"].method.unique())

    @cached_property
    def bags(self) -> pd.DataFrame:
        """Testing's bags by replicate and bag_id, with `test_rate`, `in_video` and a number for each `episode`."""
        by_bag = self.testing.groupby(["replicate", "bag_id"])
        bags, share = by_bag[["bag_label", "sequence", "frame"]].first(), by_bag.instance_label.mean().to_numpy()
        rates = np.array(self.index.bags.test_rates)
        bags["test_rate"] = bags.bag_label * rates[np.abs(share[:, None] - rates).argmin(axis=1)]
        bags["in_video"] = bags.sequence.isin(self.index.episodes)
        bags["episode"] = episode_numbers(self.index, zip(bags.sequence, bags.frame, strict=True))
        return bags

    @cached_property
    def units(self) -> Units:
        """Of the intervals, in the order of `bags`."""
        return find_units(self.bags.reset_index())
