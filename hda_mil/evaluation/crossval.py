"""Repeated cross-validation on one set of bags, with all tuning inside the training folds."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.fitting import Training, fit_each, outcome
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import all_metrics, auc
from hda_mil.evaluation.selection import best, held_out_predictions, pooled_scores
from hda_mil.formats.arrays import Arrays
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold, stratified_folds
from hda_mil.system.parallel import in_parallel

INNER_FOLDS = 3


class _Task(NamedTuple):
    repeat: int
    number: int
    fold: Fold
    grids: Sequence[list[Candidate]]


def cross_validate(
    data: Training, grids: Sequence[list[Candidate]], folds: int, seeds: range, cache: Cache, jobs: int | None
) -> pd.DataFrame:
    """A long table of metrics. Each of `grids` is one method's candidates, and each seed gives one repeat."""
    splits = [stratified_folds(data.labels == 1, data.groups, folds, seed) for seed in seeds]
    if (made := min(map(len, splits))) < folds:
        warnings.warn(f"Using {made} folds, not {folds}: one class has no more bags or groups.", stacklevel=2)
    tasks = [
        _Task(repeat, number, fold, todo)
        for repeat, split in enumerate(splits)
        for number, fold in enumerate(split)
        if (todo := [grid for grid in grids if cache.get(grid, repeat, number) is None])
    ]
    for task, outcomes in zip(
        tasks, in_parallel(partial(_run, data), tasks, jobs=jobs, title="folds", on="cluster"), strict=True
    ):
        for position, said in outcomes.items():
            cache.put(said, task.grids[position], task.repeat, task.number)
    return pd.DataFrame(
        {"repeat": repeat, "method": grid[0].method.id, "level": level, "metric": metric, "value": value}
        for repeat, split in enumerate(splits)
        for grid in grids
        for level, metrics in _metrics(data, split, [cache.get(grid, repeat, n) or {} for n in range(len(split))])
        for metric, value in metrics.items()
    )


def _run(data: Training, task: _Task) -> dict[int, dict[str, Any]]:
    training, held_out = data.select(task.fold[0]), data.bags.select(task.fold[1])
    tuned = [candidate for grid in task.grids if len(grid) > 1 for candidate in grid]
    inner = stratified_folds(training.labels == 1, training.groups, INNER_FOLDS) if tuned else []
    scores = iter(
        pooled_scores(training.labels, (held_out_predictions(tuned, training, f) for f in inner)) if tuned else ()
    )
    winners = [
        grid[best(grid, np.array([next(scores) for _ in grid]))] if len(grid) > 1 else grid[0] for grid in task.grids
    ]
    return {position: outcome(model, held_out) for position, model in fit_each(winners, training, details=False)}


def _metrics(data: Training, split: list[Fold], said: list[Arrays]) -> Iterator[tuple[str, dict[str, float]]]:
    """Predictions are pooled over the folds. AUC is averaged, since two models' scores are not on one scale."""
    truths: dict[str, list[Array]] = {"bag": [data.labels[held_out] == 1 for _, held_out in split]}
    if data.instance_labels is not None and "instance_predicted" in said[0]:
        truths["instance"] = [data.instance_labels[data.bags.rows_of(held_out)] == 1 for _, held_out in split]
    for level, truth in truths.items():
        predicted, scores = ([each[f"{level}_{kind}"] for each in said] for kind in ("predicted", "score"))
        pooled = all_metrics(np.concatenate(truth), np.concatenate(predicted), np.concatenate(scores))
        yield level, pooled | {"auc": pd.Series(map(auc, truth, scores)).mean()}
