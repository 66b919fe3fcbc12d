"""Bags as CSV with a row for each instance: `label,bag,features…`, any order under a header, MUSK's or MILL's."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hda_mil.core.labels import meaning
from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData, bag_names
from hda_mil.formats.bags.columns import Choices, Columns
from hda_mil.formats.bags.id_columns import is_index_heading
from hda_mil.formats.bags.numbers import is_number, render_matrix
from hda_mil.formats.bags.text_rows import TextRows, read_features
from hda_mil.formats.table import TITLE_LINES, as_text, column_name, find_first_row, split_line

_SEPARATORS = ";\t|, "  # a comma comes late, since it may be the decimal mark
_ROLES = {
    "bag_label": ("baglabel", "label", "class", "target", "y"),
    "bag_id": ("bagid", "bag", "bagname", "moleculename", "molecule"),
    "instance_label": ("instancelabel", "instlabel"),
}
_LABEL_NAMES = {*_ROLES["bag_label"], *_ROLES["instance_label"]} - {"y"}  # beside a label, y is a coordinate
_GROUPS_MARK = re.compile(r"[,;\t]-?[\d.]+e[+-]00\d\d\b")


def read_bag_csv(path: Path, text: str, choices: Choices) -> BagData:
    headings, rows = _find_rows(path, text)
    columns = Columns.of(path, headings, choices)
    roles = _named_roles(columns)
    if roles:
        texts = rows.texts(roles.values())
    else:
        roles, texts = _placed_roles(rows, columns)
    if columns.group is not None:
        roles["group"] = columns.group
        texts |= rows.texts([columns.group])
    other_labels = {i for i, heading in enumerate(headings) if column_name(heading) in _LABEL_NAMES} - columns.kept
    taken = {*roles.values(), *other_labels}
    roles.pop("instance", None)  # an instance's name is of no use

    arrays = {}
    for role, i in roles.items():
        if "" in texts[i]:
            raise InputError(f"{path}, line {rows.lines[texts[i].index('')][0]}: the {role} is empty.")
        arrays[role] = np.array(texts[i]) if "label" in role else bag_names(texts[i])
    labels = [values for role, values in arrays.items() if "label" in role]
    features = read_features(rows, columns, [i for i in columns.unused() if i not in taken], arrays["bag_id"], *labels)
    data = BagData.from_columns(path, {"X": features.X, **arrays}, choices.positive)
    return replace(data, left_out=columns.names(set(range(rows.width)) - {*roles.values(), *features.positions}))


def write_bag_csv(file: BinaryIO, data: BagData) -> None:
    """Without a header, as the field's benchmark files are. Bags that have groups are marked: see `says_grouped`."""
    for bag, label, name in zip(data.bags, data.labels, data.bag_ids, strict=True):
        start = f"{label},{as_text(str(name))},".encode()
        rows = render_matrix(bag)
        if data.groups is not None:
            rows = list(map(_marked, rows))
        file.writelines(start + row + b"\n" for row in rows)


def says_grouped(text: str) -> bool:
    """Whether `write_bag_csv` wrote these rows from bags that had groups.

    A comment or a further column would break other programs' reading. So the mark is a spelling that changes no
    value: each row's first feature has an exponent of four digits, as in `0.25e+0000`.
    """
    return bool(_GROUPS_MARK.search(text, 0, 2**16))


def _marked(row: bytes) -> bytes:
    first, comma, others = row.partition(b",")
    digits, _, exponent = first.partition(b"e")
    return b"%se%+05d%s%s" % (digits, int(exponent or 0), comma, others)


def _find_rows(path: Path, text: str) -> tuple[list[str], TextRows]:
    """The headings, which are empty if there is no header, and the rows under them."""
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(' \t,;|"') and not line.startswith("sep=")
    ]
    comments = [line[2:] for _, line in lines[:TITLE_LINES] if line.startswith("# ")]
    lines = [(number, line) for number, line in lines if not line.startswith("# ")]
    top = "\n".join(line for _, line in lines[:TITLE_LINES])
    first = find_first_row(path, top, _is_first_row, _SEPARATORS)
    if first is None:
        raise InputError(f"{path}: is not a bag file. Each row needs a label, a bag and at least one feature.")
    separator, width, lines = first.separator, first.usual_width, lines[first.line - 1 :]

    header = [cell.strip() for cell in split_line(path, lines[0][1], separator)]
    if len(header) == width and _is_header(header):
        lines = lines[1:]
    else:  # np.savetxt writes its header as a comment
        header = [cell.strip() for cell in split_line(path, comments[-1], separator)] if comments else []
        if len(header) != width or not _names_label_and_bag(header):
            header = [""] * width
    if not lines:
        raise InputError(f"{path}: has a header but no rows.")
    return header, TextRows(path, separator, width, lines)


