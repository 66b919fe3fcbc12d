"""The learners inside `AutoMIL`, which fail in different ways."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.baselines import SetKernelSVM, SingleInstanceSVM
from hda_mil.mil.kernels import Space
from hda_mil.mil.margin import BagMarginSVM
from hda_mil.mil.scaling import Scale, Scaler

TRUST = {
    "summary forest": 2,
    "diluted forest": 2,
    "set kernel": 2,
    "single-instance SVM, mean": 2,
    "MI-SVM": 1,
    "narrow MI-SVM": 1,
    "witness forest, mean": 1,
    "witness forest, maximum": 1,
}
"""The rows of `Votes.of_bags`, and the weight of each before any has been tried."""

_MOST_NEGATIVES = 4000  # instances that the witness forest is shown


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
    """Tells that learner's witnesses from the instances of negative bags."""
    set_kernel: SetKernelSVM
    single_instance: SingleInstanceSVM
    """Best at high rates, where the witnesses cover little of the concept."""
    narrow_bag_margin: BagMarginSVM

    @classmethod
    def fit(cls, bags: Bags, positive: Array, scale: Scale, trees: int, random: np.random.RandomState) -> Self:
        def forest(X: Array, labels: Array, count: int) -> Any:
            by_column = np.asfortranarray(X)  # as trees read it
            return ExtraTreesClassifier(count, random_state=random.randint(2**31 - 1)).fit(by_column, labels)

        space = Space.of(bags, scale)
        standard = Bags(space.points, bags.sizes)
        bag_margin = BagMarginSVM(C=10, scale=scale).fit(bags, positive)
        witnesses = bags.starts + bag_margin.training_witnesses_
        negatives = random.permutation(np.flatnonzero(~bags.spread(positive)))[:_MOST_NEGATIVES]
        instances = np.concatenate([witnesses[positive], negatives])
        summaries = _summaries(standard)
        both = np.vstack([summaries, _summaries(_diluted(standard, positive, witnesses, random))])
        return cls(
            space.scaler,
            forest(summaries, positive, trees),
            forest(both, np.tile(positive, 2), trees // 2),
            bag_margin,
            forest(space.points[instances], bags.spread(positive)[instances], trees // 3),
            SetKernelSVM(C=10, width=0.25, scale=scale).fit(bags, positive),
            SingleInstanceSVM(C=10, width=0.25, scale=scale).fit(bags, positive),
            BagMarginSVM(C=10, width=0.25, scale=scale).fit(bags, positive),
        )

    def vote(self, bags: Bags) -> Votes:
        standard = Bags(self.scaler.of(bags).astype(np.float32), bags.sizes)
        summaries = _summaries(standard)
        margins = np.concatenate(self.bag_margin.score_instances(bags))
        likeness = _forest_margin(self.witness_forest, standard.X)
        plain = np.concatenate(self.single_instance.score_instances(bags))
        of_bags = [
            _forest_margin(self.summary_forest, summaries),
            _forest_margin(self.diluted_forest, summaries),
            self.set_kernel.decision_function(bags),
            bags.mean(plain),
            bags.max(margins),
            self.narrow_bag_margin.decision_function(bags),
            bags.mean(likeness),
            bags.max(likeness),
        ]
        return Votes(np.array(of_bags), np.array([margins, likeness, plain]))


def _forest_margin(forest: Any, X: Array) -> Array:
    return 2 * forest.predict_proba(X)[:, 1] - 1


def _summaries(bags: Bags) -> Array:
    return np.array([np.concatenate([bag.min(axis=0), bag.max(axis=0), bag.mean(axis=0)]) for bag in bags])


def _diluted(bags: Bags, positive: Array, witnesses: Array, random: np.random.RandomState) -> Bags:
    """For each bag, a negative bag in which one instance gives way to that bag's witness. It has that bag's label."""
    hosts = bags.select(random.choice(np.flatnonzero(~positive), len(bags)))
    hosts.X[hosts.starts + random.randint(hosts.sizes)] = bags.X[witnesses]
    return hosts
