"""Instances as the rows of a table, and which of its columns are the features."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array
from hda_mil.formats.bags import id_columns
from hda_mil.formats.bags.columns import Columns


class Rows(ABC):
    """The cells of a table. Columns are given by their positions from 0."""

    path: Path | str
    """What messages call the table."""
    width: int
    index_columns: frozenset[int] = frozenset()
    """Those that the table itself says are no features."""
    may_go_by_place: bool = True
    """Whether the first columns are the label and the bag if no heading says so."""
    how_to_name_columns: ClassVar[str]
    """The message for a table whose headings do not show both its label and its bag."""

    @abstractmethod
    def texts(self, positions: Collection[int]) -> dict[int, list[str]]:
        """Some columns' cells. A missing one is empty."""

    @abstractmethod
    def matrix(self, positions: list[int]) -> Array:
        """Some columns as numbers. A cell that is no finite number is an error."""

    @abstractmethod
    def place_of(self, row: int) -> str:
        """What messages call a row."""


class Features(NamedTuple):
    X: Array
    positions: list[int]
    """Where X's columns stand in the table."""


def read_features(rows: Rows, columns: Columns, candidates: list[int], bag: Array, *labels: Array) -> Features:
    """The candidates without plain indices. Any other that looks like an id is an error, unless the user keeps it.

    So is one that repeats any of `labels`, which have a value for each row.
    """
    indices, doubts = _sort_by_heading(rows, columns, candidates, bag)
    if doubts:
        raise columns.ask_about(doubts)
    indices |= rows.index_columns - columns.kept
    positions = [i for i in candidates if i not in indices]
    if not positions:
        raise InputError(f"{rows.path}: has no columns of features.")
    X = rows.matrix(positions)
    by_values = id_columns.ids_by_values(X, bag)
    for of_rows in labels:
        by_values |= id_columns.copies_of_labels(X, of_rows)
    if doubts := {positions[i]: reason for i, reason in by_values.items() if positions[i] not in columns.kept}:
        raise columns.ask_about(doubts)
    return Features(X, positions)


def _sort_by_heading(
    rows: Rows, columns: Columns, candidates: list[int], bag: Array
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
