"""How often `crossval` calls equal methods different, beside the corrected resampled t-test as it was published.

Each bag has features that all come from one distribution, and each method is the same learner on two features of its
own. So the methods are equal by symmetry. Run it as `python -m benchmarks.crossval_level`.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hda_mil.evaluation.crossval.corrected_t import Resampling, corrected_variance, fold_values, mean_interval
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import stratified_folds

Learner = Callable[[Array, Array, Array], Array]
"""From training bags, whether each is positive, and test bags, to its calls. Bags are trials × bags × features."""


class Design(NamedTuple):
    positive_groups: int
    negative_groups: int
    group_size: int
    """With 1, there are no groups."""
    folds: int
    repeats: int


DESIGNS = [
    Design(30, 30, 1, 10, 10),
    Design(30, 30, 1, 10, 1),
    Design(30, 30, 1, 2, 10),
    Design(30, 30, 1, 3, 10),
    Design(30, 30, 1, 3, 1),
    Design(30, 30, 1, 2, 1),
    Design(10, 60, 1, 10, 5),
    Design(100, 100, 1, 10, 3),
    Design(10, 10, 3, 10, 5),
    Design(6, 6, 4, 3, 10),
    Design(6, 6, 4, 2, 1),
    Design(4, 4, 6, 4, 10),
]


def nearest_mean(training: Array, positive: Array, test: Array) -> Array:
    means = np.stack([training[:, ~positive].mean(axis=1), training[:, positive].mean(axis=1)], axis=1)
    return nearest_neighbour(means, np.array([False, True]), test)


def nearest_neighbour(training: Array, positive: Array, test: Array) -> Array:
    distances = (training**2).sum(axis=2)[:, None] - 2 * test @ training.transpose(0, 2, 1)
    return np.asarray(positive[distances.argmin(axis=2)])


def simulate(design: Design, learner: Learner, shift: float, trials: int, seed: int) -> tuple[Array, Resampling]:
    """One method's marks on each of `trials` sets of bags, whose classes are `shift` apart in each feature."""
    random = np.random.RandomState(seed)
    group_count = design.positive_groups + design.negative_groups
    group = np.repeat(np.arange(group_count), design.group_size)
    positive = group < design.positive_groups
    bags = random.normal(size=(trials, group_count, 2))[:, group] + shift * positive[:, None]
    groups = None
    if design.group_size > 1:
        groups = group
        bags += 0.5 * random.normal(size=bags.shape)

    fold_numbers = np.zeros((design.repeats, len(group)), int)
    predicted = np.zeros((trials, *fold_numbers.shape), bool)
    for repeat in range(design.repeats):
        for number, (train, test) in enumerate(stratified_folds(positive, groups, design.folds, repeat)):
            fold_numbers[repeat, test] = number
            predicted[:, repeat, test] = learner(bags[:, train], positive[train], bags[:, test])
    return (predicted == positive).astype(np.int8), Resampling.of(positive, groups, fold_numbers)


def shares_called_different(
    design: Design, learner: Learner, shifts: tuple[float, float], trials: int, seed: int
) -> tuple[float, float]:
    """By `crossval`, and by the published test, of two methods whose features have these shifts."""
    first, resampling = simulate(design, learner, shifts[0], trials, 2 * seed)
    second, _ = simulate(design, learner, shifts[1], trials, 2 * seed + 1)
    ours, published = [], []
    for marks in first - second:
        ours.append(mean_interval(marks, resampling).sign != 0)
        values = fold_values(marks, resampling)
        error = np.sqrt(corrected_variance(values.var(ddof=1), design.folds, design.repeats))
        published.append(abs(values.mean()) > error * stdtrit(len(values) - 1, 0.975))
    return float(np.mean(ours)), float(np.mean(published))


def main() -> None:
    print("groups (+/−), bags in each, folds, repeats; learner; shifts: crossval, as published")
    all_shifts = [(0.0, 0.0), (0.8, 0.8), (2.0, 2.0), (2.0, 0.8), (2.0, 0.0)]
    for design, learner, shifts in product(DESIGNS, (nearest_mean, nearest_neighbour), all_shifts):
        ours, published = shares_called_different(design, learner, shifts, trials=1000, seed=100)
        print(f"{tuple(design)}; {learner.__name__}; {shifts}: {ours:.3f}, {published:.3f}")


if __name__ == "__main__":
    main()
