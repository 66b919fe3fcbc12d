"""Which is better: differences between named things, and the ranking that they support.

The records are plain, so any test can fill them. The functions that take `Scored` values fill them from a study's
clusters, and correct for the number of comparisons: all their intervals hold together 95 times in 100.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import AnyMetric, Clusters, Estimate, Scored
from hda_mil.evaluation.methods import SUPERVISED

_DECIMALS = 9  # scores that agree this far are tied


class Difference(NamedTuple):
    first: str
    second: str
    estimate: Estimate
    """The first's score less the second's. Its `sign` says which is clearly better, if either is."""

    def reversed(self) -> "Difference":
        return Difference(self.second, self.first, self.estimate.negated())


class AgainstChance(NamedTuple):
    score: Estimate
    """The best method's, with an interval that allows for its having been picked as the best."""
    chance: float

    @property
    def sign(self) -> int:
        """+1 if the score is clearly above chance, −1 if it is clearly below, and else 0."""
        return int(self.score.low > self.chance) - int(self.score.high < self.chance)


class Ranking(NamedTuple):
    scores: dict[str, Estimate]
    """The contenders from the highest score to the lowest, and then the reference."""
    contenders: list[str]
    """In that order."""
    differences: list[Difference]
    """In that order too, and each with the earlier of its two first."""

    @property
    def best(self) -> str:
        return self.contenders[0]

    @property
    def leads(self) -> dict[str, Estimate]:
        """By how much the best is ahead of each of the others."""
        return {each.second: each.estimate for each in self.differences if each.first == self.best}

    @property
    def tied(self) -> list[str]:
        """The best, and the contenders with the very same score."""
        highest = round(self.scores[self.best].value, _DECIMALS)
        return [name for name in self.contenders if round(self.scores[name].value, _DECIMALS) == highest]

    @property
    def not_clearly_worse(self) -> list[str]:
        """The other contenders that may be as good as the best."""
        leads = self.leads
        return [name for name in self.contenders[1:] if leads[name].sign <= 0]


def contenders(methods: Collection[str]) -> list[str]:
    """Those that may be called the best. The supervised reference is told more than the others, so it is not one."""
    return [method for method in methods if method != SUPERVISED] or list(methods)


def rank(scores: Mapping[str, Estimate], differences: Iterable[Difference]) -> Ranking:
    """Higher scores are better, and equal ones keep their order. Each pair needs a difference, either way round."""
    ranked = sorted(contenders(scores), key=lambda name: -round(scores[name].value, _DECIMALS))
    order = ranked + [name for name in scores if name not in ranked]
    place = {name: number for number, name in enumerate(order)}
    turned = [each if place[each.first] < place[each.second] else each.reversed() for each in differences]
    turned.sort(key=lambda each: (place[each.first], place[each.second]))
    return Ranking({name: scores[name] for name in order}, ranked, turned)


def paired_difference(
    metric: AnyMetric, first: Sequence[Scored], second: Sequence[Scored], clusters: Clusters, comparisons: int
) -> Estimate:
    """One of `comparisons` differences. Both sides have a `Scored` for each replicate, on the same test bags."""
    pairs = list(zip(first, second, strict=True))
    return intervals.contrast(metric, np.array([1.0, -1.0]), pairs, clusters, comparisons).within(1)


def paired_differences(
    metric: AnyMetric, scored: Mapping[str, Sequence[Scored]], clusters: Clusters
) -> list[Difference]:
    """Between every two of the named things."""
    pairs = list(combinations(scored, 2))
    return [
        Difference(first, second, paired_difference(metric, scored[first], scored[second], clusters, len(pairs)))
        for first, second in pairs
    ]


def rank_scored(metric: AnyMetric, scored: Mapping[str, Sequence[Scored]], clusters: Clusters) -> Ranking:
    """Each score has its own 95% interval, and the differences have intervals that hold together."""
    scores = {name: intervals.level(replicates, clusters) for name, replicates in scored.items()}
    return rank(scores, paired_differences(metric, scored, clusters))


def against_chance(best: Sequence[Scored], clusters: Clusters, chance: float, picked_from: int) -> AgainstChance:
    """The highest of several scores is likely to be a lucky one, so each that could have won counts as a comparison."""
    return AgainstChance(intervals.level(best, clusters, picked_from), chance)
