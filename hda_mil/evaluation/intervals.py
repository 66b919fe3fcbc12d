"""95% intervals for scores on Testing, and for their slope over the rate.

A score varies with the tracks that were filmed, whose bags are near copies and which all replicates share, and with
the draw of a replicate. The first variance is a jackknife over clusters of bags, the same in every replicate and at
every rate; the second is the spread between replicates. Their sum counts the noise that belongs to both twice, and so
errs on the wide side. The training cameras are taken as given.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from hda_mil.evaluation.metrics import shares_below
from hda_mil.formats.bag_data import Array

FEWEST_CLUSTERS = 5  # in each class
Metric = Literal["accuracy", "auc"]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """Both NaN where there are too few clusters."""

    @property
    def sign(self) -> int:
        """+1 or −1 if the interval leaves out 0, and else 0."""
        return int(self.low > 0) - int(self.high < 0)


class Clusters(NamedTuple):
    positive: Array
    """Whether each cluster is one of positive bags."""
    shares: Array
    """Each cluster's share of its class's bags."""

    @property
    def are_enough(self) -> bool:
        return bool(min(self.positive.sum(), (~self.positive).sum()) >= FEWEST_CLUSTERS)


class Scored(NamedTuple):
    """One model's score, and the part of its error that comes from each cluster."""

    value: float
    influence: Array


def score(metric: Metric, truth: Array, predicted: Array, scores: Array, cluster: Array, clusters: Clusters) -> Scored:
    """From one entry for each bag or window."""
    if metric == "accuracy":
        right = (truth == predicted).astype(float)
        value, influence = right.mean(), (right - right.mean()) / len(right)
    else:  # DeLong's placements
        placements = np.empty(len(truth))
        placements[truth] = shares_below(scores[truth], scores[~truth])
        placements[~truth] = 1 - shares_below(scores[~truth], scores[truth])
        value = np.nan if np.isnan(scores).any() else placements[truth].mean()
        influence = (placements - value) / np.where(truth, truth.sum(), (~truth).sum())
    for members in (clusters.positive[cluster], ~clusters.positive[cluster]):  # the classes' sizes are fixed
        influence[members] -= influence[members].mean()
    return Scored(value, np.bincount(cluster, influence, len(clusters.positive)))


def level(replicates: Sequence[Scored], clusters: Clusters) -> Estimate:
    """The mean, with Wilson's interval at the effective number of bags, which stays within 0 and 1."""
    value, variance, t = _moments(replicates, clusters)
    flawless = not 1e-9 < value < 1 - 1e-9  # which says only as much as there are clusters
    spread = t**2 * (1 / len(clusters.positive) if flawless else variance / (value * (1 - value)))
    centre, half = value + spread / 2, np.sqrt(max(0, spread * value * (1 - value)) + spread**2 / 4)
    return Estimate(value, (centre - half) / (1 + spread), (centre + half) / (1 + spread))


def slope(rates: Array, replicates: Sequence[Sequence[Scored]], clusters: Clusters) -> Estimate:
    """The least-squares slope for a unit of rate. It is paired: each replicate has one `Scored` for each rate."""
    weights = (rates - rates.mean()) / np.sum((rates - rates.mean()) ** 2)
    slopes = [
        Scored(weights @ [each.value for each in scored], weights @ [each.influence for each in scored])
        for scored in replicates
    ]
    value, variance, t = _moments(slopes, clusters)
    half = t * np.sqrt(variance) + 1e-12  # so that rounding never makes a flat line significant
    return Estimate(value, value - half, value + half)


def _moments(replicates: Sequence[Scored], clusters: Clusters) -> tuple[float, float, float]:
    """The mean, its variance, and Student's quantile.

    Its degrees of freedom are Satterthwaite's, but no more than the class with fewer clusters has: with five tracks
    a class, Satterthwaite's alone cover only 90% of AUCs.
    """
    values = np.array([each.value for each in replicates])
    if not clusters.are_enough:
        return values.mean(), np.nan, np.nan
    left_out = np.mean([each.influence for each in replicates], axis=0) / (1 - clusters.shares)
    parts = []  # variance, degrees of freedom
    for members in (clusters.positive, ~clusters.positive):
        effective = 1 / np.sum(clusters.shares[members] ** 2)
        parts.append(((1 - 1 / members.sum()) * np.sum(left_out[members] ** 2), max(1, effective - 1)))
    if len(values) > 1:
        parts.append((values.var(ddof=1) / len(values), len(values) - 1))
    variances, freedoms = np.array(parts).T
    satterthwaite = variances.sum() ** 2 / np.sum(variances**2 / freedoms) if variances.sum() > 1e-24 else np.inf
    return values.mean(), variances.sum(), stdtrit(np.clip(satterthwaite, 1, freedoms[:2].min()), 0.975)
