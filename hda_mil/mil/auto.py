"""A learner that needs no settings, and no knowledge of the rate."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.utils import check_random_state

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.committee import TRUST, Committee, Votes
from hda_mil.mil.folds import folds_if_possible
from hda_mil.mil.scaling import Scale

_FOLDS = 4
_TREES = 150


class _Blend(NamedTuple):
    weights: Array
    threshold: float

    @classmethod
    def fit(cls, votes: Array, positive: Array, trust: Array, deviations: float) -> Self:
        """Put the members on one scale, and set the threshold from the negatives, which are alike at every rate.

        The members' own threshold, 0, lies halfway to positives of the training rate, and bags of a lower rate would
        fall short of it. So it is lowered: to some `deviations` above the negatives, or a quarter of the way to the
        positives if that is higher.
        """
        spread = np.sqrt((votes[:, positive].var(axis=1) + votes[:, ~positive].var(axis=1)) / 2)
        weights = trust / trust.sum() / np.maximum(spread, 0.05)
        negatives, positives = weights @ votes[:, ~positive], weights @ votes[:, positive]
        margin = max(deviations * negatives.std(), (positives.mean() - negatives.mean()) / 4)
        return cls(weights, min(0.0, negatives.mean() + margin))

    def __call__(self, votes: Array) -> Array:
        return self.weights @ votes - self.threshold


def _aucs(votes: Array, positive: Array) -> Array:
    return np.array([roc_auc_score(positive, of_member) for of_member in votes])


def _merit(aucs: Array) -> Array:
    return np.maximum(aucs - 0.5, 0.01) ** 3


class AutoMIL(InstanceClassifier):
    """A committee of forests and SVMs, weighted by how well each ranks held-out training bags.

    It sees only the training bags, their labels and their groups. Instances have a blend of their own, so a bag's
    label is not simply that of its best instance. After `fit`, `member_aucs_` holds each member's out-of-fold AUC.
    `scale` and `positive` are as in `KernelLearner`.
    """

    def __init__(self, *, scale: Scale = "auto", positive: Any = None, random_state: int = 0) -> None:
        self.scale = scale
        self.positive = positive
        self.random_state = random_state

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        random = check_random_state(self.random_state)
        self.committee_ = Committee.fit(bags, positive, self.scale, _TREES, random)
        self.approximate_ = self.committee_.bag_margin.approximate_
        of_bags, of_instances = self._held_out_votes(bags, positive, groups, random)
        aucs = _aucs(of_bags, positive)
        self.member_aucs_ = dict(zip(TRUST, aucs.tolist(), strict=True))
        self.bag_blend_ = _Blend.fit(of_bags, positive, _merit(aucs) * list(TRUST.values()), deviations=1.5)

        # The instances known to be positive are the witnesses, and the rest of their bags is left out.
        is_witness = np.isin(np.arange(len(bags.X)), bags.argmax(of_instances.sum(axis=0))[positive])
        known = is_witness | ~bags.spread(positive)
        merit = _merit(_aucs(bags.max(of_instances.T).T, positive))
        self.instance_blend_ = _Blend.fit(of_instances[:, known], is_witness[known], merit, deviations=2)

    def _held_out_votes(
        self, bags: Bags, positive: Array, groups: Array | None, random: np.random.RandomState
    ) -> Votes:
        folds = folds_if_possible(positive, groups, _FOLDS, random.randint(2**31 - 1))
        if not folds:  # a class of one bag has nothing to hold out
            return self._votes(bags)
        votes = []
        for train, held_out in folds:
            committee = Committee.fit(bags.select(train), positive[train], self.scale, _TREES // 5, random)
            votes.append(committee.vote(bags.select(held_out)))
        order = np.concatenate([held_out for _, held_out in folds])
        of_bags, of_instances = map(np.hstack, zip(*votes, strict=True))
        return Votes(of_bags[:, np.argsort(order)], of_instances[:, np.argsort(bags.rows_of(order))])

    def _votes(self, bags: Bags) -> Votes:
        return bags.remember("votes", self.committee_.bag_margin, lambda: self.committee_.vote(bags))

    def _score_bags(self, bags: Bags) -> Array:
        return self.bag_blend_(self._votes(bags).of_bags)

    def _score_instances(self, bags: Bags) -> Array:
        return self.instance_blend_(self._votes(bags).of_instances)
