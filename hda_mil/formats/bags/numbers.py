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


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def parse_matrix(path: Path, lines: Sequence[tuple[int, str]], separator: str, columns: list[int]) -> Array:
    """Some columns of numbered lines. Where commas do not separate, they are decimal marks."""
    if not columns:
        raise InputError(f"{path}: has no columns of features.")
    texts = [line if separator == "," else line.replace(",", ".") for _, line in lines]
    try:
        delimiter = separator.strip(" ") or None
        matrix = np.loadtxt(texts, delimiter=delimiter, usecols=columns, comments=None, quotechar='"', ndmin=2)
    except ValueError:
        matrix = None
    if matrix is not None and len(matrix) == len(lines) and np.isfinite(matrix).all():
        return matrix
    for number, line in lines:
        cells = next(split_rows(path, line, separator), (0, []))[1] + [""] * (max(columns) + 1)
        for column in columns:
            if (
                not is_number(cell := cells[column])
                or separator in cell.strip()
                or np.isinf(float(cell.replace(",", ".")))
            ):
                raise InputError(
                    f"{path}, line {number}, column {column + 1}: {cell!r} is not a plain, finite number. Correct "
                    f"it or, if the column is no feature, pass --ignore {column + 1} or --group {column + 1}."
                )
    raise InputError(f"{path}: its features are not all numbers. Is a quote left open?")


def render_matrix(matrix: Array) -> list[bytes]:
    """Each row with commas, in the fewest digits that read back exactly. JSON's writer is 10× `repr`'s speed."""
    return _ROWS.dump_json(matrix.tolist())[2:-2].split(b"],[")


_ROWS = TypeAdapter(list[list[float]])
