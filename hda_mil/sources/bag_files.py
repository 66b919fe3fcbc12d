"""A file of bags to arrays, whatever its format."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.bags import arff, bag_csv
from hda_mil.formats.bags.array_bags import bags_from_arrays
from hda_mil.formats.bags.columns import Choices
from hda_mil.formats.bags.matlab import read_mat
from hda_mil.formats.bags.sidecar import sidecar_path, with_sidecar
from hda_mil.formats.bags.sparse_text import is_sparse_text, read_sparse_text
from hda_mil.formats.bags.torchmil import read_torchmil
from hda_mil.system.files import read_text

if TYPE_CHECKING:
    from pandas import DataFrame

Column = str | int

_EXPORTED_NAME = re.compile(r"training-(\d+|cl)\b|testing\b")
_CHANNEL_FEATURES = 600


def load_bags(
    path: "str | PathLike[str] | DataFrame",
    *,
    positive: str | None = None,
    group: Column | None = None,
    ignore: Column | Iterable[Column] = (),
    keep: Column | Iterable[Column] = (),
) -> BagData:
    """Read a features file (`.npz`), relational ARFF, MATLAB data, a torchmil folder, bags as text, or a DataFrame.

    A column is given by its heading in any letter case, or by its number from 1. A string may list several: "a,b".

    Parameters
    ----------
    path : str, path-like or DataFrame
        The file, or torchmil's folder. A DataFrame has a row for each instance, with the columns `bag` and `label`
        beside the features, and is read by the rules of a CSV file.
    positive : str, optional
        The positive label, where the two labels do not say which it is.
    group : str or int, optional
        The column whose equal values keep bags in one fold. "bag" makes each bag a group of its own.
    ignore : str, int or several of them, default=()
        Columns to leave out.
    keep : str, int or several of them, default=()
        Columns that are features, although they look like ids. Unless it is named, such a column is an error.

    Returns
    -------
    BagData
        The bags, their labels and names, and any groups and instance labels that the file has.

    Raises
    ------
    InputError
        If the file is missing, damaged or ambiguous. The message says what to change.

    Examples
    --------
    >>> data = load_bags("slides.csv", positive="tumour", group="patient")  # doctest: +SKIP
    >>> print(data.summary())  # doctest: +SKIP
    """
    group_name = "" if group is None else str(group).strip()
    each_bag_is_a_group = group_name.lower() == "bag"
    choices = Choices(positive, None if each_bag_is_a_group else group_name or None, _names(ignore), _names(keep))
    if isinstance(path, str | PathLike):
        path = Path(path)
        data, was_exported = _read(path, choices)
        name, place_for_groups = str(path), path / "groups" if path.is_dir() else str(sidecar_path(path))
    else:
        data = _read_frame(path, choices)
        was_exported = _resembles_export("", data)
        name, place_for_groups = "The DataFrame", "a column named group"
    if each_bag_is_a_group:
        return replace(data, groups=data.bag_ids)
    if was_exported and data.groups is None:
        raise InputError(
            f"{name}: looks like an export of hda-mil, but its groups are missing, and folds that split them score "
            f"too high. Copy them from the export to {place_for_groups}, or export again. If the bags are independent, "
            'pass --group bag (group="bag").'
        )
    return data


def load_unlabelled_bags(
    source: "Path | DataFrame",
    group: Column | None = None,
    ignore: Column | Iterable[Column] = (),
    keep: Column | Iterable[Column] = (),
) -> BagData:
    """`load_bags` for bags that are to be predicted. They need no labels and no groups, and each gets the label 0."""
    left_out = _names(ignore) + tuple(name for name in _names(group) if name.lower() != "bag")
    choices = Choices(ignore=left_out, keep=_names(keep), with_labels=False)
    if not isinstance(source, Path):
        return _read_frame(source, choices)
    data, _ = _read(source, choices)
    return data


def _names(given: Column | Iterable[Column] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    entries = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(name.strip() for entry in entries for name in str(entry).split(",") if name.strip())


def _read_frame(frame: object, choices: Choices) -> BagData:
    import pandas as pd  # which reading a file does without

    from hda_mil.formats.bags.frame_rows import bags_from_frame

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Bags are read from a path or a pandas DataFrame, not from {type(frame).__name__}.")
    return bags_from_frame(frame, choices)


def _read(path: Path, choices: Choices) -> tuple[BagData, bool]:
    """The bags, and whether they are from an export that keeps its groups outside the features' file."""
    if not path.exists():
        raise NotFoundError(f"{path}: no such file.")
    suffix = path.suffix.lower()
    if path.is_dir():
        data = read_torchmil(path, choices)
        return data, _resembles_export(path.name, data)
    if suffix == ".npz":
        required = ("X", "bag_id", "bag_label") if choices.with_labels else ("X", "bag_id")
        return bags_from_arrays(path, read_arrays(path, required), choices), False
    if suffix == ".mat":
        return read_mat(path, choices), False
    text = read_text(path)
    if suffix == ".arff":
        read, says_grouped = arff.read_arff, arff.says_grouped(text)
    elif is_sparse_text(text):
        return read_sparse_text(path, text, choices), False
    else:
        read, says_grouped = bag_csv.read_bag_csv, bag_csv.says_grouped(text)
    if not choices.with_labels:
        return read(path, text, choices), says_grouped
    read_whole = partial(read, path, text, replace(choices, ignore=()))
    data = with_sidecar(path, read(path, text, choices), says_grouped=says_grouped, read_whole=read_whole)
    return data, says_grouped or _resembles_export(path.name, data)


def _resembles_export(name: str, data: BagData) -> bool:
    """Whether these bags are an export without its mark, from an earlier release or saved again by another program.

    Such a file has a set's name or the channels' number of features, bags of one size that are numbered from 0, and
    single-precision fractions with all the digits of double precision.
    """
    first = data.bags[0]
    if first.shape[1] != _CHANNEL_FEATURES and not _EXPORTED_NAME.match(name):
        return False
    if set(data.bag_ids.tolist()) != set(range(len(data.bags))) or any(len(bag) != len(first) for bag in data.bags):
        return False
    with np.errstate(over="ignore"):
        is_single_precision = np.allclose(first.astype(np.float32), first, rtol=1e-9, atol=0)
    return is_single_precision and bool((first.astype(np.float64).round(6) != first).any())
