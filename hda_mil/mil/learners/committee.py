"""The learners inside `AutoMIL`, which were chosen to make different mistakes."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.learners.baselines import SetKernelSVM, SingleInstanceSVM
from hda_mil.mil.learners.margin import BagMarginSVM
from hda_mil.mil.scaling import Scale, Scaler
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.fitted import pool_support_vectors

PRIOR_WEIGHTS = {
    "summary forest": 2,
    "diluted forest": 2,
    "set kernel": 2,
    "single-instance SVM, mean": 2,
    "MI-SVM": 1,
    "narrow MI-SVM": 1,
    "witness forest, mean": 1,
    "witness forest, maximum": 1,
}
"""The members, in the order of the rows of `Votes.of_bags`. Each one's weight is multiplied by this factor."""

_MAX_NEGATIVES = 4000  # instances that the witness forest is shown


class Votes(NamedTuple):
    """Members × bags and members × instances, each above 0 for positive."""

    of_bags: Array
    of_instances: Array


class Committee(NamedTuple):
    scaler: Scaler
    summary_forest: Any
    """Sees a bag as its features' minimum, maximum and mean. Best where the bag as a whole differs."""
    diluted_forest: Any
    """The same, but trained also on bags that hold a single witness, so that it knows rates below the training one."""
    bag_margin: BagMarginSVM
    """Best where one instance decides."""
    witness_forest: Any
    """Separates MI-SVM's witnesses from the instances of negative bags."""
    set_kernel: SetKernelSVM
    single_instance: SingleInstanceSVM
    """Best at high rates, where the witnesses cover little of the concept."""
    narrow_bag_margin: BagMarginSVM

    @classmethod
    def fit(cls, cache: KernelCache, positive: Array, scale: Scale, trees: int, random: np.random.RandomState) -> Self:
        def forest(X: Array, labels: Array, count: int) -> Any:
            by_column = np.asfortranarray(X)  # as trees read it
            return ExtraTreesClassifier(count, random_state=random.randint(2**31 - 1)).fit(by_column, labels)

        bags, space = cache.bags, cache.space(scale)
        scaled = Bags(space.points, bags.sizes)
        bag_margin = BagMarginSVM(C=10, scale=scale, probability=False).fit(cache, positive)
        witnesses = bags.starts + bag_margin.training_witnesses_
        negatives = random.permutation(np.flatnonzero(~bags.spread(positive)))[:_MAX_NEGATIVES]
        instances = np.concatenate([witnesses[positive], negatives])
        summaries = _summaries(scaled)
        diluted_summaries = _summaries(_diluted(scaled, positive, witnesses, random))
        return cls(
            scaler=space.scaler,
            summary_forest=forest(summaries, positive, trees),
            diluted_forest=forest(np.vstack([summaries, diluted_summaries]), np.tile(positive, 2), trees // 2),
            bag_margin=bag_margin,
            witness_forest=forest(space.points[instances], bags.spread(positive)[instances], trees // 3),
            set_kernel=SetKernelSVM(C=10, width=0.25, scale=scale, probability=False).fit(cache, positive),
            single_instance=SingleInstanceSVM(C=10, width=0.25, scale=scale, probability=False).fit(cache, positive),
            narrow_bag_margin=BagMarginSVM(C=10, width=0.25, scale=scale, probability=False).fit(cache, positive),
        )

    def pool_support_vectors(self, points: Array) -> None:
        """Let the four SVMs, which were fitted to `points`, store their many common support vectors once."""
        members = self.bag_margin, self.set_kernel, self.single_instance, self.narrow_bag_margin
        for member, svm in zip(members, pool_support_vectors([each.svm_ for each in members], points), strict=True):
            member.svm_ = svm

    def vote(self, cache: KernelCache) -> Votes:
        bags = cache.bags
        scaled = Bags(cache.scaled(self.scaler).astype(np.float32), bags.sizes)
        summaries = _summaries(scaled)
        bag_margin_scores = np.concatenate(self.bag_margin.score_instances(cache))
        forest_scores = _forest_margin(self.witness_forest, scaled.X)
        single_instance_scores = np.concatenate(self.single_instance.score_instances(cache))
        of_bags = [
            _forest_margin(self.summary_forest, summaries),
            _forest_margin(self.diluted_forest, summaries),
            self.set_kernel.decision_function(cache),
            bags.mean(single_instance_scores),
            bags.max(bag_margin_scores),
            self.narrow_bag_margin.decision_function(cache),
            bags.mean(forest_scores),
            bags.max(forest_scores),
        ]
        return Votes(np.array(of_bags), np.array([bag_margin_scores, forest_scores, single_instance_scores]))


def _forest_margin(forest: Any, X: Array) -> Array:
    """The probability of the positive class, stretched to run from −1 to 1."""
    return 2 * forest.predict_proba(X)[:, 1] - 1


def _summaries(bags: Bags) -> Array:
    return np.array([np.concatenate([bag.min(axis=0), bag.max(axis=0), bag.mean(axis=0)]) for bag in bags])


def _diluted(bags: Bags, positive: Array, witnesses: Array, random: np.random.RandomState) -> Bags:
    """For each bag, a random negative bag in which one instance is replaced by the first bag's witness."""
    hosts = bags.select(random.choice(np.flatnonzero(~positive), len(bags)))
    hosts.X[hosts.starts + random.randint(hosts.sizes)] = bags.X[witnesses]
    return hosts
