"""A file of bags to arrays, whatever its format."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.arff import read_arff
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_csv import read_bag_csv
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.matlab import read_mat
from hda_mil.formats.sidecar import with_sidecar


def load_bags(
    path: str | PathLike[str],
    *,
    positive: str | None = None,
    group: str | int | None = None,
    ignore: str | int | Iterable[str | int] = (),
    keep: str | int | Iterable[str | int] = (),
) -> BagData:
    """Read a features file (`.npz`), relational ARFF, MATLAB data (`.mat`) or, under any other name, bag CSV.

    `positive` names the positive label, where the two labels do not say which it is. `group` names the column of
    groups (`--group`), `ignore` columns to leave out (`--ignore`), and `keep` features that look like ids (`--keep`).
    """
    path = Path(path)
    if group or ignore or keep:
        raise InputError(f"{path}: its columns cannot be chosen.")
    if not path.is_file():
        raise NotFoundError(f"{path}: no such file.")
    match path.suffix.lower():
        case ".npz":
            return BagData.from_columns(path, read_arrays(path, required=("X", "bag_id", "bag_label")), positive)
        case ".arff":
            return with_sidecar(path, read_arff(path, positive))
        case ".mat":
            return read_mat(path, positive)
    return with_sidecar(path, read_bag_csv(path, positive))
