"""Bags as a pandas DataFrame with a row for each instance."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.formats.bags.bag_table import bags_from_table
from hda_mil.formats.bags.columns import Choices
from hda_mil.formats.bags.rows import Rows

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")  # as pandas infers them


def bags_from_frame(frame: pd.DataFrame, choices: Choices) -> BagData:
    rows = FrameRows(frame)
    return bags_from_table(rows, rows.headings, choices)


class FrameRows(Rows):
    """A DataFrame's columns, followed by the named levels of its index."""

    path = "The DataFrame"
    how_to_name_columns = (
        "needs a column named label and one named bag. Name yours so with `rename(columns=…)`, or with "
        '`rename_axis("bag")` if the index holds the bags.'
    )

    def __init__(self, frame: pd.DataFrame) -> None:
        if frame.empty:
            raise InputError(f"{self.path}: is empty. It needs a row for each instance.")
        if frame.columns.nlevels > 1:
            raise InputError(f"{self.path}: has several levels of column names. Give each column one name.")
        levels: list[Any] = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.headings = [str(name).strip() for name in (*frame.columns, *levels)]
        [(commonest, count)] = Counter(self.headings).most_common(1)
        if count > 1:
            raise InputError(f"{self.path}: has {count} columns named {commonest!r}. Rename or drop all but one.")
        self.width = len(self.headings)
        self.index_columns = frozenset(range(frame.shape[1], self.width))
        self.may_go_by_place = pd.api.types.is_integer_dtype(frame.columns)  # as after reading a file with no header
        self._index = frame.index
        self._columns: list[Any] = [column for _, column in frame.items()]
        self._columns += [frame.index.get_level_values(name) for name in levels]

    def texts(self, positions: Collection[int]) -> dict[int, list[str]]:
        return {i: _as_texts(self._columns[i]) for i in positions}

    def matrix(self, positions: list[int]) -> Array:
        return np.column_stack([self._numbers(i) for i in positions])

    def place_of(self, row: int) -> str:
        return f"{self.path}, row {row} (index {self._index[row]})"

    def _numbers(self, position: int) -> Array:
        column, heading = self._columns[position], self.headings[position]
        kind = pd.api.types.infer_dtype(column)
        if kind not in _NUMBERS:
            raise InputError(
                f"{self.path}: column {heading} holds {kind} values, and a feature must be a number. Convert it, as "
                f"`pd.get_dummies` does, or pass ignore={heading!r} or group={heading!r}."
            )
        values = column.to_numpy(np.float32 if column.dtype == np.float32 else np.float64, na_value=np.nan)
        if not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            raise InputError(
                f"{self.place_of(row)}, column {heading}: {values[row]} is not a finite number. Fill it in, drop the "
                f"row, or pass ignore={heading!r}."
            )
        return values


def _as_texts(column: Any) -> list[str]:
    """Each distinct value is spelled only once. A missing one has the code −1, and so gets the last spelling."""
    codes, distinct = pd.factorize(column)
    spellings = [*(str(value).strip() for value in distinct), ""]
    return [spellings[code] for code in codes.tolist()]
