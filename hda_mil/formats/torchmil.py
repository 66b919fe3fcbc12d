"""The folders that torchmil's `ProcessedMILDataset` reads, with one `.npy` file a bag in each."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hda_mil.formats.bag_data import Array, BagData


def write_torchmil(folder: Path, data: BagData, corners: list[Array]) -> None:
    """`corners` are each bag's windows' top left pixels."""
    contents: dict[str, Iterable[Array]] = {
        "features": data.bags,
        "labels": data.labels,
        "inst_labels": data.instance_labels or [],
        "coords": corners,
    }
    digits = len(str(data.bag_ids.max()))
    for name, arrays in contents.items():
        (folder / name).mkdir()
        for bag, array in zip(data.bag_ids, arrays, strict=True):
            np.save(folder / name / f"{bag:0{digits}}.npy", array)  # padded, so that the names sort as the bags do
