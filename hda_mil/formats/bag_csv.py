"""Bags as CSV with a row for each instance: `label,bag,features…`, any order under a header, or UCI's MUSK."""

import re
from collections import Counter
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.files import read_text
from hda_mil.formats.bag_data import BagData, bag_names
from hda_mil.formats.numbers import is_number, parse_matrix, render_matrix
from hda_mil.formats.table import TITLE_LINES, as_text, column_name, from_text, split_rows

_ROLES = {
    "bag_label": ("baglabel", "label", "class", "target", "y"),
    "bag_id": ("bagid", "bag", "bagname", "moleculename", "molecule"),
    "instance_label": ("instancelabel", "instlabel"),
    "group": ("group",),
}
_NOT_FEATURES = {"", "unnamed0", "index", "id", "instance", "instanceid", "instancename", "conformationname"}
_NOT_FEATURES |= {name for names in _ROLES.values() for name in names} - {"y"}


class _Layout(NamedTuple):
    separator: str
    width: int
    header: list[str]
    """Empty where there is none."""
    body: list[tuple[int, str]]
    """Lines with their numbers."""


def read_bag_csv(path: Path, positive: str | None) -> BagData:
    layout = _find_layout(path)
    roles = _named_columns(path, layout.header)
    not_features = {*roles.values(), *(i for i, name in enumerate(layout.header) if name in _NOT_FEATURES)}
    texts = _text_columns(path, layout, not_features | {0, 1, layout.width - 1})
    if not roles:
        roles, not_features = _unnamed_columns(path, texts, layout.width)
    columns = {}
    for role, i in roles.items():
        if "" in texts[i]:
            raise InputError(f"{path}, line {layout.body[texts[i].index('')][0]}: the {role} is empty.")
        columns[role] = np.array(texts[i]) if "label" in role else bag_names(texts[i])
    features = [i for i in range(layout.width) if i not in not_features]
    return BagData.from_columns(
        path, {"X": parse_matrix(path, layout.body, layout.separator, features), **columns}, positive
    )


def write_bag_csv(file: BinaryIO, data: BagData) -> None:
    """Without a header, as the field's benchmark files are."""
    for bag, label, name in zip(data.bags, data.labels, data.bag_ids, strict=True):
        start = f"{label},{as_text(str(name))},".encode()
        file.writelines(start + row + b"\n" for row in render_matrix(bag))


def _find_layout(path: Path) -> _Layout:
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip(' \t,;|"')]
    lines = [(number, line) for number, line in lines if not line.startswith(("# ", "sep="))]
    separator = _separator(path, [line for _, line in lines[-5:]])
    rows = [_cells(path, line, separator) for _, line in lines[:TITLE_LINES]]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    start = next((i for i, row in enumerate(rows) if not _is_title(row, width)), 0)
    if width < 3 or len(rows[start]) != width:
        raise _ragged(path, lines[start][0], rows[start], width)
    header = list(map(column_name, rows[start])) if _is_header(rows[start]) else []
    if not (body := lines[start + bool(header) :]):
        raise InputError(f"{path}: has a header but no rows.")
    return _Layout(separator, width, header, body)


def _text_columns(path: Path, layout: _Layout, wanted: set[int]) -> dict[int, list[str]]:
    """Only these are kept as text, since NumPy parses the features many times faster."""
    columns: dict[int, list[str]] = {i: [] for i in wanted}
    for number, line in layout.body:
        if len(cells := _cells(path, line, layout.separator)) != layout.width:
            raise _ragged(path, number, cells, layout.width)
        for i, column in columns.items():
            column.append(from_text(cells[i].strip()))
    return columns


def _ragged(path: Path, line: int, cells: list[str], width: int) -> InputError:
    return InputError(f"{path}, line {line}: has {len(cells)} cells, and other rows have {width}.")


def _separator(path: Path, last_lines: list[str]) -> str:
    """A comma comes late, since it may be the decimal mark."""
    for separator in ";\t|, ":
        if last_lines and max(len(_cells(path, line, separator)) for line in last_lines) >= 3:
            return separator
    raise InputError(f"{path}: is not a bag file. Each row needs a label, a bag and at least one feature.")


def _cells(path: Path, line: str, separator: str) -> list[str]:
    line = line.rstrip(separator + " ")
    if '"' in line:
        return next(split_rows(path, line, separator), (0, []))[1]
    return line.split(None if separator == " " else separator)


def _is_title(row: list[str], width: int) -> bool:
    """A short row of numbers is no title, but damage."""
    return len(row) < width and sum(map(is_number, row)) <= len(row) // 2


def _is_header(row: list[str]) -> bool:
    if column_name(row[0]) in _NOT_FEATURES and not is_number(row[1]):
        return True
    return not any(map(is_number, row[2:])) or (len(row) > 4 and row == list(map(str, range(len(row)))))


def _named_columns(path: Path, header: list[str]) -> dict[str, int]:
    """Empty if the header names neither the label nor the bag, so that their places must tell."""
    found = {role: [header.index(name) for name in names if name in header] for role, names in _ROLES.items()}
    if {"sequence", "frame", "instancelabel"} <= set(header):
        raise InputError(f"{path}: is a manifest, which has no features. Use its .npz file in the run's features/.")
    if "baglabel" in header and "label" in header and not found["instance_label"]:
        found["instance_label"] = [header.index("label")]
    named = {role: places[0] for role, places in found.items() if places}
    if "bag_id" not in named and "id" in header[:2] and named.get("bag_label") in (0, 1):
        named["bag_id"] = header.index("id")
    if named and not {"bag_label", "bag_id"} <= named.keys():
        raise InputError(f"{path}: the header needs a column named label and one named bag.")
    return named


def _unnamed_columns(path: Path, texts: dict[int, list[str]], width: int) -> tuple[dict[str, int], set[int]]:
    first, second = (set(map(str.lower, texts[i])) for i in (0, 1))
    if all(re.match("(non-)?musk-.", name) for name in first):  # molecule, conformation, features, class
        return {"bag_id": 0, "bag_label": width - 1}, {0, 1, width - 1}
    if len(first) > 2 >= len(second):
        raise InputError(f"{path}: the label must come before the bag, unless a header names them bag and label.")
    return {"bag_label": 0, "bag_id": 1}, {0, 1}
