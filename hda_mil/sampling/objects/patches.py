"""Places that are a union of rectangles."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from hda_mil.sampling.draws import Draws
from hda_mil.sampling.spacing import PlacedWindows, Point, Spacing


class Patch(NamedTuple):
    """The points with left ≤ x < right and top ≤ y < bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def within(self, other: "Patch") -> "Patch":
        return Patch(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def without(self, other: "Patch") -> list["Patch"]:
        hole = self.within(other)
        if not hole.area:
            return [self]
        around = (
            Patch(self.left, self.top, hole.left, self.bottom),
            Patch(hole.right, self.top, self.right, self.bottom),
            Patch(hole.left, self.top, hole.right, hole.top),
            Patch(hole.left, hole.bottom, hole.right, self.bottom),
        )
        return [patch for patch in around if patch.area]


@dataclass(frozen=True)
class PatchPlaces:
    """Patches that share no point, the largest first."""

    patches: tuple[Patch, ...]

    def __contains__(self, point: Point) -> bool:
        x, y = point
        return any(left <= x < right and top <= y < bottom for left, top, right, bottom in self.patches)

    def random_point(self, draws: Draws) -> Point:
        index = draws.below(self._areas_before[-1])
        which = bisect_right(self._areas_before, index) - 1
        patch = self.patches[which]
        dy, dx = divmod(index - self._areas_before[which], patch.right - patch.left)
        return patch.left + dx, patch.top + dy

    def packed(self, spacing: Spacing) -> Iterator[Point]:
        """The densest staggered rows of each patch, less the windows that hit earlier ones."""
        placed = PlacedWindows(spacing)
        return (point for patch in self.patches for point in _staggered(patch, spacing) if placed.add(point))

    def capacity(self, spacing: Spacing, limit: int) -> int:
        return _capacity(self, spacing, limit)

    @cached_property
    def _areas_before(self) -> list[int]:
        return list(accumulate((patch.area for patch in self.patches), initial=0))


def places_within(allowed: list[Patch], forbidden: list[Patch]) -> PatchPlaces:
    """The points that are in an allowed patch and in no forbidden one."""
    patches: list[Patch] = []
    for patch in _largest_first(allowed):
        pieces = [patch]
        for hole in _largest_first(forbidden) + patches:
            pieces = [rest for piece in pieces for rest in piece.without(hole)]
        patches += pieces
    return PatchPlaces(tuple(_largest_first(patches)))


def _largest_first(patches: Iterable[Patch]) -> list[Patch]:
    """In an order that does not depend on the order of the boxes in their file."""
    return sorted((patch for patch in patches if patch.area), key=lambda patch: (-patch.area, patch))


@lru_cache(maxsize=4096)  # every empty frame of a video has the same places
def _capacity(places: PatchPlaces, spacing: Spacing, limit: int) -> int:
    return sum(1 for _ in islice(places.packed(spacing), limit))


class _Rows(NamedTuple):
    """Rows `pitch` apart, of windows `step` apart, with every other row moved along by `shift`."""

    step: int
    pitch: int
    shift: int

    def count_in(self, length: int, depth: int) -> int:
        rows = len(range(0, depth, self.pitch))
        plain, shifted = len(range(0, length, self.step)), len(range(self.shift, length, self.step))
        return (rows - rows // 2) * plain + rows // 2 * shifted

    def points_in(self, length: int, depth: int) -> Iterator[Point]:
        for row, across in enumerate(range(0, depth, self.pitch)):
            yield from ((along, across) for along in range(row % 2 * self.shift, length, self.step))


@lru_cache
def _row_patterns(spacing: Spacing) -> list[_Rows]:
    """For each pitch, the pattern with the least shift that allows it."""
    in_line = spacing.least_step(0)
    by_pitch: dict[int, _Rows] = {}
    for shift in range(spacing.window):
        pitch = max(spacing.least_step(shift), math.ceil(in_line / 2))  # rows two apart are in line again
        by_pitch.setdefault(pitch, _Rows(max(in_line, 2 * shift), pitch, shift))
    return list(by_pitch.values())


def _staggered(patch: Patch, spacing: Spacing) -> Iterator[Point]:
    width, height = patch.right - patch.left, patch.bottom - patch.top
    rows = max(_row_patterns(spacing), key=lambda pattern: pattern.count_in(width, height))
    columns = max(_row_patterns(spacing), key=lambda pattern: pattern.count_in(height, width))
    if rows.count_in(width, height) >= columns.count_in(height, width):
        return ((patch.left + x, patch.top + y) for x, y in rows.points_in(width, height))
    return ((patch.left + x, patch.top + y) for y, x in columns.points_in(height, width))
