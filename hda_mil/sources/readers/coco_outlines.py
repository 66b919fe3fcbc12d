"""The `segmentation` of an object in COCO's JSON."""

from array import array
from pathlib import Path
from typing import Any

from hda_mil.core.outlines import Outline
from hda_mil.formats.outlines.bitmaps import CocoRuns
from hda_mil.formats.outlines.damaged import Damaged
from hda_mil.formats.outlines.polygons import Polygons


def read_outline(path: Path, segmentation: Any) -> Outline | None:
    """None if it is empty."""
    if not segmentation:
        return None
    try:
        return _runs(path, segmentation) if isinstance(segmentation, dict) else _polygons(path, segmentation)
    except (TypeError, ValueError, KeyError, OverflowError):
        return Damaged(path, "a segmentation is neither polygons nor run lengths with their size")


def _runs(path: Path, segmentation: dict[str, Any]) -> Outline | None:
    counts = segmentation["counts"]
    if not counts:
        return None
    height, width = map(int, segmentation["size"])
    return CocoRuns(
        path, (width, height), counts if isinstance(counts, str) else array("q", map(int, counts)).tobytes()
    )


def _polygons(path: Path, segmentation: list[Any]) -> Outline | None:
    """Some exporters leave out the list around a single polygon, or write it in shares of the picture."""
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
    if all(len(part) < 6 for part in parts):
        return None
    in_shares = all(0 <= number <= 1 for part in parts for number in part)
    return Polygons.of(path, parts, in_shares)
