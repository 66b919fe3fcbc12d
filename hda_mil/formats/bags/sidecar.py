"""Groups and instance labels, kept beside a bag file whose format has no place for them.

Without its groups, an exported set would be cross-validated with near copies on both sides of each fold.
"""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData
from hda_mil.system.files import check_version, read_json

VERSION = 1


class _Content(BaseModel):
    """Bags are given by their names."""

    group_and_instance_labels: dict[str, tuple[int | str, list[int] | None]]
    mean_absolute_value: dict[str, float] | None = None
    """Ties the side file to its bags. Unlike a checksum, it outlasts the rounding of a spreadsheet."""
    mislabelled: set[str] = set()
    """The bags whose label is not that of their instances, as with label noise."""


def sidecar_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def render_sidecar(data: BagData) -> str | None:
    """The side file's text, or None if the bags need none."""
    if data.groups is None:
        return None
    entries, means, mislabelled = {}, {}, []
    for i, (name, group) in enumerate(zip(data.bag_ids.tolist(), data.groups.tolist(), strict=True)):
        entries[name] = (group, None if data.instance_labels is None else data.instance_labels[i].tolist())
        means[name] = float(f"{_mean_absolute_value(data.bags[i]):.9g}")
        if data.instance_labels is not None and data.instance_labels[i].any() != data.labels[i]:
            mislabelled.append(str(name))
    content = {"format_version": VERSION, "group_and_instance_labels": entries, "mean_absolute_value": means}
    return json.dumps(content | {"mislabelled": mislabelled} if mislabelled else content)


def with_sidecar(path: Path, data: BagData, *, says_grouped: bool, read_whole: Callable[[], BagData]) -> BagData:
    """The bags with what their side file holds, if they have one. Groups from a column of the file itself stay.

    A file that `says_grouped` was written together with the bags' means, so a side file without them is another's.
    `read_whole` gives the bags with the columns that the user ignores, which the means may include.
    """
    stored = read_json(sidecar_path(path)) if sidecar_path(path).is_file() else {}
    if "group_and_instance_labels" not in stored:
        return data
    check_version(sidecar_path(path), stored.get("format_version"), VERSION)
    content = _validated(stored)
    if (
        content is None
        or (says_grouped and content.mean_absolute_value is None)
        or not _labels_agree(content, data)
        or not (_means_agree(content, data) or _means_agree(content, read_whole()))
    ):
        raise InputError(
            f"{sidecar_path(path)}: does not describe the bags in {path.name}. Put the side file that was exported "
            "with them in its place, or export again."
        )
    groups, labels = zip(*(content.group_and_instance_labels[str(name)] for name in data.bag_ids), strict=True)
    return replace(
        data,
        groups=np.array(groups) if data.groups is None else data.groups,
        instance_labels=data.instance_labels if None in labels else list(map(np.array, labels)),
    )


def _validated(stored: dict[str, Any]) -> _Content | None:
    try:
        return _Content.model_validate(stored)
    except ValidationError:
        return None


def _labels_agree(content: _Content, data: BagData) -> bool:
    for name, bag, label in zip(data.bag_ids, data.bags, data.labels, strict=True):
        if str(name) not in content.group_and_instance_labels:
            return False
        _, of_instances = content.group_and_instance_labels[str(name)]
        truth = 1 - label if str(name) in content.mislabelled else label
        if of_instances is not None and (len(of_instances) != len(bag) or any(of_instances) != truth):
            return False
    return True


def _means_agree(content: _Content, data: BagData) -> bool:
    means = content.mean_absolute_value
    return means is None or all(
        math.isclose(means.get(str(name), math.nan), _mean_absolute_value(bag), rel_tol=1e-4)
        for name, bag in zip(data.bag_ids, data.bags, strict=True)
    )


def _mean_absolute_value(bag: Array) -> float:
    return float(np.abs(bag).mean(dtype=np.float64))
