"""CSV with named columns, read as people and spreadsheets save it and written so that text stays text."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from hda_mil.errors import InputError
from hda_mil.system.files import read_text

Value = TypeVar("Value")

SEPARATORS = ",;\t|"
TITLE_LINES = 30  # how far down a header may stand
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would otherwise run it."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def render_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV bytes. Text that comes from users must have been through `as_text`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")  # a file's name may hold bytes that are not text


def column_name(cell: str) -> str:
    """A heading without its letter case, spaces and punctuation: `Bag ID` and `bag_id` are both `bagid`."""
    return re.sub(r"[\W_]", "", cell.lower())


def split_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Is a quote left open?") from error


def split_line(path: Path, line: str, separator: str) -> list[str]:
    """One line's cells, without the empty ones at its end. A run of spaces is one separator."""
    line = line.rstrip(separator + " ")
    if '"' in line:
        return next(split_rows(path, line, separator), (0, []))[1]
    return line.split(None if separator == " " else separator)


class FirstRow(NamedTuple):
    separator: str
    line: int
    usual_width: int


def find_first_row(
    path: Path, top: str, is_first: Callable[[list[str], int], bool], separators: str = SEPARATORS
) -> FirstRow | None:
    """Where a table starts under any titles, by the first of `separators` with which a row satisfies `is_first`.

    `top` is the start of the file. `is_first` is given a row's cells, and the number of cells that most rows have.
    """
    for separator in separators:
        try:
            rows = [(line, _trimmed(row)) for line, row in islice(split_rows(path, top, separator), TITLE_LINES)]
        except InputError:  # with the wrong separator, a wide row is one cell that is too long
            continue
        widths = Counter(len(row) for _, row in reversed(rows))  # in a tie, later rows outweigh titles
        usual_width = max(widths, key=widths.__getitem__, default=0)
        for line, row in rows:
            if is_first(row, usual_width):
                return FirstRow(separator, line, usual_width)
    return None


def _trimmed(row: list[str]) -> list[str]:
    while not row[-1].strip():
        row.pop()
    return row


@dataclass(frozen=True)
class TextTable:
    """A CSV file's cells as text, by column name. `lines` has each row's line number, for errors."""

    path: Path
    separator: str
    lines: tuple[int, ...]
    columns: dict[str, tuple[str, ...]]

    def texts(self, name: str) -> list[str]:
        return self._convert(name, from_text)

    def integers(self, name: str) -> list[int]:
        return self._convert(name, self._integer)

    def numbers(self, name: str) -> list[float | None]:
        """An empty cell is None."""
        return self._convert(name, lambda cell: self._number(cell, name) if cell else None)

    def _convert(self, name: str, parse: Callable[[str], Value]) -> list[Value]:
        cells = self.columns[column_name(name)]
        values = {}
        for cell in dict.fromkeys(cells):  # columns repeat themselves, so each spelling is parsed once
            try:
                values[cell] = parse(cell.strip())
            except ValueError as error:
                line = self.lines[cells.index(cell)]
                raise InputError(f"{self.path}, line {line}: {name} is {cell!r}, which {error}.") from error
        return [values[cell] for cell in cells]

    def _integer(self, cell: str) -> int:
        if not (match := re.fullmatch(r"([+-]?\d{1,15})([.,]0{1,2})?", cell, re.ASCII)):
            raise ValueError("is not a plain whole number. Write it with digits alone")
        return int(match[1])

    def _number(self, cell: str, name: str) -> float:
        foreign_mark = {",": ",", ";": "."}.get(self.separator, ",")
        if foreign_mark in cell and _THOUSANDS_OR_DECIMALS.fullmatch(cell):
            cells = self.columns[column_name(name)]
            if all(_THOUSANDS_OR_DECIMALS.fullmatch(other.strip()) for other in cells if foreign_mark in other):
                raise ValueError("may have a decimal mark or a thousands mark. Save it without thousands marks")
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError("is not a number. Correct the cell")
        return number


def find_header(path: Path, text: str, is_header: Callable[[Collection[str]], bool]) -> tuple[str, int] | None:
    """The separator and the line number of the first row whose column names satisfy `is_header`."""
    first = find_first_row(path, text[:65536], lambda row, _: is_header([column_name(cell) for cell in row]))
    return None if first is None else (first.separator, first.line)


def read_table(path: Path, is_header: Callable[[Collection[str]], bool], expected: str) -> TextTable:
    """The rows under the header. `expected` describes that header, for the error where there is none."""
    text = read_text(path)
    if not (found := find_header(path, text, is_header)):
        raise InputError(f"{path}: no row names the columns. The header needs {expected}.")
    separator, header_line = found
    (_, header), *body = [(line, row) for line, row in split_rows(path, text, separator) if line >= header_line]
    names = [column_name(cell) for cell in header]
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        raise InputError(f"{path}, line {header_line}: two columns have the same name. Rename or remove one.")
    for line, row in body:
        if len(row) != len(names):
            if "".join(row[len(names) :]).strip():
                raise InputError(
                    f"{path}, line {line}: has {len(row)} cells under {len(names)} headings. "
                    f"Put quotes around a cell that holds {separator!r}."
                )
            row[:] = (row + [""] * len(names))[: len(names)]
    if not body:
        raise InputError(f"{path}: has a header but no rows.")
    lines, rows = zip(*body, strict=True)
    return TextTable(path, separator, lines, dict(zip(names, zip(*rows, strict=True), strict=True)))
