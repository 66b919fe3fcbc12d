"""Groups and instance labels, kept beside a bag file whose format has no place for them.

Without its groups, an exported set would be cross-validated with near copies on both sides of each fold.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from hda_mil.errors import InputError
from hda_mil.files import check_version, read_json, write
from hda_mil.formats.bag_data import BagData

VERSION = 1


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def write_sidecar(path: Path, data: BagData) -> None:
    if data.groups is not None and data.instance_labels is not None:
        entries = zip(data.bag_ids.tolist(), data.groups.tolist(), data.instance_labels, strict=True)
        bags = {name: (group, labels.tolist()) for name, group, labels in entries}
        write(_beside(path), json.dumps({"format_version": VERSION, "group_and_instance_labels": bags}))


def with_sidecar(path: Path, data: BagData) -> BagData:
    content = read_json(_beside(path)) if _beside(path).is_file() else {}
    if "group_and_instance_labels" not in content:
        return data
    check_version(_beside(path), content.get("format_version"), VERSION)
    mismatch = InputError(f"{_beside(path)}: does not describe the bags in {path.name}. Export again, or delete it.")
    try:
        bags = TypeAdapter(dict[str, tuple[int, list[int]]]).validate_python(content["group_and_instance_labels"])
        groups, labels = zip(*(bags[str(name)] for name in data.bag_ids), strict=True)
    except (ValidationError, KeyError) as error:
        raise mismatch from error
    if list(map(len, labels)) != list(map(len, data.bags)):
        raise mismatch
    return replace(data, groups=np.array(groups), instance_labels=list(map(np.array, labels)))
