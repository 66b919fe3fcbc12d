"""`predictions.csv`, written as the predictions come."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from hda_mil.formats.table import as_text, from_text, render_rows
from hda_mil.models.applying import Prediction, is_positive
from hda_mil.models.bag_predictions import BagPrediction

_COLUMNS = ("file", "frame", "probability", "predicted", "x", "y", "width", "height")
_BAG_COLUMNS = ("bag", "witness")


class PredictionTable:
    """`classes` are the negative label and the positive one. The bags' columns are there only `with_bags`."""

    def __init__(self, file: BinaryIO, classes: tuple[Any, Any], *, with_bags: bool) -> None:
        self._file = file
        self._labels = [as_text(label) if isinstance(label, str) else label for label in classes]
        self._columns = _COLUMNS + _BAG_COLUMNS if with_bags else _COLUMNS
        file.write(render_rows([self._columns]))

    def add(self, predictions: Iterable[Prediction | BagPrediction]) -> None:
        rows = map(self._cells, predictions)
        self._file.write(render_rows(map(cells.get, self._columns) for cells in rows))

    def adding(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """The same predictions, each added as it passes."""
        for prediction in predictions:
            self.add([prediction])
            yield prediction

    def _cells(self, prediction: Prediction | BagPrediction) -> dict[str, object]:
        probability = prediction.probability
        cells = {"probability": probability, "predicted": self._labels[is_positive(probability)]}
        if isinstance(prediction, BagPrediction):
            file = prediction.file
            cells |= {"bag": as_text(prediction.bag), "witness": prediction.witness}
        else:
            file, cells["frame"] = prediction.place
            if prediction.window:
                cells["x"], cells["y"], cells["width"], cells["height"] = prediction.window
        return cells | {"file": as_text(str(file))}


def read_predictions(path: Path) -> pd.DataFrame:
    """Names stay text, and whole numbers stay whole beside empty cells."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(("frame", "x", "y", "width", "height", "witness"), "Int64"),
        converters={"file": from_text, "bag": from_text},
        keep_default_na=False,
        na_values=[""],
    )
    if pd.api.types.is_string_dtype(table["predicted"]):
        table["predicted"] = table["predicted"].map(from_text)
    return table
