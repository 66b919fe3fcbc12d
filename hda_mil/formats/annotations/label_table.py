"""A table with a row for each picture, which gives its label, its part of the split, or its group."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.formats.table import TextTable, find_first_row, find_header, read_table, split_rows
from hda_mil.system.files import head, read_text

_NAMES = {  # the likeliest first
    "picture": "filepath imagepath imgpath path filename imagefilename file imagename imgname imagefile fname image "
    "picture photo img filenames images imageid imgid name id",
    "label": "label class classname labelname category categoryname target diagnosis labels classid categoryid "
    "labelid type",
    "split": "split subset partition set dataset isvalid fold",
    "group": "group groupid video videoid videoname sequence sequenceid clip patient patientid subject subjectid",
}
_PART_IF_VALID = {"true": "val", "1": "val", "false": "train", "0": "train"}  # fastai's column is_valid
_PLACES = re.compile(r"[xy](min|max|\d|tl|br|c|cent(er|re))?|c[xy]|left|top|frame|.*(box|polygon|pixels|points).*")
_FEWEST_COORDINATES = 4
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")
_PICTURE = re.compile(r".+\.(jpe?g|png|bmp|tiff?|webp|p[pg]m)", re.IGNORECASE)
_HEADER = "filename and label, and may have split and group"


class LabelRow(NamedTuple):
    """Text that the table lacks is empty."""

    line: int
    picture: str
    label: str
    split: str = ""
    group: str = ""


def is_label_table(path: Path) -> bool:
    """Whether it names pictures and labels, and has nothing that may be a box."""
    top = _top(path)
    if _separator_of_bare_rows(path, top):
        return True
    if not find_header(path, top, _is_header):
        return False
    table = read_table(path, _is_header, _HEADER)
    others = table.columns.keys() - {*_columns(table.columns).values(), "", "width", "height"}
    numeric = [name for name in others if any(_NUMBER.fullmatch(cell) for cell in table.columns[name][:100])]
    return len(numeric) < _FEWEST_COORDINATES and not any(map(_PLACES.fullmatch, others))


def read_label_table(path: Path) -> list[LabelRow]:
    text = read_text(path)
    if separator := _separator_of_bare_rows(path, text[:65536]):
        return [_bare_row(path, line, cells) for line, cells in split_rows(path, text, separator)]
    return _rows(read_table(path, _is_header, _HEADER))


def is_grouping_table(path: Path) -> bool:
    """Whether it gives pictures a split or a group. It needs no labels."""
    return bool(find_header(path, _top(path), _is_grouping_header))


def read_grouping_table(path: Path) -> list[LabelRow]:
    return _rows(read_table(path, _is_grouping_header, "filename, and split or group"))


def _top(path: Path) -> str:
    return head(path).decode(errors="replace").lstrip("\ufeff").replace("\r", "\n")


def _rows(table: TextTable) -> list[LabelRow]:
    columns = _columns(table.columns)
    pictures, labels, splits, groups = (_cells(table, columns.get(role)) for role in _NAMES)
    if columns.get("split") == "isvalid":
        splits = [_PART_IF_VALID.get(cell.lower(), cell) for cell in splits]
    return [LabelRow(*row) for row in zip(table.lines, pictures, labels, splits, groups, strict=True)]


def _cells(table: TextTable, column: str | None) -> list[str]:
    return table.texts(column) if column else [""] * len(table.lines)


def _columns(headings: Collection[str]) -> dict[str, str]:
    """The heading for each role. If only one column has no role, it is the label, whatever it is called."""
    columns = {}
    for role, names in _NAMES.items():
        if found := [name for name in names.split() if name in headings]:
            columns[role] = found[0]
    others = [name for name in headings if name and name not in columns.values()]
    if "label" not in columns and len(others) == 1 and others[0] not in _NAMES["picture"].split():
        columns["label"] = others[0]
    return columns


def _is_header(headings: Collection[str]) -> bool:
    return {"picture", "label"} <= _columns(headings).keys()


def _is_grouping_header(headings: Collection[str]) -> bool:
    roles = _columns(headings)
    return "picture" in roles and ("split" in roles or "group" in roles)


def _separator_of_bare_rows(path: Path, top: str) -> str | None:
    """For a table without a header, whose rows are a file name and a label."""
    first_line = top.lstrip().partition("\n")[0]
    first = find_first_row(path, first_line, lambda row, _: len(row) == 2 and bool(_PICTURE.fullmatch(row[0].strip())))
    return first.separator if first else None


def _bare_row(path: Path, line: int, cells: list[str]) -> LabelRow:
    picture, label, *rest = (cell.strip() for cell in [*cells, ""])
    if any(rest):
        raise InputError(f"{path}, line {line}: has more than a file name and a label. Add a header with {_HEADER}.")
    return LabelRow(line, picture, label)
