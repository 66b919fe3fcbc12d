"""The sparse text in which Andrews gave out his benchmarks: `instance:bag:label column:value column:value…`."""

import re
from pathlib import Path

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData, bag_names
from hda_mil.formats.bags.array_bags import bags_from_arrays
from hda_mil.formats.bags.columns import Choices

_NAME = r"[^\s:,;#]++"
_START = re.compile(rf"^[ \t]*+{_NAME}:{_NAME}:{_NAME}[ \t]++\d++:", re.MULTILINE)
_ROW = re.compile(rf"{_NAME}:({_NAME}):({_NAME})((?:\s++\d{{1,9}}:[^\s:]++)*+)")
_MAX_VALUES = 2**29  # 4 GiB, since the learners need a dense matrix


def is_sparse_text(text: str) -> bool:
    return bool(_START.search(text, 0, 2**16))


def read_sparse_text(path: Path, text: str, choices: Choices) -> BagData:
    """Labels are the instances'. Columns count from 1, unless the file has a column 0."""
    bags, labels, rows = [], [], []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.partition("#")[0].strip()
        if not content:
            continue
        match = _ROW.fullmatch(content)
        pairs = _pairs(match[3]) if match else None
        if match is None or pairs is None:
            raise InputError(
                f"{path}, line {number}: expected instance:bag:label, and then column:value with finite numbers "
                "and no column twice. Correct the line."
            )
        bags.append(match[1])
        labels.append(match[2])
        rows.append(pairs)
    arrays = {"X": _dense(path, rows), "bag_id": bag_names(bags), "instance_label": np.array(labels)}
    return bags_from_arrays(path, arrays, choices)


def _pairs(text: str) -> Array | None:
    """Rows of a column and its value, or None if they are not sound."""
    try:
        pairs = np.array(text.replace(":", " ").split(), float).reshape(-1, 2)
    except ValueError:
        return None
    return pairs if np.isfinite(pairs).all() and len(np.unique(pairs[:, 0])) == len(pairs) else None


def _dense(path: Path, rows: list[Array]) -> Array:
    pairs = np.concatenate(rows)
    columns = pairs[:, 0].astype(np.int64)
    columns -= columns.min(initial=1)
    width = int(columns.max(initial=0)) + 1
    if len(rows) * width > _MAX_VALUES:
        raise InputError(f"{path}: {len(rows):,} instances of {width:,} features need over 4 GiB. Keep fewer features.")
    X = np.zeros((len(rows), width))
    X[np.repeat(np.arange(len(rows)), list(map(len, rows))), columns] = pairs[:, 1]
    return X
