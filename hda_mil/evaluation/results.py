"""A study's outcome as long tables."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hda_mil.evaluation.grid.hits import hit_by_chance, hit_rate
from hda_mil.evaluation.metrics import all_metrics, auc
from hda_mil.evaluation.study import Fit, Selection
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.sampling.sets import SetId

_IDENTITY = ("replicate", "train_set", "train_rate", "method", "kernel")


def sets_table(files: Mapping[SetId, Path], *, with_hits: bool) -> pd.DataFrame:
    """The numbers of bags and instances in each set."""
    rows = []
    for which, path in files.items():
        columns = read_arrays(path, skip="X")
        positive = columns.get("true_label", columns["bag_label"]) == 1
        instance_labels = columns.get("instance_label")
        row = {
            "replicate": which.replicate,
            "set": which.name,
            "positive_bags": len(np.unique(columns["bag_id"][positive])),
            "negative_bags": len(np.unique(columns["bag_id"][~positive])),
            "in_positive_bags": positive.sum(),
            "positive_instances": np.nan if instance_labels is None else instance_labels.sum(),
            "in_negative_bags": (~positive).sum(),
        }
        if with_hits and instance_labels is not None:
            row["hit_by_chance"] = hit_by_chance(columns["bag_id"][positive], instance_labels[positive])
        rows.append(row)
    return pd.DataFrame(rows)


def results_table(fits: Sequence[Fit], testing: Mapping[int, BagData], *, with_hits: bool) -> pd.DataFrame:
    rows = []
    for fit in fits:
        data = testing[fit.on.replicate]
        for level in ("bag", "instance"):
            labels = _labels(data, level)
            if labels is None or f"{level}_score" not in fit.predictions:
                continue
            predicted, scores = fit.predictions.get(f"{level}_predicted"), fit.predictions[f"{level}_score"]
            if predicted is None:
                metrics = {"auc": auc(labels == 1, scores)}
            else:
                metrics = all_metrics(labels == 1, predicted, scores)
            if with_hits and level == "bag" and "instance_score" in fit.predictions:
                hit = hit_rate(data, fit.predictions["instance_score"])
                if hit is not None:
                    metrics["hit"] = hit
            rows += [
                _identity(fit) | {"level": level, "metric": name, "value": value} for name, value in metrics.items()
            ]
    return pd.DataFrame(rows)


def selection_table(selections: Sequence[Selection]) -> pd.DataFrame:
    rows = []
    for selection in selections:
        on, candidates, scores, aucs, _ = selection
        of_kernels, winner = set(map(selection.best, selection.kernels)), selection.best()
        rows += [
            {"replicate": on.replicate, "train_set": on.name, "method": method.id, "kernel": kernel}
            | settings_columns(settings)
            | {"balanced_accuracy": scores[i], "best_of_kernel": int(i in of_kernels), "chosen": int(i == winner)}
            | ({} if aucs is None else {"auc": aucs[i]})
            for i, (method, kernel, settings) in enumerate(candidates)
        ]
    return pd.DataFrame(rows)


def models_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Each fitted model's settings, and what it reports of its own fit."""
    return pd.DataFrame(
        _identity(fit)
        | settings_columns(fit.candidate.settings)
        | {name: value.item() for name, value in fit.predictions.items() if not value.ndim}
        for fit in fits
    ).convert_dtypes()


def scores_table(fits: Sequence[Fit], testing: Mapping[int, BagData], level: str) -> pd.DataFrame:
    """Every model's score for every bag or, at the level "instance", for every row of Testing's manifest."""
    models = []
    columns: dict[str, list[Array]] = {name: [] for name in ("bag_id", "row", "label", "predicted", "score")}
    for fit in fits:
        data = testing[fit.on.replicate]
        scores = fit.predictions.get(f"{level}_score")
        if scores is None:
            continue
        predicted = fit.predictions.get(f"{level}_predicted")
        unknown = np.full(len(scores), np.nan)
        labels = _labels(data, level)
        models.append(_identity(fit) | {"C": fit.candidate.settings.get("C")})
        columns["bag_id"].append(data.bag_ids if level == "bag" else np.repeat(data.bag_ids, list(map(len, data.bags))))
        columns["row"].append(np.arange(len(scores)))
        columns["label"].append(unknown if labels is None else labels)
        columns["predicted"].append(unknown if predicted is None else predicted.astype(int))
        columns["score"].append(scores.astype(np.float32))

    model_of_row = np.repeat(range(len(models)), list(map(len, columns["row"])))
    table = pd.DataFrame(models, columns=[*_IDENTITY, "C"]).loc[model_of_row]
    for name, parts in columns.items():
        table[name] = np.concatenate(parts) if parts else np.empty(0)
    if table.predicted.isna().any():
        table["predicted"] = table.predicted.astype("Int64")  # so that the others are still written as 0 and 1
    return table.drop(columns="row") if level == "bag" else table


def _identity(fit: Fit) -> dict[str, Any]:
    values = fit.on.replicate, fit.on.name, fit.on.rate or np.nan, fit.candidate.method.id, fit.candidate.kernel
    return dict(zip(_IDENTITY, values, strict=True))


def settings_columns(settings: Mapping[str, Any]) -> dict[str, Any]:
    usual = {name: settings.get(name) for name in ("C", "width", "degree")}
    others = {name: value for name, value in settings.items() if name not in (*usual, "kernel")}
    return usual | {"other_settings": json.dumps(others, default=repr) if others else None}


def _labels(testing: BagData, level: str) -> Array | None:
    """1 or 0 for each bag, or for each instance. None where the instances have no labels."""
    if level == "bag":
        return testing.labels
    return None if testing.instance_labels is None else np.concatenate(testing.instance_labels)
