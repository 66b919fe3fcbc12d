"""MATLAB files: a PRTools data set with the MIL toolbox's bag identifiers, or plain variables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy import io, sparse

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData, bag_names, binary_labels

_COLUMNS = ("bag_id", "bag_label", "instance_label", "group")


def read_mat(path: Path, positive: str | None) -> BagData:
    try:
        variables = io.loadmat(path)
    except Exception as error:  # SciPy raises a dozen kinds
        raise InputError(f"{path}: cannot be read as MATLAB data ({error}). Save it with -v7.") from error
    if {"X", "bag_id", "bag_label"} <= variables.keys():
        columns = {name: _vector(variables[name]) for name in _COLUMNS if name in variables}
        return BagData.from_columns(path, {"X": _dense(variables["X"]), **columns}, positive)
    sets = [v for v in variables.values() if {"data", "nlab", "ident"} <= set(np.asarray(v).dtype.names or ())]
    if len(sets) != 1:
        raise InputError(f"{path}: needs either one PRTools data set or the variables X, bag_id and bag_label.")
    try:
        X, names, labels = _prtools_columns(sets[0].flat[0])
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"{path}: the data set needs crisp labels and the identifier 'milbag' ({error}).") from error
    # The toolbox labels instances, and a bag is positive if any of them is.
    of_instances = binary_labels(path, labels, positive)
    of_bags = np.isin(names, names[of_instances == 1]).astype(np.int64)
    return BagData.from_rows(path, X, names, of_bags, None if (of_bags == of_instances).all() else of_instances)


def write_mat(file: BinaryIO, columns: Mapping[str, Array]) -> None:
    io.savemat(file, columns, oned_as="column")


def _prtools_columns(dataset: Any) -> tuple[Array, Array, list[str]]:
    classes, which = dataset["lablist"], 0
    if classes.dtype == object:  # several lists of labels; the last row says which is in use
        which = int(classes[-1, 1].item()) - 1
        classes = classes[which, 0]
    numbers = dataset["nlab"][:, which].astype(int)
    names = [str(name).strip() for name in dataset["ident"].flat[0]["milbag"].ravel().tolist()]
    if numbers.min() < 1 or len(names) != len(numbers):
        raise ValueError("some instances have none")
    return (
        np.ascontiguousarray(_dense(dataset["data"]), np.float64),
        bag_names(names),
        list(map(str, classes.ravel()[numbers - 1])),
    )


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _vector(variable: Any) -> Array:
    """A row, a column, or a cell array of words."""
    cells = _dense(variable).ravel()
    return np.array(["".join(map(str, np.ravel(cell))) for cell in cells]) if cells.dtype == object else cells
