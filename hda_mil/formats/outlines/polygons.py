"""Polygons, filled with the pixels that COCO's own tools choose."""

import math
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Mark, Marks
from hda_mil.core.outlines import Patch
from hda_mil.core.records import Size
from hda_mil.errors import InputError

_FARTHEST = 1e6  # pixels
_ROUNDING = 1.01  # pixels by which an exporter's copy of a box may differ from it
_RIM_THICKNESS = 3  # of OpenCV's line, which then reaches two pixels to each side
_FINE = 5  # COCO traces edges on a grid of fifths of a pixel
_ELLIPSE_CORNERS = 128

_Numbers = NDArray[np.float64]


class Polygons(NamedTuple):
    """The union of an object's polygons. Within one polygon, an area that it encloses twice is a hole."""

    file: Path
    parts: tuple[bytes, ...]
    """The x, y, x, y, … of each polygon, as doubles."""
    in_shares: bool = False
    """Whether the coordinates are shares of the picture's size."""

    @classmethod
    def of(cls, file: Path, parts: Iterable[Sequence[float]], in_shares: bool = False) -> "Polygons":
        return cls(file, tuple(array("d", part).tobytes() for part in parts if part), in_shares)

    def says_more_than(self, box: Box, size: Size) -> bool:
        across, down = size if self.in_shares else (1, 1)
        for part in self.parts:
            numbers = array("d", part)
            corners = {(x * across, y * down) for x, y in zip(numbers[::2], numbers[1::2], strict=False)}
            if len(corners) >= 3 and not _are_corners_of(box, corners):
                return True
        return False

    def pixels(self, size: Size) -> Patch:
        polygons = self._corners(size)
        everything = np.concatenate(polygons)
        left, top = np.clip(np.floor(everything.min(axis=0)), 0, size).astype(int).tolist()
        right, bottom = np.clip(np.ceil(everything.max(axis=0)) + 1, 0, size).astype(int).tolist()
        flags = np.zeros((bottom - top, right - left), bool)
        for corners in polygons:
            columns, rows = _crossings(corners, left, right)
            flips = np.zeros((bottom - top + 1, right - left), bool)
            np.logical_xor.at(flips, (np.clip(rows, top, bottom) - top, columns - left), True)
            flags |= np.logical_xor.accumulate(flips[:-1], axis=0)
        return Patch(left, top, flags)

    def mark_rim(self, marks: Marks) -> None:
        """Programs round corners differently, and some fill the edges' own pixels."""
        size, ignored = (marks.shape[1], marks.shape[0]), (Mark.IGNORED.value,)
        for corners in self._corners(size):
            rounded = np.rint(corners).astype(np.int32)
            cv2.polylines(marks, [rounded], isClosed=True, color=ignored, thickness=_RIM_THICKNESS)
            if rounded.min() < 0 or np.any(rounded >= size):
                # OpenCV fills such a polygon along the picture's border too, at times far from its edges.
                cv2.fillPoly(marks, [rounded], ignored)
                cv2.fillPoly(marks, [corners.astype(np.int32)], ignored)

    def _corners(self, size: Size) -> list[_Numbers]:
        """For each polygon, corners × 2, in pixels."""
        parts = [np.frombuffer(part) for part in self.parts]
        if any(len(part) % 2 or not np.abs(part).max() < _FARTHEST for part in parts):
            raise InputError(f"{self.file}: a polygon has an odd count of coordinates, or an absurd one")
        return [part.reshape(-1, 2) * (size if self.in_shares else 1) for part in parts]


def ellipse(x: float, y: float, radius_across: float, radius_down: float, degrees: float = 0) -> list[float]:
    """The x, y, x, y, … of a polygon that follows an ellipse, which is turned clockwise about its centre."""
    angles = np.linspace(0, 2 * math.pi, _ELLIPSE_CORNERS, endpoint=False)
    across, down = radius_across * np.cos(angles), radius_down * np.sin(angles)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.column_stack([x + across * cos - down * sin, y + across * sin + down * cos]).ravel().tolist()


def _are_corners_of(box: Box, corners: set[tuple[float, float]]) -> bool:
    if len(corners) != 4:
        return False
    middle_x, middle_y = box.x + box.width / 2, box.y + box.height / 2
    return all(
        abs(abs(x - middle_x) - box.width / 2) <= _ROUNDING and abs(abs(y - middle_y) - box.height / 2) <= _ROUNDING
        for x, y in corners
    )


def _crossings(corners: _Numbers, left: int, right: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Wherever an edge crosses the middle of a column from `left` to `right`: that column, and the first row below."""
    starts = np.trunc(corners * _FINE + 0.5)
    ends = np.roll(starts, -1, axis=0)
    # The middle of column c lies between the fine columns 5c + 2 and 5c + 3.
    first = np.clip((np.minimum(starts, ends)[:, 0] + 2) // _FINE, left, right).astype(np.int64)
    past_last = np.clip((np.maximum(starts, ends)[:, 0] + 2) // _FINE, left, right).astype(np.int64)
    counts = past_last - first
    edges = np.repeat(np.arange(len(corners)), counts)
    columns = np.arange(counts.sum()) + (past_last - np.cumsum(counts))[edges]
    fine_rows = _fine_rows(starts[edges], ends[edges], columns * _FINE + 2.5)
    return columns, ((fine_rows + 2) // _FINE).astype(np.int64)


def _fine_rows(starts: _Numbers, ends: _Numbers, x: _Numbers) -> _Numbers:
    """Each edge is traced through cells of the fine grid. Of the two cells beside `x`, the row of the upper one."""
    across, down = (ends - starts).T
    y = starts[:, 1] + (x - starts[:, 0]) * down / across
    slope = down / across
    if_flat = np.floor(y - np.abs(slope) / 2 + 0.5 + 1e-9)
    if_steep = np.where(slope > 0, np.ceil(y) - 1, np.floor(y))
    return np.where(np.abs(slope) <= 1, if_flat, if_steep)
