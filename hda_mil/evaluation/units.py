"""The units of the intervals: which of Testing's bags are counted as one observation."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.intervals import FEWEST_CLUSTERS, Clusters
from hda_mil.formats.bag_data import Array
from hda_mil.sampling.groups import Moment, group_moments

_LARGEST_SHARE = 1 / 3


class Units(NamedTuple):
    cluster: Array
    """Each bag's unit, from 0."""
    is_cut: Array
    """For each bag, whether its episode was cut into blocks of time."""
    clusters: Clusters
    positive: Array
    """For each bag, whether it is positive."""

    def of_class(self, label: int) -> Clusters:
        """The clusters for a score of one class's bags alone, which stand in for both classes."""
        shares = self.clusters.shares[label]
        grain = 2 * self.clusters.grain if self.is_cut.any() else np.sum(shares**2)
        return Clusters(np.array([shares, shares]), grain, bags=int(np.sum(self.positive == label)))

    def of_bags(self, members: Array) -> Clusters:
        """The same for some of one class's bags. `members` says for each bag whether it is one of them."""
        shares = np.bincount(self.cluster[members], minlength=self.clusters.total) / members.sum()
        return Clusters(np.array([shares, shares]), np.sum(shares**2), bags=int(members.sum()))


def find_units(bags: pd.DataFrame) -> Units:
    """An episode is one unit, with its bags of both classes, unless it is video that has to be cut into blocks.

    `bags` are those of all replicates, since they share their frames. The columns are `replicate`, `bag_label`,
    `sequence`, `frame`, `in_video`, and `episode`, a number that no other episode of any sequence has.
    """
    positive = bags.bag_label.to_numpy() == 1
    blocks = np.zeros(len(bags), int)
    for members in (positive, ~positive):
        blocks[members] = _blocks(bags[members])
    parts = pd.DataFrame({"episode": bags.episode.to_numpy(), "positive": positive, "block": blocks})
    is_cut = (parts.groupby("episode").block.transform("max") > 0).to_numpy()
    parts["positive"] &= is_cut  # the classes have separate blocks, but share an episode that is not cut
    cluster = parts.groupby(["episode", "positive", "block"]).ngroup().to_numpy()
    clusters = Clusters.of(cluster, positive)
    if is_cut.any():
        clusters = clusters._replace(grain=_grain_of_frames(bags))
    return Units(cluster, is_cut, clusters, positive)


def _blocks(bags: pd.DataFrame) -> Array:
    """For each bag of one class, its block within its episode, from 0. Episodes are cut as for cross-validation."""
    shares = bags.episode.value_counts(normalize=True)
    if len(shares) >= FEWEST_CLUSTERS and shares.max() <= _LARGEST_SHARE:
        return np.zeros(len(bags), int)
    moments = []
    for episode, sequence, frame, in_video in zip(bags.episode, bags.sequence, bags.frame, bags.in_video, strict=True):
        key = int(frame) if in_video else frame  # a manifest holds frame numbers as text
        moments.append(Moment(episode, order=(sequence, key), in_video=in_video))
    distinct = list(dict.fromkeys(moments))  # replicates may draw the same frame
    group_of = dict(zip(distinct, group_moments(distinct), strict=True))
    groups = pd.Series([group_of[moment] for moment in moments])
    first_of_episode = groups.groupby(bags.episode.to_numpy()).transform("min")
    return np.asarray(groups - first_of_episode)


def _grain_of_frames(bags: pd.DataFrame) -> float:
    """`Clusters.grain` where episodes were cut. The intervals are then about frames, so a frame is one observation."""
    frames = bags.drop_duplicates(["bag_label", "sequence", "frame"]).bag_label.value_counts().min()
    in_one_replicate = bags.groupby(["replicate", "bag_label"]).size().min()
    return float(1 / (2 * min(frames, in_one_replicate)))