def _is_first_row(row: list[str], usual_width: int) -> bool:
    """A short row of words is a title. A short row of numbers is none, but damage."""
    is_title = len(row) < usual_width and sum(map(is_number, row)) <= len(row) // 2
    return usual_width >= 3 and not is_title


def _is_header(row: list[str]) -> bool:
    if _names_label_and_bag(row) or not any(map(is_number, row[2:])):
        return True
    starts_with_heading = is_index_heading(row[0]) or column_name(row[0]) in _LABEL_NAMES
    if starts_with_heading and row[0] not in ("+", "-") and not is_number(row[1]):
        return True
    numbered = row if row[0] else row[1:]  # pandas numbers its columns, after a blank for its index
    return len(row) > 4 and numbered == list(map(str, range(len(numbered))))


def _names_label_and_bag(row: list[str]) -> bool:
    names = set(map(column_name, row))
    return bool(names & set(_ROLES["bag_label"])) and bool(names & set(_ROLES["bag_id"]))


def _named_roles(columns: Columns) -> dict[str, int]:
    """Empty if the header names neither the label nor the bag, so that their places must tell."""
    places: dict[str, int] = {}
    for i, heading in enumerate(columns.headings):
        if i not in columns.ignored and i not in columns.kept:
            places.setdefault(column_name(heading), i)
    if {"sequence", "frame", "instancelabel"} <= places.keys():
        raise InputError(
            f"{columns.path}: is a manifest, which has no features. Use its .npz file in the run's features/."
        )
    found = {role: [places[name] for name in names if name in places] for role, names in _ROLES.items()}
    roles = {role: positions[0] for role, positions in found.items() if positions}
    if "baglabel" in places and "label" in places:
        roles.setdefault("instance_label", places["label"])
    leading = [i for name, i in places.items() if name == "id" or not is_index_heading(name)][:2]
    if places.get("id") in leading and roles.get("bag_label") in leading:
        roles.setdefault("bag_id", places["id"])
    if roles and not {"bag_label", "bag_id"} <= roles.keys():
        raise InputError(f"{columns.path}: the header needs a column named label and one named bag.")
    return roles


def _placed_roles(rows: TextRows, columns: Columns) -> tuple[dict[str, int], dict[int, list[str]]]:
    """The roles that the first columns' places and contents give them, and those columns' cells."""
    order = [i for i in range(rows.width) if i not in columns.ignored]
    if any(columns.headings):  # an index may stand in front, as may the groups
        order = [i for i in order if not re.fullmatch(r"|unnamed0\d*|level0|index", column_name(columns.headings[i]))]
    if order and columns.group in (order[0], order[-1]):
        order.remove(columns.group)
    if len(order) < 3:
        raise InputError(f"{rows.path}: needs columns for a label, a bag and at least one feature.")
    texts = rows.texts({*order[:4], order[-1]})
    first, second = texts[order[0]], texts[order[1]]

    if all(re.match("(non-)?musk-.", name, re.IGNORECASE) for name in set(first)):
        roles = {"bag_id": order[0], "bag_label": order[-1]}
        if not any(map(is_number, second)):  # UCI's files name each conformation
            roles["instance"] = order[1]
        return roles, texts
    if len(order) > 3 and _is_mill(*(texts[i] for i in order[:4])):
        return {"instance": order[0], "bag_id": order[1], "instance_label": order[2]}, texts
    if _kinds(first) > 2 and (_kinds(second) <= 2 or len(set(first)) == len(first)):
        raise InputError(
            f"{rows.path}: the label must come before the bag, unless a header names them bag and label. If column "
            f"{columns.name(order[0])} is an index or an id, pass it to --ignore or --group."
        )
    return {"bag_label": order[0], "bag_id": order[1]}, texts


def _is_mill(instances: list[str], bags: list[str], labels: list[str], feature: list[str]) -> bool:
    """MILL's rows are `instance,bag,instance label,features…`, and those of a bag are adjacent."""
    if _kinds(instances) <= 2 or _kinds(labels) > 2 or {meaning(name) for name in set(bags)} <= {"0", "1"}:
        return False
    if _is_runs(feature) and len(set(feature)) > len(set(bags)) and 2 * len(set(feature)) <= len(feature):
        return False  # as likely index,patient,label,bag
    return _is_runs(bags) and len(set(zip(instances, bags, strict=True))) == len(bags)


def _is_runs(cells: list[str]) -> bool:
    """Whether some cells are equal, and all that are equal are adjacent."""
    return sum(1 for _ in groupby(cells)) == len(set(cells)) < len(cells)


def _kinds(cells: list[str]) -> int:
    """How many different labels the cells would be."""
    return len(set(map(meaning, set(cells))))
