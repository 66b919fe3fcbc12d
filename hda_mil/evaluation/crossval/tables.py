"""The outcomes of a cross-validation as long tables: by repeat, by fold and by bag."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.crossval.datasets import Dataset
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Candidate
from hda_mil.evaluation.metrics import all_metrics, auc
from hda_mil.evaluation.results import settings_columns
from hda_mil.formats.arrays import Arrays
from hda_mil.formats.bag_data import Array
from hda_mil.mil.folds import Fold

Row = dict[str, Any]


class Tables(NamedTuple):
    """Each is written to the CSV file of its name."""

    results: pd.DataFrame
    fold_scores: pd.DataFrame
    fold_settings: pd.DataFrame
    bag_scores: pd.DataFrame


def tabulate(dataset: Dataset, grids: Sequence[list[Candidate]], cache: Cache) -> Tables:
    """From a cache that has every method's outcome on every fold."""
    results, fold_scores, fold_settings, bag_scores = [], [], [], []
    for repeat, split in enumerate(dataset.splits):
        for grid in grids:
            method = grid[0].method.id
            outcomes = [cache.get(grid, repeat, number) or {} for number in range(len(split))]
            of_repeat = {"repeat": repeat, "method": method}
            results += [of_repeat | row for row in _metric_rows(dataset.data, split, outcomes)]
            bag_scores.append(pd.DataFrame(of_repeat | _bag_columns(dataset, split, outcomes)))
            for number, (fold, outcome) in enumerate(zip(split, outcomes, strict=True)):
                of_fold = of_repeat | {"fold": number}
                chosen = grid[int(outcome["chosen"])]
                fold_scores += [of_fold | row for row in _metric_rows(dataset.data, [fold], [outcome])]
                fold_settings.append(of_fold | {"kernel": chosen.kernel} | settings_columns(chosen.settings))
    tables = *map(pd.DataFrame, (results, fold_scores, fold_settings)), pd.concat(bag_scores, ignore_index=True)
    return Tables(*(table.assign(dataset=dataset.name) for table in tables))


def joined(of_datasets: Sequence[Tables]) -> Tables:
    return Tables(*(pd.concat(parts, ignore_index=True) for parts in zip(*of_datasets, strict=True)))


def _metric_rows(data: Training, folds: list[Fold], outcomes: list[Arrays]) -> Iterator[Row]:
    """Predictions are pooled over the folds. AUC is averaged, since two models' scores are not on one scale."""
    truths: dict[str, list[Array]] = {"bag": [data.labels[held_out] == 1 for _, held_out in folds]}
    if data.instance_labels is not None and all("instance_score" in outcome for outcome in outcomes):
        truths["instance"] = [data.instance_labels[data.bags.rows_of(held_out)] == 1 for _, held_out in folds]
    for level, truth in truths.items():
        scores = [outcome[f"{level}_score"] for outcome in outcomes]
        metrics = {}
        if f"{level}_predicted" in outcomes[0]:
            predicted = [outcome[f"{level}_predicted"] for outcome in outcomes]
            metrics = all_metrics(np.concatenate(truth), np.concatenate(predicted), np.concatenate(scores))
        aucs = [value for value in map(auc, truth, scores) if not np.isnan(value)]
        metrics["auc"] = float(np.mean(aucs)) if aucs else np.nan
        for metric, value in metrics.items():
            yield {"level": level, "metric": metric, "value": value}


def _bag_columns(dataset: Dataset, split: list[Fold], outcomes: list[Arrays]) -> dict[str, Array]:
    """Each bag in the file's order, as the model that never saw it calls it."""
    held_out = [bags for _, bags in split]
    order = np.argsort(np.concatenate(held_out))
    return {
        "fold": np.repeat(np.arange(len(split)), list(map(len, held_out)))[order],
        "bag_id": dataset.bag_ids,
        "label": dataset.data.labels,
        "predicted": np.concatenate([outcome["bag_predicted"] for outcome in outcomes])[order].astype(np.int64),
        "score": np.concatenate([outcome["bag_score"] for outcome in outcomes])[order],
    }
