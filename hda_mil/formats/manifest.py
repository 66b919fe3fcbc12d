"""A manifest: one set of bags as CSV, with a row for each window."""

import io
from collections.abc import Iterable, Iterator, Sequence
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

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    def cells(self) -> tuple[object, ...]:
        label = "" if self.instance_label == UNKNOWN else self.instance_label
        place = as_text(self.sequence), as_text(self.frame), self.x, self.y, self.width, self.height
        cells = self.bag_id, self.bag_label, *place, label, self.group
        return cells if self.cover is None else (*cells, _cover_text(self.cover))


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


def columns(*, has_cover: bool) -> tuple[str, ...]:
    return Row._fields if has_cover else Row._fields[:-1]


def render_manifest(rows: Sequence[Row]) -> bytes:
    return render_rows([columns(has_cover=rows[0].cover is not None)]) + render_rows(row.cells() for row in rows)


def parse_manifest(content: bytes) -> Records:
    """The inverse of `render_manifest`. Raises ValueError for other bytes."""
    as_saved = {"sequence": object, "frame": object, "instance_label": "U20", "cover": np.float64}
    has_cover = content.partition(b"\n")[0].endswith(b",cover")
    fields = [(name, as_saved.get(name, np.int64)) for name in columns(has_cover=has_cover)]
    saved = np.loadtxt(io.BytesIO(content), fields, None, ",", skiprows=1, ndmin=1, encoding="utf-8", quotechar='"')
    saved["instance_label"][saved["instance_label"] == ""] = str(UNKNOWN)
    records = saved.astype([(name, np.int64 if name == "instance_label" else kind) for name, kind in fields])
    if b"'" in content:
        for name in ("sequence", "frame"):
            records[name] = list(map(from_text, records[name]))
    return records


def as_rows(records: Records) -> list[Row]:
    return [Row(*values) for values in records.tolist()]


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
    names = columns(has_cover="cover" in table.columns)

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
