"""Choosing a threshold from held-out scores."""

import numpy as np

from hda_mil.mil.bags import Array


def best_threshold(scores: Array, positive: Array, most_witnesses: int = 1) -> float:
    """The threshold with the best balanced accuracy, halfway between two scores. Of several, the middle one.

    A negative score is a bag's. A positive bag is taken to hold from 1 to `most_witnesses` of the positive scores, each
    number as likely as the next, and is missed if all of them lie below the threshold.
    """
    distinct = np.unique(scores)
    cuts = (distinct[1:] + distinct[:-1]) / 2 if len(distinct) > 1 else distinct
    negatives_below = np.searchsorted(np.sort(scores[~positive]), cuts) / np.sum(~positive)
    positives_below = np.searchsorted(np.sort(scores[positive]), cuts) / np.sum(positive)
    bags_missed = np.mean([positives_below**count for count in range(1, most_witnesses + 1)], axis=0)
    merit = negatives_below - bags_missed
    best = cuts[merit >= merit.max() - 1e-12]
    return float(best[len(best) // 2])
