"""A manifest: one set of bags as CSV, with a row for each window."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.geometry import Box
from hda_mil.core.records import UNKNOWN, Bag
from hda_mil.errors import InputError
from hda_mil.formats.table import as_text, column_name, from_text, read_table, render_rows

COVER_DIGITS = 6
Records = NDArray[Any]
"""A manifest as an array with a field for each column."""


class Row(NamedTuple):
    bag_id: int
    bag_label: int
    sequence: str
    frame: str
    x: int
    y: int
    width: int
    height: int
    instance_label: int
    """An empty cell is `UNKNOWN`."""
    group: int
    cover: float | None = None
    """Only manifests from masks have this column."""
    true_label: int | None = None
    """Only training manifests with label noise have this column. Their `bag_label` is what learners are told."""

    @property
    def truth(self) -> int:
        """The bag's label without noise."""
        return self.bag_label if self.true_label is None else self.true_label

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    def cells(self) -> tuple[object, ...]:
        label = "" if self.instance_label == UNKNOWN else self.instance_label
        place = as_text(self.sequence), as_text(self.frame), self.x, self.y, self.width, self.height
        cells: tuple[object, ...] = self.bag_id, self.bag_label, *place, label, self.group
        if self.cover is not None:
            cells += (_cover_text(self.cover),)
        if self.true_label is not None:
            cells += (self.true_label,)
        return cells


class Manifest(NamedTuple):
    path: Path
    rows: list[Row]
    lines: tuple[int, ...]
    """Each row's line in the file."""


def rows_of(bags: Iterable[Bag], side: int) -> Iterator[Row]:
    for bag_id, (bag_label, frame, group, windows) in enumerate(bags):
        key = str(frame.key)
        for x, y, label, cover in windows:
            yield Row(bag_id, bag_label, frame.sequence, key, x, y, side, side, label, group, cover)


def columns(*, has_cover: bool, has_noise: bool = False) -> tuple[str, ...]:
    present = {"cover": has_cover, "true_label": has_noise}
    return tuple(name for name in Row._fields if present.get(name, True))


def true_labels(records: Records) -> NDArray[np.int64]:
    """For each row, its bag's label without noise."""
    return records["true_label" if "true_label" in (records.dtype.names or ()) else "bag_label"]


def render_manifest(rows: Sequence[Row]) -> bytes:
    header = columns(has_cover=rows[0].cover is not None, has_noise=rows[0].true_label is not None)
    return render_rows([header]) + render_rows(row.cells() for row in rows)


def parse_manifest(content: bytes) -> Records:
    """The inverse of `render_manifest`. Raises ValueError for other bytes."""
    as_saved = {"sequence": object, "frame": object, "instance_label": "U20", "cover": np.float64}
    header = content.partition(b"\n")[0].split(b",")
    names = columns(has_cover=b"cover" in header, has_noise=b"true_label" in header)
    fields = [(name, as_saved.get(name, np.int64)) for name in names]
    saved = np.loadtxt(io.BytesIO(content), fields, None, ",", skiprows=1, ndmin=1, encoding="utf-8", quotechar='"')
    saved["instance_label"][saved["instance_label"] == ""] = str(UNKNOWN)
    records = saved.astype([(name, np.int64 if name == "instance_label" else kind) for name, kind in fields])
    if b"'" in content:
        for name in ("sequence", "frame"):
            records[name] = list(map(from_text, records[name]))
    return records


def as_rows(records: Records) -> list[Row]:
    names = records.dtype.names or ()
    by_column = [records[name].tolist() if name in names else repeat(None) for name in Row._fields]
    return list(map(Row, *by_column))


def read_manifest(path: Path) -> Manifest:
    """A manifest however a spreadsheet has saved it."""
    content, lines = restore_manifest(path)
    try:
        return Manifest(path, as_rows(parse_manifest(content)), lines)
    except ValueError as error:
        raise InputError(f"{path}: is not a manifest ({error}). Restore it.") from error


def restore_manifest(path: Path) -> tuple[bytes, tuple[int, ...]]:
    """The file's cells, saved as `render_manifest` saves them, and the line that each row came from."""
    required = columns(has_cover=False)
    table = read_table(path, set(map(column_name, required)).issubset, ", ".join(required))
    names = columns(has_cover="cover" in table.columns, has_noise=column_name("true_label") in table.columns)

    def column(name: str) -> Iterable[object]:
        if name in ("sequence", "frame"):
            return map(as_text, table.texts(name))
        if name == "instance_label" and not any(table.texts(name)):
            return table.texts(name)
        if name == "cover":
            return ["" if cover is None else _cover_text(cover) for cover in table.numbers(name)]
        return table.integers(name)

    return render_rows([names, *zip(*map(column, names), strict=True)]), table.lines


def _cover_text(cover: float) -> str:
    return f"{cover:.{COVER_DIGITS}f}".rstrip("0").rstrip(".")
