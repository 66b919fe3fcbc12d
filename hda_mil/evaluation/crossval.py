"""Repeated cross-validation on one set of bags, with all tuning inside the training folds."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.fitting import Training, fit_and_test
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import all_metrics, auc
from hda_mil.evaluation.selection import best, held_out_predictions, pooled_scores
from hda_mil.formats.arrays import Arrays
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold, stratified_folds
from hda_mil.system.parallel import in_parallel

INNER_FOLDS = 3


class _Task(NamedTuple):
    """One fold of one repeat, and the methods that have no result for it yet."""

    repeat: int
    number: int
    fold: Fold
    grids: Sequence[list[Candidate]]


def cross_validate(
    data: Training, grids: Sequence[list[Candidate]], folds: int, seeds: range, cache: Cache, jobs: int | None
) -> pd.DataFrame:
    """A long table of metrics. Each of `grids` is one method's candidates, and each seed gives one repeat."""
    splits = [stratified_folds(data.labels == 1, data.groups, folds, seed) for seed in seeds]
    fewest = min(len(split) for split in splits)
    if fewest < folds:
        warnings.warn(f"Using {fewest} folds, not {folds}: one class has no more bags or groups.", stacklevel=2)
    _fit_missing(data, grids, splits, cache, jobs)

    rows = []
    for repeat, split in enumerate(splits):
        for grid in grids:
            outcomes = [cache.get(grid, repeat, number) or {} for number in range(len(split))]
            for level, metrics in _metrics(data, split, outcomes):
                common = {"repeat": repeat, "method": grid[0].method.id, "level": level}
                rows += [common | {"metric": metric, "value": value} for metric, value in metrics.items()]
    return pd.DataFrame(rows)


def _fit_missing(
    data: Training, grids: Sequence[list[Candidate]], splits: list[list[Fold]], cache: Cache, jobs: int | None
) -> None:
    """Put every method's outcome on every fold into the cache."""
    tasks = []
    for repeat, split in enumerate(splits):
        for number, fold in enumerate(split):
            missing = [grid for grid in grids if cache.get(grid, repeat, number) is None]
            if missing:
                tasks.append(_Task(repeat, number, fold, missing))
    results = in_parallel(partial(_tune_and_test, data), tasks, jobs=jobs, title="folds", on="cluster")
    for task, outcomes in zip(tasks, results, strict=True):
        for position, outcome in outcomes.items():
            cache.put(outcome, task.grids[position], task.repeat, task.number)


def _tune_and_test(data: Training, task: _Task) -> dict[int, dict[str, Any]]:
    train, held_out = task.fold
    training = data.select(train)
    return fit_and_test(_winners(training, task.grids), training, data.bags.select(held_out), details=False)


def _winners(training: Training, grids: Sequence[list[Candidate]]) -> list[Candidate]:
    """The best candidate of each grid, by folds within the training bags."""
    # All grids are scored together, so that methods share kernel matrices. A grid of one needs no score.
    to_score = [candidate for grid in grids if len(grid) > 1 for candidate in grid]
    if not to_score:
        return [grid[0] for grid in grids]
    folds = stratified_folds(training.labels == 1, training.groups, INNER_FOLDS)
    scores = pooled_scores(training.labels, [held_out_predictions(to_score, training, fold) for fold in folds])

    winners = []
    for grid in grids:
        if len(grid) == 1:
            winners.append(grid[0])
        else:
            of_grid, scores = scores[: len(grid)], scores[len(grid) :]
            winners.append(grid[best(grid, of_grid)])
    return winners


def _metrics(data: Training, split: list[Fold], outcomes: list[Arrays]) -> Iterator[tuple[str, dict[str, float]]]:
    """Predictions are pooled over the folds. AUC is averaged, since two models' scores are not on one scale."""
    truths: dict[str, list[Array]] = {"bag": [data.labels[held_out] == 1 for _, held_out in split]}
    if data.instance_labels is not None and all("instance_score" in outcome for outcome in outcomes):
        truths["instance"] = [data.instance_labels[data.bags.rows_of(held_out)] == 1 for _, held_out in split]
    for level, truth in truths.items():
        scores = [outcome[f"{level}_score"] for outcome in outcomes]
        pooled = {}
        if f"{level}_predicted" in outcomes[0]:
            predicted = [outcome[f"{level}_predicted"] for outcome in outcomes]
            pooled = all_metrics(np.concatenate(truth), np.concatenate(predicted), np.concatenate(scores))
        yield level, pooled | {"auc": pd.Series(map(auc, truth, scores)).mean()}
