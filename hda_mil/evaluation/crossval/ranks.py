"""Methods over several data sets, by their mean ranks: Friedman's test, and then Nemenyi's (Demšar 2006).

The usual forms of both tests are asymptotic, and do not hold their level on few data sets: of two equal methods, one
wins on all of four data sets 1 time in 8, and both tests would call it better. So Friedman's p-value comes from
shuffling each data set's ranks, and the critical difference is raised wherever shuffled ranks reach it too often.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata, studentized_range

from hda_mil.evaluation.crossval.corrected_t import ALPHA
from hda_mil.formats.bag_data import Array

_SHUFFLES = 50_000
_DECIMALS = 9  # scores and ranks that agree this far are tied


class MeanRanks(NamedTuple):
    ranks: dict[str, float]
    """By method, from the best. Rank 1 is the highest score on a data set, and ties share their ranks."""
    p_value: float
    """Friedman's: how often equal methods would have mean ranks so far apart."""
    critical_difference: float
    """Infinite where there are too few data sets for any difference to be clear."""

    @property
    def best(self) -> str:
        return next(iter(self.ranks))

    @property
    def tied(self) -> list[str]:
        """The best, and those with the very same mean rank."""
        return [method for method, rank in self.ranks.items() if rank == self.ranks[self.best]]

    @property
    def any_differ(self) -> bool:
        """Whether Friedman's test finds that the methods are not all equal."""
        return self.p_value <= ALPHA

    def differ(self, first: str, second: str) -> bool:
        gap = abs(self.ranks[first] - self.ranks[second])
        return self.any_differ and round(gap - self.critical_difference, _DECIMALS) >= 0

    def cliques(self) -> list[list[str]]:
        """The longest runs of two or more methods in which none clearly differs from another."""
        methods = list(self.ranks)
        runs: list[list[str]] = []
        for start, first in enumerate(methods):
            run = [other for other in methods[start:] if not self.differ(first, other)]
            if len(run) > 1 and (not runs or run[-1] != runs[-1][-1]):
                runs.append(run)
        return runs


def mean_ranks(scores: pd.DataFrame) -> MeanRanks:
    """From a row for each data set and a column for each method. Of equal ranks, the higher mean score comes first."""
    datasets, methods = scores.shape
    ranks = rankdata(-scores.to_numpy().round(_DECIMALS), axis=1)
    means = ranks.mean(axis=0)
    order = np.lexsort((-scores.mean().to_numpy(), means))
    by_method = {str(scores.columns[column]): float(means[column]) for column in order}
    return MeanRanks(by_method, friedman_p_value(ranks), critical_difference(methods, datasets))


def friedman_p_value(ranks: Array) -> float:
    """From ranks of shape data sets × methods. Friedman's statistic grows with the sum of the squared rank sums."""
    shuffled = _shuffled_sums(tuple(sorted(map(tuple, np.sort(ranks, axis=1).tolist()))))
    as_far_apart = np.einsum("ij,ij->i", shuffled, shuffled) >= np.sum(ranks.sum(axis=0) ** 2)
    return float(1 + as_far_apart.sum()) / (1 + _SHUFFLES)


def nemenyi_difference(methods: int, datasets: int) -> float:
    """The asymptotic critical difference, as Demšar gives it."""
    q = studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(methods * (methods + 1) / (6 * datasets)))


@lru_cache
def critical_difference(methods: int, datasets: int) -> float:
    """Nemenyi's, or the next larger gap in mean ranks that equal methods reach at most 5 times in 100."""
    if methods < 2:
        return math.inf
    gaps = np.ptp(_shuffled_sums((tuple(range(methods)),) * datasets), axis=1) / datasets
    nemenyi = nemenyi_difference(methods, datasets)
    attainable = np.arange(datasets * (methods - 1) + 1) / datasets
    for gap in (nemenyi, *attainable[attainable > nemenyi]):
        if gap <= methods - 1 and np.mean(gaps >= gap) <= ALPHA:
            return float(gap)
    return math.inf


def fewest_datasets(methods: int) -> int:
    """How many data sets it takes before the first of two or more methods can be clearly ahead of the last."""
    datasets = 2
    while math.isinf(critical_difference(methods, datasets)):
        datasets += 1
    return datasets


@lru_cache(maxsize=2)
def _shuffled_sums(ranks: tuple[tuple[float, ...], ...]) -> Array:
    """Shuffles × methods: the sums over the data sets, with each one's ranks dealt out at random."""
    random = np.random.RandomState(0)  # whose draws no version of NumPy changes
    sums = np.zeros((_SHUFFLES, len(ranks[0])))
    for of_dataset in ranks:
        sums += np.array(of_dataset)[random.random_sample(sums.shape).argsort(axis=1)]
    return sums
