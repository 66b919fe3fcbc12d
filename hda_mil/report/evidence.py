"""What a report is made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hda_mil.evaluation.intervals import FEWEST_CLUSTERS, Clusters
from hda_mil.formats.pictures import Pixels
from hda_mil.records import Frame
from hda_mil.sampling.groups import Episodes, group_frames
from hda_mil.sampling.index import Index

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
        """Testing's bags by replicate and bag_id, each with its `test_rate`, `episode` and `cluster`."""
        by_bag = self.testing.groupby(["replicate", "bag_id"])
        bags, share = by_bag[["bag_label", "sequence", "frame"]].first(), by_bag.instance_label.mean().to_numpy()
        rates = np.array(self.index.bags.test_rates)
        bags["test_rate"] = bags.bag_label * rates[np.abs(share[:, None] - rates).argmin(axis=1)]
        bags["episode"] = list(map(self.index.episode_of, bags.sequence, bags.frame))
        bags["cluster"] = -1
        for label in (1, 0):  # groups again, but over all replicates at once, since they share their frames
            members = bags[bags.bag_label == label]
            frames = [
                Frame(sequence, int(key) if isinstance(episode, int) else key, (0, 0), ())
                for sequence, key, episode in zip(members.sequence, members.frame, members.episode, strict=True)
            ]
            episodes: Episodes = {frame[:2]: episode for frame, episode in zip(frames, members.episode, strict=True)}
            distinct = list(dict.fromkeys(frames))
            group = dict(zip(distinct, group_frames(distinct, episodes), strict=True))
            bags.loc[members.index, "cluster"] = bags.cluster.max() + 1 + np.array([group[f] for f in frames])
        return bags

    @cached_property
    def clusters(self) -> Clusters:
        by_cluster = self.bags.groupby("cluster").bag_label
        positive, sizes = by_cluster.first().to_numpy() == 1, by_cluster.size().to_numpy()
        return Clusters(positive, sizes / np.where(positive, sizes[positive].sum(), sizes[~positive].sum()))

    @cached_property
    def interval_note(self) -> str:
        """What the intervals rest on."""
        distinct = self.bags.drop_duplicates(["bag_label", "sequence", "episode"]).bag_label
        tracks, runs = (distinct == 1).sum(), (distinct == 0).sum()
        kinds = ("separate tracks", "stretches of background") if self.index.episodes else ("pictures", "pictures")
        counts = f"Testing’s positive bags come from {tracks} {kinds[0]}, and its negative bags from {runs} {kinds[1]}."
        if not self.clusters.are_enough:
            return f"{counts} That is too few for an interval, which needs {FEWEST_CLUSTERS} of each, so none is given."
        if min(tracks, runs) < FEWEST_CLUSTERS:
            basis = (
                f"That is too few tracks for an interval that would hold for other people or scenes. The intervals "
                f"rest on {len(self.clusters.positive)} blocks of time instead, and hold for these scenes only."
            )
        else:
            basis = "Each is one unit of the intervals, in whichever replicates it appears."
        draws = "With one replicate, they leave out the luck of the training draw." * (self.index.replicates == 1)
        return f"{counts} {basis} {draws}".strip()
