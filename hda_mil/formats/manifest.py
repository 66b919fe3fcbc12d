"""A manifest: one set of bags as CSV, with a row for each window."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

from hda_mil.formats.table import as_text, column_name, from_text, read_table, render_rows
from hda_mil.records import Bag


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
    group: int


class Manifest(NamedTuple):
    path: Path
    rows: list[Row]
    lines: tuple[int, ...]
    """Each row's line in the file."""


def rows_of(bags: Iterable[Bag], window: int) -> Iterator[Row]:
    for bag_id, (bag_label, frame, group, windows) in enumerate(bags):
        key = str(frame.key)
        for x, y, label in windows:
            yield Row(bag_id, bag_label, frame.sequence, key, x, y, window, window, label, group)


def as_cells(row: Row) -> tuple[object, ...]:
    return *row[:2], as_text(row.sequence), as_text(row.frame), *row[4:]


def render_manifest(rows: Iterable[Row]) -> bytes:
    return render_rows([Row._fields]) + render_rows(map(as_cells, rows))


def read_manifest(path: Path) -> Manifest:
    required = {column_name(name) for name in Row._fields}
    table = read_table(path, required.issubset, ", ".join(Row._fields))
    columns = [table.texts(name) if name in ("sequence", "frame") else table.integers(name) for name in Row._fields]
    return Manifest(path, list(map(Row._make, zip(*columns, strict=True))), table.lines)


def parse_rendered(content: bytes) -> NDArray[Any]:
    """Records with the fields of `Row`, from bytes as `render_manifest` makes them. Far faster than `read_manifest`."""
    fields = [(name, object if kind is str else np.int64) for name, kind in get_type_hints(Row).items()]
    rows = np.loadtxt(io.BytesIO(content), fields, None, ",", skiprows=1, ndmin=1, encoding="utf-8", quotechar='"')
    if b"'" in content:
        for name in ("sequence", "frame"):
            rows[name] = list(map(from_text, rows[name]))
    return rows
