"""A model's predictions for the bags of a file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.table import column_name
from hda_mil.models.applying import features_difference
from hda_mil.models.columns import by_name
from hda_mil.models.model import Model
from hda_mil.sources.bag_files import load_unlabelled_bags

_INSTANCES_IN_BATCH = 8192


class BagPrediction(NamedTuple):
    file: Path
    bag: str
    """Its id in the file."""
    log_odds: float
    witness: int | None
    """Which of the bag's instances scores highest, from 0. None if the learner scores no instances."""

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


def predict_bag_file(model: Model, name: str, file: Path, **columns: Any) -> list[BagPrediction]:
    """`name` is the model's, for errors. `columns` are those of `load_unlabelled_bags`."""
    data = _load(file, model.feature_names or (), columns)
    bags = by_name(data.bags, model.feature_names, file)
    _check_features(model, name, file, width=bags[0].shape[1])
    batch_length = max(1, int(_INSTANCES_IN_BATCH / np.mean([len(bag) for bag in bags])))
    predictions = []
    for start in range(0, len(bags), batch_length):
        batch = slice(start, start + batch_length)
        for bag, bag_id in zip(bags[batch], data.bag_ids[batch], strict=True):
            if not np.isfinite(bag).all():
                raise InputError(f"{file}: bag {bag_id} holds NaN or infinity. Fill it in or drop the instance.")
        log_odds, scores = model.score_bags_and_instances(bags[batch])
        for i, bag_id in enumerate(data.bag_ids[batch]):
            witness = None if scores is None else int(scores[i].argmax())
            predictions.append(BagPrediction(file, str(bag_id), float(log_odds[i]), witness))
    return predictions


def _load(file: Path, feature_names: Sequence[str], columns: dict[str, Any]) -> BagData:
    """A column `y` is a feature beside a label, but passes for the label in a file that has none."""
    data = load_unlabelled_bags(file, **columns)
    mistaken = [name for name in data.left_out if name in feature_names and column_name(name) == "y"]
    if not mistaken:
        return data
    given = columns.get("keep") or ()
    keep = [given] if isinstance(given, str | int) else list(given)
    return load_unlabelled_bags(file, columns.get("group"), columns.get("ignore", ()), keep + mistaken)


def _check_features(model: Model, name: str, file: Path, width: int) -> None:
    """A run's features file also says how it was made, which tells apart features of the same width."""
    if width != model.n_features:
        raise InputError(
            f"{file}: its instances have {width} features, but {name} was trained on {model.n_features}. "
            "Give bags with the same columns as in training."
        )
    if model.pictures is None or file.suffix.lower() != ".npz":
        return
    made_by = read_arrays(file, skip="X").get("made_by")
    if made_by is None:
        return
    if difference := features_difference(model.pictures.identity, json.loads(str(made_by))):
        raise InputError(f"{file}: has other features than {name}: {difference}. Give it the pictures themselves.")
