"""The committee's votes on bags that it has not seen, from scenes that it has not seen."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from hda_mil.mil.auto.committee import BAG_MEMBERS, INSTANCE_MEMBERS, Committee, CommitteeSettings, Votes
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.folds import folds_if_possible
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import squared_distances

_FOLDS = 5
_SAMPLE = 2000  # instances of each class that are compared


def held_out_votes(cache: KernelCache, positive: Array, groups: Array | None, settings: CommitteeSettings) -> Votes:
    """The votes on each training bag, by a committee that was fitted to the other folds."""
    bags = cache.bags
    if groups is not None:
        groups = join_lookalikes(Bags(cache.space(settings.scale).points, bags.sizes), positive, groups)
    everything = np.arange(len(bags))
    folds = folds_if_possible(positive, groups, _FOLDS, settings.seed)
    folds = folds or [(everything, everything)]  # a class of one bag has nothing to hold out
    with_fewer_trees = settings._replace(trees=settings.trees // _FOLDS)

    votes = Votes(np.empty((len(INSTANCE_MEMBERS), len(bags.X))), np.empty((len(BAG_MEMBERS), len(bags))))
    for train, held_out in folds:
        committee = Committee.fit(KernelCache(bags.select(train)), positive[train], with_fewer_trees)
        of_fold = committee.vote(KernelCache(bags.select(held_out)))
        votes.of_instances[:, bags.rows_of(held_out)] = of_fold.of_instances
        votes.of_bags[:, held_out] = of_fold.of_bags
    return votes


def join_lookalikes(bags: Bags, positive: Array, groups: Array) -> Array:
    """New groups, in which each group of positive bags is joined with the group of negative bags most like it.

    A camera's positive and negative bags are often separate groups. If a fold held out only the negative one, the
    learner would still see that background in the positive bags, and the fold would not show how it treats a new scene.
    A group that has both classes stays as it is. `bags` must be scaled.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    is_mixed = np.isin(groups, np.intersect1d(groups[positive], groups[~positive]))
    positive_rows, negative_rows = (_sample(bags.spread(side & ~is_mixed)) for side in (positive, ~positive))
    if not len(positive_rows) or not len(negative_rows):
        return groups

    # Each negative instance gives a link to the positive group that holds its nearest neighbour.
    nearest = positive_rows[squared_distances(bags.X[negative_rows], bags.X[positive_rows]).argmin(axis=1)]
    group_of_row = bags.spread(groups)
    positive_groups, link_starts = np.unique(group_of_row[nearest], return_inverse=True)
    negative_groups, link_ends = np.unique(group_of_row[negative_rows], return_inverse=True)
    links = np.zeros((len(positive_groups), len(negative_groups)))
    np.add.at(links, (link_starts, link_ends), 1)

    # Groups are paired one to one, so that a few cannot swallow the rest. One left over goes where it has most links.
    partners = links.argmax(axis=1)
    paired, their_partners = linear_sum_assignment(links, maximize=True)
    is_linked = links[paired, their_partners] > 1
    partners[paired[is_linked]] = their_partners[is_linked]
    new_names = np.arange(groups.max() + 1)
    new_names[positive_groups] = negative_groups[partners]
    return new_names[groups]


def _sample(chosen: Array) -> Array:
    """Evenly spaced rows among those where `chosen` is true."""
    rows = np.flatnonzero(chosen)
    return rows[:: len(rows) // _SAMPLE + 1]
