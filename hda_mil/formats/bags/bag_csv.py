"""Bags as CSV with a row for each instance: `label,bag,features…`, any order under a header, MUSK's or MILL's."""

import re
from pathlib import Path
from typing import BinaryIO

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.bags.bag_table import LABEL_NAMES, bags_from_table, names_label_and_bag
from hda_mil.formats.bags.columns import Choices
from hda_mil.formats.bags.id_columns import is_index_heading
from hda_mil.formats.bags.numbers import is_number, render_matrix
from hda_mil.formats.bags.text_rows import TextRows
from hda_mil.formats.table import TITLE_LINES, as_text, column_name, find_first_row, split_line

_SEPARATORS = ";\t|, "  # a comma comes late, since it may be the decimal mark
_GROUPS_MARK = re.compile(r"[,;\t]-?[\d.]+e[+-]00\d\d\b")


def read_bag_csv(path: Path, text: str, choices: Choices) -> BagData:
    headings, rows = _find_rows(path, text)
    return bags_from_table(rows, headings, choices)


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
        if len(header) != width or not names_label_and_bag(header):
            header = [""] * width
    if not lines:
        raise InputError(f"{path}: has a header but no rows.")
    return header, TextRows(path, separator, width, lines)


def _is_first_row(row: list[str], usual_width: int) -> bool:
    """A short row of words is a title. A short row of numbers is none, but damage."""
    is_title = len(row) < usual_width and sum(map(is_number, row)) <= len(row) // 2
    return usual_width >= 3 and not is_title


def _is_header(row: list[str]) -> bool:
    if names_label_and_bag(row) or not any(map(is_number, row[2:])):
        return True
    starts_with_heading = is_index_heading(row[0]) or column_name(row[0]) in LABEL_NAMES
    if starts_with_heading and row[0] not in ("+", "-") and not is_number(row[1]):
        return True
    numbered = [cell for cell in row if is_number(cell) or not is_index_heading(cell)]  # pandas numbers its columns
    return len(row) > 4 and numbered == list(map(str, range(len(numbered))))
