"""The members of AutoMIL. `python -m benchmarks DATA ablation` shows what each of them earns."""

from typing import Any, NamedTuple, Self

import numpy as np

from hda_mil.mil.auto.forest import Forest
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.learners.baselines import SetKernelSVM
from hda_mil.mil.learners.margin import BagMarginSVM
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm.cache import KernelCache

INSTANCE_MEMBERS = ("MI-SVM", "witness forest")
BAG_MEMBERS = ("summary forest", "set kernel")

_MOST_NEGATIVES = 4000  # instances that the witness forest is shown


class Votes(NamedTuple):
    """The members' scores, which rise with the concept. They are on no common scale."""

    of_instances: Array
    """`INSTANCE_MEMBERS` × instances."""
    of_bags: Array
    """`BAG_MEMBERS` × bags."""


class CommitteeSettings(NamedTuple):
    scale: Scale
    approximate: bool
    """The same for every fold, so that their scores compare."""
    seed: int
    trees: int = 500
    """Of the summary forest. The witness forest has a fifth as many."""


class Committee(NamedTuple):
    bag_margin: BagMarginSVM
    """Finds the witnesses."""
    witness_forest: Forest
    """Separates those witnesses from the instances of negative bags."""
    summary_forest: Forest
    """Sees a bag as its features' lowest and highest values, means and deviations."""
    set_kernel: SetKernelSVM
    """Compares whole bags."""
    largest_bag: int
    """The number of instances in the largest training bag."""

    @classmethod
    def fit(cls, cache: KernelCache, positive: Array, settings: CommitteeSettings) -> Self:
        scale, approximate, seed, trees = settings
        bags, points = cache.bags, cache.space(scale).points
        common: dict[str, Any] = {"scale": scale, "approximate": approximate, "probability": False}
        set_kernel = SetKernelSVM(C=10, width=0.25, **common).fit(cache, positive)
        bag_margin = BagMarginSVM(**common).fit(cache, positive)  # last, since `cache` keeps MI-SVM's matrix alive

        labels = bags.spread(positive)
        witnesses = (bags.starts + bag_margin.training_witnesses_)[positive]
        negatives = np.random.RandomState(seed).permutation(np.flatnonzero(~labels))[:_MOST_NEGATIVES]
        known = np.concatenate([witnesses, negatives])
        witness_forest = Forest.fit(points[known], labels[known], trees // 5, seed)

        largest_bag = int(bags.sizes.max())
        summary_forest = Forest.fit(_summaries(Bags(points, bags.sizes), largest_bag), positive, trees, seed)
        return cls(bag_margin, witness_forest, summary_forest, set_kernel, largest_bag)

    def vote(self, cache: KernelCache) -> Votes:
        return Votes(self.vote_on_instances(cache), self._vote_on_bags(cache))

    def vote_on_instances(self, cache: KernelCache) -> Array:
        def compute() -> Array:
            return np.array([cache.scores(self.bag_margin.svm_), self.witness_forest.score(self._scaled(cache).X)])

        return cache.instance_votes.get(self.bag_margin, compute)

    def _vote_on_bags(self, cache: KernelCache) -> Array:
        def compute() -> Array:
            summaries = _summaries(self._scaled(cache), self.largest_bag)
            return np.array([self.summary_forest.score(summaries), self.set_kernel.decision_function(cache)])

        return cache.bag_votes.get(self.bag_margin, compute)

    def _scaled(self, cache: KernelCache) -> Bags:
        return Bags(cache.scaled(self.bag_margin.svm_.scaler).astype(np.float32), cache.bags.sizes)


def _summaries(bags: Bags, largest_bag: int) -> Array:
    return np.array([_summary(bag, largest_bag) for bag in bags])


def _summary(bag: Array, largest_bag: int) -> Array:
    """Each feature's lowest and highest value, its mean and its standard deviation.

    Extremes grow with a bag's size. So a bag that is k times the largest training bag passes over its k most extreme
    values at each end.
    """
    passed_over = len(bag) // (largest_bag + 1)
    if passed_over:
        ends = [passed_over, len(bag) - 1 - passed_over]
        lowest, highest = np.partition(bag, ends, axis=0)[ends]
    else:
        lowest, highest = bag.min(axis=0), bag.max(axis=0)
    return np.concatenate([lowest, highest, bag.mean(axis=0), bag.std(axis=0)])
