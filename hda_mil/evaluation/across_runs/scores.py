"""Means and differences of scores from runs whose test bags, and whose numbers of replicates, may differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import AnyMetric, Clusters, Estimate, Scored
from hda_mil.evaluation.rates.curves import TOO_WIDE
from hda_mil.formats.bag_data import Array


class Score(NamedTuple):
    replicates: list[Scored]
    clusters: Clusters
    """In the numbering that all runs share."""

    def estimate(self) -> Estimate:
        return intervals.level(self.replicates, self.clusters)


def aligned(scores: Sequence[Score]) -> list[Score]:
    """The same scores, each with the fewest replicates and the coarsest units that any has."""
    count = min(len(score.replicates) for score in scores)
    every = [score.clusters for score in scores]
    coarsest = max(every, key=lambda clusters: np.sum(clusters.shares**2, axis=1).max())
    clusters = Clusters(coarsest.shares, max(each.grain for each in every), min(each.bags for each in every))
    return [Score(_folded(score.replicates, count), clusters) for score in scores]


def mean(scores: Sequence[Score], weights: Array | None = None) -> Score:
    if len(scores) == 1:
        return scores[0]
    scores = aligned(scores)
    by_replicate = zip(*(score.replicates for score in scores), strict=True)
    return Score([_mean(scored, weights) for scored in by_replicate], scores[0].clusters)


def contrast(metric: AnyMetric, weights: Array, scores: Sequence[Score], comparisons: int) -> Estimate:
    """A sum of scores with weights that sum to 0, such as a difference. It is one of `comparisons` intervals."""
    sides = [np.flatnonzero(weights > 0), np.flatnonzero(weights < 0)]
    added, taken = aligned([mean([scores[place] for place in side.tolist()], np.abs(weights[side])) for side in sides])
    pairs = [
        (_filled(first, second), _filled(second, first))
        for first, second in zip(added.replicates, taken.replicates, strict=True)
    ]
    total = weights[sides[0]].sum()
    return intervals.contrast(metric, np.array([total, -total]), pairs, added.clusters, comparisons).within(total)


def could_hide_an_effect(change: Estimate) -> bool:
    """Whether an interval that includes 0 is too wide to speak against an effect, or there is none."""
    return not change.sign and not change.high - change.low < 2 * TOO_WIDE


def _mean(scored: Sequence[Scored], weights: Array | None = None) -> Scored:
    """A unit's own score is the mean over those that were tested on it."""
    by_cluster = np.ma.masked_invalid([each.by_cluster for each in scored])
    return Scored(
        value=np.average([each.value for each in scored], axis=0, weights=weights),
        deviations=np.average([each.deviations for each in scored], axis=0, weights=weights),
        by_cluster=np.ma.filled(np.ma.average(by_cluster, axis=0, weights=weights), np.nan),
    )


def _folded(replicates: list[Scored], count: int) -> list[Scored]:
    """`count` stand-ins for more replicates. They have the same mean, and their spread estimates the same variance."""
    if len(replicates) == count:
        return replicates
    overall = _mean(replicates)
    stand_ins = []
    for first in range(count):
        members = replicates[first::count]
        own = _mean(members)
        weight = len(members) * count / len(replicates)
        value = overall.value + weight * (own.value - overall.value)
        stand_ins.append(Scored(value, overall.deviations, own.by_cluster))
    return stand_ins


def _filled(scored: Scored, other: Scored) -> Scored:
    """A unit that only `other` was tested on shows variation if its bags there are neither all right nor all wrong."""
    by_cluster = np.where(np.isnan(scored.by_cluster), np.round(other.by_cluster), scored.by_cluster)
    return scored._replace(by_cluster=by_cluster)
