"""The tables of results, as CSV."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from hda_mil.formats.table import as_text, from_text

_TEXT_COLUMNS = ("set", "train_set", "method", "kernel", "level", "metric", "termination", "other_settings", "dataset")


def render_frame(table: pd.DataFrame) -> str:
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = {name: _mapped(column, as_text) for name, column in text.items()}
    return table.assign(**safe).to_csv(index=False, lineterminator="\n")  # type: ignore[arg-type]


def read_frame(path: Path) -> pd.DataFrame:
    """Text stays text, even `NA` or `02`; what does not apply is "" in text and NaN among numbers."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
    )
    return table.assign(**{name: _mapped(table[name].fillna(""), from_text) for name in _TEXT_COLUMNS if name in table})


def joined_frames(new: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Rows that were read from a file, under new ones. Scores stay in single precision, and so keep their digits."""
    if stored.empty:
        return new
    if "score" in stored:
        stored = stored.astype({"score": "float32"})
    return stored if new.empty else pd.concat([new, stored], ignore_index=True)


def _mapped(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    changes = {cell: change(cell) for cell in column.unique() if isinstance(cell, str) and change(cell) != cell}
    return column.replace(changes) if changes else column
