"""95% intervals for scores on Testing, and for weighted sums of them, such as a slope or a difference.

A score varies with the tracks that were filmed, whose bags are near copies and which all replicates share, and with
the draw of a replicate. The first variance is a jackknife over clusters of bags, the same in every replicate and at
every rate; the second is the spread between replicates. Their sum counts the noise that belongs to both twice, and so
errs on the wide side. The training cameras are taken as given.

A few clusters can agree by luck, and then show too little variance or none. So we add the variance that would have
been seen if a small share of Testing had come out the other way. That share is one bag at least. It grows to one whole
cluster as more clusters show no variation.

Scores may have leading axes, for many studies of the same bags at once.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from hda_mil.formats.bag_data import Array

FEWEST_CLUSTERS = 5  # in each class
_ROUNDING = 1e-9
Metric = Literal["accuracy", "auc"]
AnyMetric = Metric | Literal["balanced_accuracy"]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """Both NaN where there are too few clusters."""

    @classmethod
    def without_interval(cls, value: float) -> Self:
        return cls(value, np.nan, np.nan)

    @property
    def sign(self) -> int:
        """+1 or −1 if the interval leaves out 0, and else 0."""
        return int(self.low > 0) - int(self.high < 0)

    @property
    def has_interval(self) -> bool:
        return not np.isnan(self.low)

    def within(self, limit: float) -> "Estimate":
        """With its interval cut to what the value can be, from −limit to limit."""
        return Estimate(self.value, np.maximum(self.low, -limit), np.minimum(self.high, limit))

    def negated(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


class Clusters(NamedTuple):
    """Sets of test bags that are independent of each other. One may hold bags of both classes."""

    shares: Array
    """2 × clusters: each cluster's share of the negative bags, and of the positive bags."""
    grain: float
    """The share of Testing that one independent observation stands for."""
    bags: int
    """In all replicates."""

    @classmethod
    def of(cls, cluster: Array, positive: Array) -> Self:
        """From the bags of all replicates: each one's cluster, numbered from 0, and whether it is positive."""
        sizes = np.array([np.bincount(cluster, members) for members in (~positive, positive)])
        shares = sizes / sizes.sum(axis=1, keepdims=True)
        return cls(shares, np.sum(shares.mean(axis=0) ** 2), len(cluster))

    @property
    def total(self) -> int:
        return int(self.shares.shape[1])

    @property
    def counts(self) -> Array:
        """How many clusters hold negative bags, and how many hold positive bags."""
        return np.asarray(np.count_nonzero(self.shares, axis=1))

    @property
    def are_enough(self) -> bool:
        return bool(self.counts.min() >= FEWEST_CLUSTERS)


class Tested(NamedTuple):
    """What a model is tested on: one entry for each bag, or for each window."""

    truth: Array
    in_positive_bag: Array
    cluster: Array


class Scored(NamedTuple):
    """One model's score."""

    value: Array
    deviations: Array
    """The jackknife's, for each cluster. Their squares sum to the variance."""
    by_cluster: Array
    """The score of each cluster alone. NaN for one that has no bag in this replicate."""


def score(metric: AnyMetric, tested: Tested, predicted: Array, scores: Array, clusters: Clusters) -> Scored:
    """`predicted` is boolean. Each bag or window gets a mark between 0 and 1, and the score is a mean of marks."""
    truth = tested.truth
    class_sizes = np.where(truth, truth.sum(), (~truth).sum())
    if metric == "accuracy":
        marks = (truth == predicted).astype(float)
        value = marks.mean(axis=-1)
        influence = marks / len(truth)
    elif metric == "balanced_accuracy":
        marks = (truth == predicted).astype(float)
        influence = marks / (2 * class_sizes)
        value = influence.sum(axis=-1)
    else:
        marks = _placements(truth, scores)
        value = marks[..., truth].mean(axis=-1)
        influence = (marks - value[..., None]) / class_sizes
    sizes = np.bincount(tested.cluster, minlength=clusters.total)
    means = _sum_by_cluster(marks, tested, clusters) / np.where(sizes, sizes, np.nan)
    return Scored(value, _jackknife(influence, tested, clusters), means)


def share(is_right: Array, cluster: Array, clusters: Clusters) -> Scored:
    """A score within one class, such as recall. `clusters` are that class's, from `Units.of_class`."""
    everywhere = np.ones(len(cluster), bool)
    return score("accuracy", Tested(everywhere, everywhere, cluster), is_right, is_right, clusters)


def level(replicates: Sequence[Scored], clusters: Clusters, comparisons: int = 1) -> Estimate:
    """The mean, with Wilson's interval at the effective number of bags, which stays within 0 and 1."""
    value, variance, t = _moments(replicates, clusters, comparisons)
    by_cluster = np.array([each.by_cluster for each in replicates])
    unseen = _unseen_share(by_cluster * (1 - by_cluster) > _ROUNDING, clusters)
    # One over the effective number of bags. For a flawless score, that is the grain.
    per_bag = (variance + unseen * clusters.grain) / (value * (1 - value) + unseen)
    spread = t**2 * per_bag
    centre = value + spread / 2
    half = np.sqrt(spread * value * (1 - value) + spread**2 / 4)
    return Estimate(value, (centre - half) / (1 + spread), (centre + half) / (1 + spread))


