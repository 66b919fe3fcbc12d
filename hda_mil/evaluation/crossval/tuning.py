"""Each method on each fold of one set of bags, with all tuning inside the training folds."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.crossval.datasets import INNER_FOLDS, Dataset
from hda_mil.evaluation.crossval.racing import race
from hda_mil.evaluation.fitting import Training, fit_and_test
from hda_mil.evaluation.methods import Candidate
from hda_mil.mil.folds import Fold, stratified_folds
from hda_mil.system.parallel import in_parallel
from hda_mil.system.progress import expect_steps


class _Task(NamedTuple):
    """One fold of one repeat, and the methods that have no result for it yet."""

    repeat: int
    number: int
    fold: Fold
    grids: Sequence[list[Candidate]]


def fit_missing(dataset: Dataset, grids: Sequence[list[Candidate]], cache: Cache, jobs: int | None) -> None:
    """Put every method's outcome on every fold into the cache. Each of `grids` is one method's candidates.

    An outcome also has `chosen`, the position in its grid of the candidate that was fitted.
    """
    tasks = []
    for repeat, split in enumerate(dataset.splits):
        for number, fold in enumerate(split):
            missing = [grid for grid in grids if cache.get(grid, repeat, number) is None]
            if missing:
                tasks.append(_Task(repeat, number, fold, missing))
    work = partial(_tune_and_test, dataset.data)
    results = in_parallel(work, tasks, jobs=jobs, title=f"folds of {dataset.name}", on="cluster")
    for task, outcomes in zip(tasks, results, strict=True):
        for position, outcome in outcomes.items():
            cache.put(outcome, task.grids[position], task.repeat, task.number)


def _tune_and_test(data: Training, task: _Task) -> dict[int, dict[str, Any]]:
    train, held_out = task.fold
    training = data.select(train)
    chosen = _winners(training, task.grids)
    winners = [grid[position] for grid, position in zip(task.grids, chosen, strict=True)]
    outcomes = fit_and_test(winners, training, data.bags.select(held_out), details=False)
    return {position: outcome | {"chosen": chosen[position]} for position, outcome in outcomes.items()}


def _winners(training: Training, grids: Sequence[list[Candidate]]) -> list[int]:
    """The position of the best candidate in each grid, by folds within the training bags."""
    to_race = [grid for grid in grids if len(grid) > 1]  # a grid of one needs no score
    folds = stratified_folds(training.labels == 1, training.groups, INNER_FOLDS) if to_race else []
    expect_steps(len(folds) * sum(map(len, to_race)) + len(grids))  # the winners are fitted once more
    winners = iter(race(to_race, training, folds) if to_race else ())
    return [next(winners) if len(grid) > 1 else 0 for grid in grids]
