"""MATLAB files: plain variables in our layout or Andrews', a cell array of bags, or a PRTools data set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy import io, sparse

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData, bag_names
from hda_mil.formats.bags import prtools
from hda_mil.formats.bags.array_bags import bags_from_arrays, bags_from_matrices
from hda_mil.formats.bags.columns import Choices
from hda_mil.formats.table import column_name

_LAYOUTS = (  # each variable's role, by its name
    {"X": "X", "bag_id": "bag_id", "bag_label": "bag_label"},
    {"features": "X", "bag_ids": "bag_id", "labels": "instance_label"},
)
_CELL_LABELS = ("labels", "label", "baglabels", "baglabel", "y")


def read_mat(path: Path, choices: Choices) -> BagData:
    try:
        variables = {name: value for name, value in io.loadmat(path).items() if not name.startswith("__")}
    except Exception as error:  # SciPy raises a dozen kinds
        raise InputError(f"{path}: cannot be read as MATLAB data ({error}). Save it with -v7.") from error
    for roles in _LAYOUTS:
        needed = {name for name, role in roles.items() if choices.with_labels or "label" not in role}
        if needed <= variables.keys():
            return _read_plain(path, {roles.get(name, name): value for name, value in variables.items()}, choices)
    datasets = list(filter(prtools.is_dataset, variables.values()))
    if len(datasets) == 1:
        return _read_prtools(path, datasets[0], choices)
    cell_arrays = list(filter(_holds_bags, variables.values()))
    labels = [name for name in variables if column_name(name) in _CELL_LABELS]
    if len(cell_arrays) == 1 and not choices.with_labels:
        [cells] = cell_arrays
        return _read_cells(path, cells, _vectors(variables) | {"labels": np.zeros(cells.size)}, "labels", choices)
    if len(cell_arrays) == 1 and len(labels) == 1:
        return _read_cells(path, cell_arrays[0], _vectors(variables), labels[0], choices)
    raise InputError(
        f"{path}: needs one PRTools data set; or the variables X, bag_id and bag_label; or features, bag_ids and "
        f"labels; or one cell array of bags, and labels. It has {', '.join(variables) or 'no variables'}."
    )


def write_mat(file: BinaryIO, columns: Mapping[str, Array]) -> None:
    io.savemat(file, columns, oned_as="column")


def _read_plain(path: Path, variables: dict[str, Any], choices: Choices) -> BagData:
    arrays = _vectors(variables) | {"X": _dense(variables["X"])}
    for name in ("bag_id", "bag_label", "instance_label", "group"):
        if name in variables and name not in arrays:
            raise InputError(f"{path}: its bags, labels and groups must each be one row or column.")
    return bags_from_arrays(path, arrays, choices)


def _read_prtools(path: Path, variable: Any, choices: Choices) -> BagData:
    try:
        dataset = variable.flat[0]
        arrays = _vectors(prtools.identifiers(dataset))
        arrays["bag_id"] = bag_names([str(name).strip() for name in arrays.pop("milbag").tolist()])
        if choices.with_labels:
            arrays["instance_label"] = prtools.instance_labels(dataset)
        arrays["X"] = np.ascontiguousarray(_dense(dataset["data"]), np.float64)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path}: the data set needs crisp labels and the identifier 'milbag' ({error}).") from error
    return bags_from_arrays(path, arrays, choices, prtools.bag_rule(path, dataset))


def _read_cells(path: Path, cells: Array, vectors: dict[str, Array], labels: str, choices: Choices) -> BagData:
    """Bags are numbered from 1, as MATLAB numbers the cells."""
    of_bags = {name: vector for name, vector in vectors.items() if len(vector) == cells.size}
    if labels not in of_bags:
        raise InputError(f"{path}: {labels} must be one row or column, with a label for each of the {cells.size} bags.")
    of_bags["bag_label"] = of_bags.pop(labels)
    of_bags["bag_id"] = np.arange(1, cells.size + 1)
    return bags_from_matrices(path, list(map(_dense, cells.flat)), of_bags, choices)


def _holds_bags(variable: Any) -> bool:
    """Whether it is a row or a column of cells that hold matrices of numbers."""
    if not _is_row_or_column(variable) or variable.dtype != object:
        return False
    cells = list(map(_dense, variable.flat))
    return all(cell.dtype.kind in "fiub" for cell in cells) and any(cell.size > 1 for cell in cells)


def _vectors(variables: Mapping[str, Any]) -> dict[str, Array]:
    """Those variables that are a row or a column of numbers or words."""
    vectors = {}
    for name, variable in variables.items():
        if not _is_row_or_column(variable) or variable.dtype.names:
            continue
        cells = _dense(variable).ravel()
        if cells.dtype != object:
            vectors[name] = cells
        elif all(np.size(cell) <= 1 for cell in cells):
            vectors[name] = np.array(["".join(map(str, np.ravel(cell))) for cell in cells])
    return vectors


def _is_row_or_column(variable: Any) -> bool:
    return sum(length > 1 for length in variable.shape) <= 1


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
