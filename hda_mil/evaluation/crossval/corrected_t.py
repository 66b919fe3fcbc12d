"""Intervals within one set of bags, by the corrected resampled t-test (Nadeau and Bengio; Bouckaert and Frank).

As published, the test calls equal methods different too often: see `benchmarks/crossval_level.py`. So we depart from
it in three ways.

- The correction is doubled. Two bags in different folds each train the model that tests the other. So their luck
  counts twice in the mean over the folds, and only once in the spread between them.
- A few folds can agree by luck, so their spread is taken to be at least what the spread of their bags or groups would
  give. The degrees of freedom are then those of the bags or groups of the smaller class, which no repeat adds to.
- The standard error is at least what one of those bags or groups weighs, since a few of them can agree by luck too.

`marks` have the shape repeats × bags. A method's are 1 where it calls a bag right, and else 0. The difference of two
methods' marks is tested in the same way.
"""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from hda_mil.evaluation.differences import AgainstChance, Difference, Ranking, contenders, rank
from hda_mil.evaluation.intervals import Estimate
from hda_mil.formats.bag_data import Array

CHANCE = 0.5  # of balanced accuracy, whatever the sizes of the classes
ALPHA = 0.05


class Resampling(NamedTuple):
    """How one set of bags was cross-validated."""

    positive: Array
    """True for each positive bag."""
    unit_numbers: Array
    """Each bag's group, numbered from 0. Without groups, each bag is a unit of its own."""
    fold_numbers: Array
    """Repeats × bags: the fold in which a bag is held out."""
    units: float
    """How many the class with fewer has. Units of unequal size count as fewer (Kish)."""

    @classmethod
    def of(cls, positive: Array, groups: Array | None, fold_numbers: Array) -> Self:
        numbers = np.arange(len(positive)) if groups is None else np.unique(groups, return_inverse=True)[1]
        sizes = [np.bincount(numbers[members]) for members in (positive, ~positive)]
        return cls(positive, numbers, fold_numbers, float(min(each.sum() ** 2 / np.sum(each**2) for each in sizes)))


def fold_values(marks: Array, resampling: Resampling) -> Array:
    """A balanced accuracy for each fold of each repeat.

    Whole groups make folds of unequal size, some with one class. So a fold's value is its repeat's score, moved by how
    far the fold's bags are from their classes' means. Where the folds are alike, that is the fold's own score.
    """
    scores, residuals = _scores_and_residuals(marks, resampling.positive)
    values = []
    for score, folds, of_bags in zip(scores, resampling.fold_numbers, residuals, strict=True):
        of_folds = np.bincount(folds, of_bags)
        values.append(score + len(of_folds) * of_folds)
    return np.concatenate(values)


def corrected_variance(fold_variance: float, folds: float, repeats: int, corrections: int = 1) -> float:
    """Of the mean over all folds of all repeats. As published, it has one correction: test bags over training bags."""
    return fold_variance * (1 / (folds * repeats) + corrections / (folds - 1))


def mean_interval(marks: Array, resampling: Resampling, comparisons: int = 1) -> Estimate:
    """Balanced accuracy, or a difference in it. All of `comparisons` such intervals hold together (Bonferroni)."""
    values = fold_values(marks, resampling)
    repeats = len(marks)
    folds = len(values) / repeats
    scores, residuals = _scores_and_residuals(marks, resampling.positive)
    from_units = np.mean([np.sum(np.bincount(resampling.unit_numbers, of_bags) ** 2) for of_bags in residuals])
    fold_variance = float(max(values.var(ddof=1), (folds - 1) * from_units))

    variance = corrected_variance(fold_variance, folds, repeats, corrections=2)
    error = max(np.sqrt(variance), 0.5 / resampling.units)
    margin = float(error * stdtrit(max(1, resampling.units - 1), 1 - ALPHA / 2 / comparisons))
    mean = float(scores.mean())
    return Estimate(mean, max(-1.0, mean - margin), min(1.0, mean + margin))


def rank_methods(marks: dict[str, Array], resampling: Resampling) -> Ranking:
    """From each method's marks. Each score has its own interval, and those of the differences hold together."""
    pairs = list(combinations(marks, 2))
    differences = [
        Difference(first, second, mean_interval(marks[first] - marks[second], resampling, len(pairs)))
        for first, second in pairs
    ]
    return rank({method: _score(of_method, resampling) for method, of_method in marks.items()}, differences)


def against_chance(marks: dict[str, Array], best: str, resampling: Resampling, datasets: int = 1) -> AgainstChance:
    """Each method that could have been the best counts as a comparison, on each of the `datasets`."""
    return AgainstChance(_score(marks[best], resampling, len(contenders(marks)) * datasets), CHANCE)


def _score(marks: Array, resampling: Resampling, comparisons: int = 1) -> Estimate:
    estimate = mean_interval(marks, resampling, comparisons)
    return estimate._replace(low=max(0.0, estimate.low))


def _scores_and_residuals(marks: Array, positive: Array) -> tuple[Array, Array]:
    """Each repeat's balanced accuracy, and what each bag adds to it beyond the mean of its class."""
    of_positives = marks[:, positive].mean(axis=1, keepdims=True)
    of_negatives = marks[:, ~positive].mean(axis=1, keepdims=True)
    weights = 0.5 / np.where(positive, positive.sum(), (~positive).sum())
    residuals = weights * (marks - np.where(positive, of_positives, of_negatives))
    return (of_positives + of_negatives).ravel() / 2, residuals
