"""Named arrays in a `.npz` file, with a format version and no pickles."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError
from hda_mil.system.files import check_version

VERSION = 1
Arrays = dict[str, NDArray[Any]]


def save_arrays(file: BinaryIO, arrays: Mapping[str, Any]) -> None:
    np.savez(file, format_version=VERSION, **arrays)


def read_arrays(path: Path, required: Iterable[str] = (), *, skip: str = "") -> Arrays:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                arrays = {name: np.asarray(stored[name]) for name in stored.files if name != skip}
        except Exception as error:  # zipfile, its codecs and NumPy raise a dozen kinds
            raise InputError(f"{path}: is damaged or holds pickles, which are never loaded ({error}).") from error
    check_version(path, arrays.pop("format_version", np.array(VERSION)).tolist(), VERSION)
    if missing := [name for name in required if name not in arrays]:
        raise InputError(f"{path}: lacks the array {missing[0]!r}; it has {', '.join(arrays) or 'none'}.")
    return arrays
