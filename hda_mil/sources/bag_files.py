"""A file of bags to arrays."""

from os import PathLike
from pathlib import Path

from hda_mil.errors import NotFoundError
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_data import BagData


def load_bags(path: str | PathLike[str]) -> BagData:
    """Read a features file."""
    path = Path(path)
    if not path.is_file():
        raise NotFoundError(f"{path}: no such file.")
    arrays = read_arrays(path, required=("X", "bag_id", "bag_label"))
    return BagData.from_rows(
        path, arrays["X"], arrays["bag_id"], arrays["bag_label"], arrays.get("instance_label"), arrays.get("group")
    )
