"""Groups and instance labels, kept beside a bag file whose format has no place for them.

Without its groups, an exported set would be cross-validated with near copies on both sides of each fold.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from hda_mil.errors import InputError
from hda_mil.files import check_version, read_json
from hda_mil.formats.bag_data import BagData

VERSION = 1


def sidecar_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def render_sidecar(data: BagData) -> str | None:
    """The side file's text, or None if the bags need none."""
    if data.groups is None or data.instance_labels is None:
        return None
    entries = zip(data.bag_ids.tolist(), data.groups.tolist(), data.instance_labels, strict=True)
    bags = {name: (group, labels.tolist()) for name, group, labels in entries}
    return json.dumps({"format_version": VERSION, "group_and_instance_labels": bags})


def with_sidecar(path: Path, data: BagData) -> BagData:
    content = read_json(sidecar_path(path)) if sidecar_path(path).is_file() else {}
    if "group_and_instance_labels" not in content:
        return data
    check_version(sidecar_path(path), content.get("format_version"), VERSION)
    mismatch = InputError(
        f"{sidecar_path(path)}: does not describe the bags in {path.name}. Export again, or delete it."
    )
    try:
        bags = TypeAdapter(dict[str, tuple[int, list[int]]]).validate_python(content["group_and_instance_labels"])
        groups, labels = zip(*(bags[str(name)] for name in data.bag_ids), strict=True)
    except (ValidationError, KeyError) as error:
        raise mismatch from error
    if list(map(len, labels)) != list(map(len, data.bags)):
        raise mismatch
    return replace(data, groups=np.array(groups), instance_labels=list(map(np.array, labels)))