def slope(
    metric: Metric, rates: Array, replicates: Sequence[Sequence[Scored]], clusters: Clusters, comparisons: int = 1
) -> Estimate:
    """The least-squares slope for a unit of rate. It is paired: each replicate has one `Scored` for each rate."""
    weights = (rates - rates.mean()) / np.sum((rates - rates.mean()) ** 2)
    return contrast(metric, weights, replicates, clusters, comparisons)


def contrast(
    metric: AnyMetric, weights: Array, replicates: Sequence[Sequence[Scored]], clusters: Clusters, comparisons: int = 1
) -> Estimate:
    """A weighted sum of scores on the same bags. The weights sum to 0, and each replicate has a `Scored` for each."""
    sums = [_weighted_sum(weights, scored) for scored in replicates]
    value, variance, t = _moments(sums, clusters, comparisons)
    largest = weights[weights > 0].sum()  # that of a bag which is right just where the weight is positive
    if metric == "auc":
        largest *= 2  # a bag weighs by its share of its class, and not of Testing
    unseen = _unseen_share(np.abs([each.by_cluster for each in sums]) > _ROUNDING, clusters)
    half = t * np.sqrt(variance + largest**2 * unseen * clusters.grain)
    return Estimate(value, value - half, value + half)


def mean_of(scored: Sequence[Scored]) -> Scored:
    """The mean score of several models on the same bags, such as one for each training rate."""
    return _weighted_sum(np.full(len(scored), 1 / len(scored)), scored)


def t_quantile(freedom: float | Array, comparisons: int = 1) -> Any:
    """Student's t for intervals of which all `comparisons` hold together 95 times in 100, by Bonferroni's rule."""
    from scipy.special import stdtrit  # slow to import, and a run with nothing to do does without it

    return stdtrit(freedom, 1 - 0.025 / comparisons)


def _weighted_sum(weights: Array, scored: Sequence[Scored]) -> Scored:
    return Scored(
        value=np.tensordot(weights, [each.value for each in scored], axes=1),
        deviations=np.tensordot(weights, [each.deviations for each in scored], axes=1),
        by_cluster=np.tensordot(weights, [each.by_cluster for each in scored], axes=1),
    )


def _unseen_share(varies: Array, clusters: Clusters) -> float:
    """The share of Testing that might have come out the other way.

    `varies` says, for each replicate and cluster, whether the cluster showed any variation.
    """
    share_that_varies = varies.any(axis=0) @ clusters.shares.mean(axis=0)
    of_cluster = (1 - share_that_varies) ** 2  # squared, since a few clusters are uniform by chance in any study
    unseen: float = np.maximum(of_cluster * clusters.grain, 1 / clusters.bags)
    return unseen


def _placements(truth: Array, scores: Array) -> Array:
    """DeLong's: the share of the other class that each score is on the right side of, with a tie as a half."""
    others_below = _ranks(scores)
    for members in (truth, ~truth):
        others_below[..., members] -= _ranks(scores[..., members])
    return np.where(truth, others_below / (~truth).sum(), 1 - others_below / truth.sum())


def _ranks(scores: Array) -> Array:
    """Along the last axis, with the mean rank for ties. SciPy's `rankdata` is slow to import."""
    columns = pd.DataFrame(scores.reshape(math.prod(scores.shape[:-1]), -1).T)
    return columns.rank().to_numpy(float, copy=True).T.reshape(scores.shape)


def _jackknife(influence: Array, tested: Tested, clusters: Clusters) -> Array:
    """What leaving out each cluster would change, while the classes keep their sizes."""
    if not clusters.are_enough:
        return np.full((*influence.shape[:-1], clusters.total), np.nan)
    centred = influence.copy()
    for members in (tested.in_positive_bag, ~tested.in_positive_bag):
        if members.any():
            centred[..., members] -= influence[..., members].mean(axis=-1, keepdims=True)
    side = tested.in_positive_bag.astype(int)
    factors = np.sqrt(1 - 1 / clusters.counts[side]) / (1 - clusters.shares[side, tested.cluster])
    return _sum_by_cluster(factors * centred, tested, clusters)


def _sum_by_cluster(values: Array, tested: Tested, clusters: Clusters) -> Array:
    sums = np.zeros((*values.shape[:-1], clusters.total))
    np.add.at(sums.T, tested.cluster, values.T)
    return sums


def _moments(replicates: Sequence[Scored], clusters: Clusters, comparisons: int) -> tuple[float, float, float]:
    """The mean, its variance, and Student's quantile.

    Its degrees of freedom are those of the class with fewer clusters, or Satterthwaite's where few replicates make
    those fewer still.
    """
    values = np.array([each.value for each in replicates])
    variance = np.sum(np.mean([each.deviations for each in replicates], axis=0) ** 2, axis=-1)
    freedom = max(1, _effective_count(clusters.shares) - 1)
    if len(values) > 1:
        of_draws = values.var(axis=0, ddof=1) / len(values)
        divisor = variance**2 / freedom + of_draws**2 / (len(values) - 1)
        variance = variance + of_draws
        has_variance = variance > _ROUNDING**2
        satterthwaite = np.divide(variance**2, divisor, out=np.full_like(variance, np.inf), where=has_variance)
        freedom = np.minimum(freedom, satterthwaite)
    return values.mean(axis=0), variance, t_quantile(freedom, comparisons)


def _effective_count(shares: Array) -> float:
    """Kish's number of equal clusters that would tell as much, in the class that has fewer."""
    return float(1 / np.sum(shares**2, axis=1).max())
