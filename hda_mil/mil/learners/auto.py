"""A learner that needs no settings, and no knowledge of the rate."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.utils import check_random_state

from hda_mil.mil.bags import Array
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.folds import folds_if_possible
from hda_mil.mil.learners.committee import PRIOR_WEIGHTS, Committee, Votes
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm.cache import KernelCache

_FOLDS = 4
_TREES = 150


class _Blend(NamedTuple):
    """A weighted sum of the members' votes, less a threshold."""

    weights: Array
    threshold: float

    @classmethod
    def fit(cls, votes: Array, positive: Array, importance: Array, deviations: float) -> Self:
        """Put the members on one scale, and set the threshold from the negatives, which are alike at every rate.

        The members' own threshold, 0, lies halfway to positives of the training rate, and bags of a lower rate would
        fall short of it. So it is lowered: to some `deviations` above the negatives, or a quarter of the way to the
        positives if that is higher.
        """
        spread = np.sqrt((votes[:, positive].var(axis=1) + votes[:, ~positive].var(axis=1)) / 2)
        weights = importance / importance.sum() / np.maximum(spread, 0.05)
        negatives, positives = weights @ votes[:, ~positive], weights @ votes[:, positive]
        margin = max(deviations * negatives.std(), (positives.mean() - negatives.mean()) / 4)
        return cls(weights, min(0.0, negatives.mean() + margin))

    def __call__(self, votes: Array) -> Array:
        return self.weights @ votes - self.threshold


def _aucs(votes: Array, positive: Array) -> Array:
    return np.array([roc_auc_score(positive, of_member) for of_member in votes])


def _weights_from_aucs(aucs: Array) -> Array:
    return np.maximum(aucs - 0.5, 0.01) ** 3


class AutoMIL(InstanceClassifier):
    """A committee of forests and SVMs that needs no tuning. Members count by how well they rank held-out bags.

    Instances are scored by a separate blend of members, so a bag's label can differ from that of its best instance.

    Parameters
    ----------
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    random_state : int, default=0
        The seed of the folds and the forests.

    Attributes
    ----------
    member_aucs_ : dict
        Each member's out-of-fold AUC, by name.
    committee_ : Committee
        The members, fitted to all training bags.
    bag_blend_ : tuple of (weights, threshold)
        Turns the members' votes into a bag's score.
    instance_blend_ : tuple of (weights, threshold)
        Turns the members' votes into an instance's score.
    approximate_ : bool
        Whether Nyström features were used.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import AutoMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = AutoMIL().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    >>> len(model.member_aucs_)
    8
    """

    def __init__(self, *, scale: Scale = "auto", positive: Any = None, random_state: int = 0) -> None:
        self.scale = scale
        self.positive = positive
        self.random_state = random_state

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        bags, random = cache.bags, check_random_state(self.random_state)
        self.committee_ = Committee.fit(cache, positive, self.scale, _TREES, random)
        self.committee_.pool_support_vectors(cache.space(self.scale).points)
        self.approximate_ = self.committee_.bag_margin.approximate_
        of_bags, of_instances = self._held_out_votes(cache, positive, groups, random)
        aucs = _aucs(of_bags, positive)
        self.member_aucs_ = dict(zip(PRIOR_WEIGHTS, aucs.tolist(), strict=True))
        importance = _weights_from_aucs(aucs) * list(PRIOR_WEIGHTS.values())
        self.bag_blend_ = _Blend.fit(of_bags, positive, importance, deviations=1.5)

        # Only the witnesses are known to be positive, so the other instances of positive bags are left out.
        witnesses = bags.argmax(of_instances.sum(axis=0))[positive]
        is_witness = np.isin(np.arange(len(bags.X)), witnesses)
        known = is_witness | ~bags.spread(positive)
        highest_in_bag = bags.max(of_instances.T).T
        importance = _weights_from_aucs(_aucs(highest_in_bag, positive))
        self.instance_blend_ = _Blend.fit(of_instances[:, known], is_witness[known], importance, deviations=2)

    def _held_out_votes(
        self, cache: KernelCache, positive: Array, groups: Array | None, random: np.random.RandomState
    ) -> Votes:
        folds = folds_if_possible(positive, groups, _FOLDS, random.randint(2**31 - 1))
        if not folds:  # a class of one bag has nothing to hold out
            return self._votes(cache)
        bags, votes = cache.bags, []
        for train, held_out in folds:
            training = KernelCache(bags.select(train))
            committee = Committee.fit(training, positive[train], self.scale, _TREES // 5, random)
            votes.append(committee.vote(KernelCache(bags.select(held_out), training)))

        # Join the folds, and put the bags and instances back in their first order.
        order = np.concatenate([held_out for _, held_out in folds])
        of_bags = np.hstack([each.of_bags for each in votes])
        of_instances = np.hstack([each.of_instances for each in votes])
        return Votes(of_bags[:, np.argsort(order)], of_instances[:, np.argsort(bags.rows_of(order))])

    def _votes(self, cache: KernelCache) -> Votes:
        key = self.committee_.bag_margin  # every fit makes a new one
        return Votes(*cache.votes.get(key, lambda: self.committee_.vote(cache)))

    def _score_bags(self, cache: KernelCache) -> Array:
        return self.bag_blend_(self._votes(cache).of_bags)

    def _score_instances(self, cache: KernelCache) -> Array:
        return self.instance_blend_(self._votes(cache).of_instances)
