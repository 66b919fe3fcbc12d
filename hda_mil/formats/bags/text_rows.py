"""Instances as lines of text."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array
from hda_mil.formats.bags.numbers import parse_matrix
from hda_mil.formats.bags.rows import Rows
from hda_mil.formats.table import from_text, split_line


@dataclass(frozen=True)
class TextRows(Rows):
    """Lines are kept whole, since NumPy parses their numbers many times faster than Python splits them."""

    path: Path
    separator: str
    width: int
    lines: list[tuple[int, str]]
    """Each with its number in the file."""

    how_to_name_columns = "the header needs a column named label and one named bag."

    def texts(self, positions: Collection[int]) -> dict[int, list[str]]:
        """Every line's width is checked on the way."""
        columns: dict[int, list[str]] = {i: [] for i in positions}
        for number, line in self.lines:
            cells = split_line(self.path, line, self.separator)
            if len(cells) != self.width:
                raise InputError(
                    f"{self.path}, line {number}: has {len(cells)} cells, and other rows have {self.width}."
                )
            for i, column in columns.items():
                column.append(from_text(cells[i].strip()))
        return columns

    def matrix(self, positions: list[int]) -> Array:
        return parse_matrix(self.path, self.lines, self.separator, positions)

    def place_of(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row][0]}"
