"""Instances as lines of text, and which of their columns are the features."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array
from hda_mil.formats.bags import id_columns
from hda_mil.formats.bags.columns import Columns
from hda_mil.formats.bags.numbers import parse_matrix
from hda_mil.formats.table import from_text, split_line


@dataclass(frozen=True)
class TextRows:
    """Lines are kept whole, since NumPy parses their numbers many times faster than Python splits them."""

    path: Path
    separator: str
    width: int
    lines: list[tuple[int, str]]
    """Each with its number in the file."""

    def texts(self, positions: Collection[int]) -> dict[int, list[str]]:
        """Some columns' cells. Every line's width is checked on the way."""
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


class Features(NamedTuple):
    X: Array
    positions: list[int]
    """Where X's columns stand in the file."""


def read_features(rows: TextRows, columns: Columns, candidates: list[int], bag: Array, *labels: Array) -> Features:
    """The candidates without plain indices. Any other that looks like an id is an error, unless the user keeps it.

    So is one that repeats any of `labels`, which have a value for each row.
    """
    indices, doubts = _sort_by_heading(rows, columns, candidates, bag)
    if doubts:
        raise columns.ask_about(doubts)
    positions = [i for i in candidates if i not in indices]
    X = parse_matrix(rows.path, rows.lines, rows.separator, positions)
    by_values = id_columns.ids_by_values(X, bag)
    for of_rows in labels:
        by_values |= id_columns.copies_of_labels(X, of_rows)
    if doubts := {positions[i]: reason for i, reason in by_values.items() if positions[i] not in columns.kept}:
        raise columns.ask_about(doubts)
    return Features(X, positions)


def _sort_by_heading(
    rows: TextRows, columns: Columns, candidates: list[int], bag: Array
) -> tuple[set[int], dict[int, str]]:
    """The plain indices, and the other columns that are named like ids, each with the reason."""
    if not any(columns.headings):
        return set(), {}
    headings = {i: columns.headings[i] for i in candidates if i not in columns.kept}
    named_as_index = {i for i, heading in headings.items() if id_columns.is_index_heading(heading)}
    suspects = named_as_index | {i for i, heading in headings.items() if id_columns.is_id_heading(heading)}
    indices, doubts = set(), {}
    for i, texts in (rows.texts(suspects) if suspects else {}).items():
        cells = np.array(texts)
        if id_columns.is_measured(cells, bag):
            continue
        if i in named_as_index and id_columns.names_rows_or_bags(cells, bag):
            indices.add(i)
        else:
            doubts[i] = "looks like an id or bookkeeping"
    return indices, doubts
