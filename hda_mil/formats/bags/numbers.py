"""Matrices of numbers as lines of text, exactly and fast."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array
from hda_mil.formats.table import split_rows

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ROWS = TypeAdapter(list[list[float]])


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def parse_matrix(path: Path, lines: Sequence[tuple[int, str]], separator: str, columns: list[int]) -> Array:
    """Some columns of numbered lines. Where commas do not separate, they are decimal marks."""
    texts = [line if separator == "," else line.replace(",", ".") for _, line in lines]
    try:
        delimiter = None if separator == " " else separator  # None is any run of spaces
        matrix = np.loadtxt(texts, delimiter=delimiter, usecols=columns, comments=None, quotechar='"', ndmin=2)
    except ValueError:
        matrix = None
    if matrix is not None and len(matrix) == len(lines) and np.isfinite(matrix).all():
        return matrix
    for number, line in lines:
        _check_cells(path, number, line, separator, columns)
    raise InputError(f"{path}: its features are not all numbers. Is a quote left open?")


def _check_cells(path: Path, number: int, line: str, separator: str, columns: list[int]) -> None:
    """Name the line's first cell that is not a finite number. This is slow, so it runs only after NumPy has failed."""
    _, cells = next(split_rows(path, line, separator), (0, []))
    for column in columns:
        cell = cells[column] if column < len(cells) else ""
        is_plain = is_number(cell) and separator not in cell.strip()
        if not is_plain or np.isinf(float(cell.replace(",", "."))):
            raise InputError(
                f"{path}, line {number}, column {column + 1}: {cell!r} is not a plain, finite number. Correct "
                f"it or, if the column is no feature, pass --ignore {column + 1} or --group {column + 1}."
            )


def render_matrix(matrix: Array) -> list[bytes]:
    """Each row with commas, in the fewest digits that read back exactly."""
    as_json = _ROWS.dump_json(matrix.tolist())  # ten times as fast as `repr`
    return as_json[2:-2].split(b"],[")  # from `[[1.0,2.0],[3.0,4.0]]`
