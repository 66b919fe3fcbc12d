"""The folders that torchmil's `ProcessedMILDataset` reads, with one `.npy` file a bag in each."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from hda_mil.formats.bag_data import Array, BagData


def torchmil_files(data: BagData, corners: list[Array]) -> Iterator[tuple[str, bytes]]:
    """Each file's name inside the folder, and its content. `corners` are each bag's windows' top left pixels."""
    contents: dict[str, Iterable[Array] | None] = {
        "features": data.bags,
        "labels": data.labels,
        "inst_labels": data.instance_labels,
        "coords": corners,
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
