"""The folders that torchmil's `ProcessedMILDataset` reads, with one `.npy` file a bag in each."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.formats.bags.array_bags import bags_from_matrices
from hda_mil.formats.bags.columns import Choices


def read_torchmil(folder: Path, choices: Choices) -> BagData:
    """The bags are the files in `features/`, in the order of their names.

    `groups/` is our own addition. Any other folder with one value a bag may be named as the groups.
    """
    names = sorted(path.stem for path in (folder / "features").glob("[!.]*.npy"))
    if not names:
        raise InputError(f"{folder}: a folder of bags needs features/ and labels/, with one .npy file a bag in each.")
    bags = [_load(folder / "features" / f"{name}.npy") for name in names]
    of_bags = {"bag_id": _bag_ids(names)}
    if choices.with_labels:
        of_bags["bag_label"] = _values(folder / "labels", names, [1] * len(names))
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name.lower() in ("groups", (choices.group or "").lower()):
            of_bags[path.name] = _values(path, names, [1] * len(names))
    instance_labels = None
    if choices.with_labels and (folder / "inst_labels").is_dir():
        instance_labels = _values(folder / "inst_labels", names, [len(np.atleast_1d(bag)) for bag in bags])
    return bags_from_matrices(folder, bags, of_bags, choices, instance_labels)


def torchmil_files(data: BagData, corners: list[Array], coords: list[Array]) -> Iterator[tuple[str, bytes]]:
    """Each file's name inside the folder, and its content.

    `corners` are each bag's windows' top left pixels, and `coords` their places in units in which torchmil takes
    those within 1.5 for neighbours.
    """
    contents: dict[str, Iterable[Array] | None] = {
        "features": data.bags,
        "labels": data.labels,
        "inst_labels": data.instance_labels,
        "coords": coords,
        "corners": corners,
        "groups": data.groups,
    }
    digits = len(str(data.bag_ids.max()))  # names are padded, so that they sort as the bags do
    for folder, arrays in contents.items():
        if arrays is None:
            continue
        for bag, array in zip(data.bag_ids, arrays, strict=True):
            content = io.BytesIO()
            np.save(content, array)
            yield f"{folder}/{bag:0{digits}}.npy", content.getvalue()


def _bag_ids(names: list[str]) -> Array:
    """Numbers, if the names are different numbers. They may be padded with zeros."""
    numbers = [int(name) for name in names if name.isdecimal() and len(name) <= 18]
    return np.array(numbers if len(set(numbers)) == len(names) else names)


def _values(folder: Path, names: list[str], counts: list[int]) -> Array:
    """The values of every bag's file in one row. `counts` say how many each must hold."""
    arrays = []
    for name, count in zip(names, counts, strict=True):
        path = folder / f"{name}.npy"
        arrays.append(_load(path).ravel())
        if len(arrays[-1]) != count:
            raise InputError(f"{path}: holds {len(arrays[-1])} values, and needs {count}.")
    return np.concatenate(arrays)


def _load(path: Path) -> Array:
    if not path.is_file():
        raise InputError(f"{path}: is missing. Each bag in features/ needs a file of its name here.")
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{path}: is damaged or holds pickles, which are never loaded ({error}).") from error
