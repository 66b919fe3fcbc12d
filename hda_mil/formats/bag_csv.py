"""Bags as CSV with a row for each instance: `label,bag,features…`, any order under a header, or UCI's MUSK."""

import re
from collections import Counter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hda_mil.errors import InputError
from hda_mil.files import read_text
from hda_mil.formats.bag_data import BagData, bag_names
from hda_mil.formats.numbers import is_number, parse_matrix, render_matrix
from hda_mil.formats.table import TITLE_LINES, as_text, column_name, from_text, split_rows

_ROLES = {
    "label": ("baglabel", "label", "class", "target", "y"),
    "bag": ("bagid", "bag", "bagname", "moleculename", "molecule"),
    "instance_label": ("instancelabel", "instlabel"),
    "group": ("group",),
}
_NOT_FEATURES = {"", "unnamed0", "index", "id", "instance", "instanceid", "instancename", "conformationname"}
_NOT_FEATURES |= {name for names in _ROLES.values() for name in names} - {"y"}


def read_bag_csv(path: Path, positive: str | None) -> BagData:
    numbered = [(n, line) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip(' \t,;|"')]
    numbered = [(n, line) for n, line in numbered if not line.startswith(("# ", "sep="))]
    separator = _separator(path, [line for _, line in numbered[-5:]])
    rows = [_cells(path, line, separator) for _, line in numbered[:TITLE_LINES]]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    start = next((i for i, row in enumerate(rows) if not _is_title(row, width)), 0)
    if width < 3 or len(rows[start]) != width:
        raise InputError(
            f"{path}, line {numbered[start][0]}: has {len(rows[start])} cells, and other rows have {width}."
        )
    header = [column_name(cell) for cell in rows[start]] if _is_header(rows[start]) else None
    if not (body := numbered[start + (header is not None) :]):
        raise InputError(f"{path}: has a header but no rows.")

    ends = []  # each row without its features, which NumPy parses many times faster
    named = _named_columns(path, header) if header else {}
    text_columns = {*named.values(), *(i for i, name in enumerate(header or ()) if name in _NOT_FEATURES)}
    for number, line in body:
        cells = _cells(path, line, separator)
        if len(cells) != width:
            raise InputError(f"{path}, line {number}: has {len(cells)} cells, and other rows have {width}.")
        ends.append({i: cells[i].strip() for i in text_columns | {0, 1, width - 1}})
    if not named:
        named, text_columns = _unnamed_columns(path, ends, width)
    columns = {role: [from_text(cells[i]) for cells in ends] for role, i in named.items()}
    for role, cells in columns.items():
        if "" in cells:
            raise InputError(f"{path}, line {body[cells.index('')][0]}: the {role} is empty.")
    X = parse_matrix(path, body, separator, [i for i in range(width) if i not in text_columns])
    arrays = {role: np.array(cells) if "label" in role else bag_names(cells) for role, cells in columns.items()}
    return BagData.from_columns(
        path, {"X": X, "bag_id": arrays.pop("bag"), "bag_label": arrays.pop("label"), **arrays}, positive
    )


def write_bag_csv(file: BinaryIO, data: BagData) -> None:
    """Without a header, as the field's benchmark files are."""
    for bag, label, name in zip(data.bags, data.labels, data.bag_ids, strict=True):
        start = f"{label},{as_text(str(name))},".encode()
        file.writelines(start + row + b"\n" for row in render_matrix(bag))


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
    if "bag" not in named and "id" in header[:2] and named.get("label") in (0, 1):
        named["bag"] = header.index("id")
    if named and not {"label", "bag"} <= named.keys():
        raise InputError(f"{path}: the header needs a column named label and one named bag.")
    return named


def _unnamed_columns(path: Path, ends: list[dict[int, str]], width: int) -> tuple[dict[str, int], set[int]]:
    first, second = ({cells[i].lower() for cells in ends} for i in (0, 1))
    if all(re.match("(non-)?musk-.", name) for name in first):  # molecule, conformation, features, class
        return {"bag": 0, "label": width - 1}, {0, 1, width - 1}
    if len(first) > 2 >= len(second):
        raise InputError(f"{path}: the label must come before the bag, unless a header names them bag and label.")
    return {"label": 0, "bag": 1}, {0, 1}
