"""Where in a frame a window may go, as the set of places for its top left pixel."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from hda_mil.geometry import Box
from hda_mil.records import Frame
from hda_mil.sampling.draws import Draws

Point = tuple[int, int]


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
class Region:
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

    @cached_property
    def _areas_before(self) -> list[int]:
        return list(accumulate((patch.area for patch in self.patches), initial=0))


def positive_region(frame: Frame, window: int) -> Region:
    """Wholly inside one clean box and the frame, and clear of flawed boxes and excluded regions."""
    whole = _inside(Box(0, 0, *frame.size), window)
    allowed = [_inside(box, window).within(whole) for box in frame.clean_boxes]
    return _region(allowed, [_touching(box, window) for box in (*frame.flawed_boxes, *frame.excluded)])


def negative_region(frame: Frame, window: int) -> Region:
    """Inside the frame and clear of every box and excluded region."""
    whole = _inside(Box(0, 0, *frame.size), window)
    boxes = (*(found.box for found in frame.annotations), *frame.excluded)
    return _region([whole], [_touching(box, window) for box in boxes])


def _inside(box: Box, window: int) -> Patch:
    right, bottom = math.floor(box.right) - window + 1, math.floor(box.bottom) - window + 1
    return Patch(math.ceil(box.x), math.ceil(box.y), right, bottom)


def _touching(box: Box, window: int) -> Patch:
    left, top = math.floor(box.x) - window + 1, math.floor(box.y) - window + 1
    return Patch(left, top, math.ceil(box.right), math.ceil(box.bottom))


def _region(allowed: list[Patch], forbidden: list[Patch]) -> Region:
    patches: list[Patch] = []
    for patch in _largest_first(allowed):
        pieces = [patch]
        for hole in _largest_first(forbidden) + patches:
            pieces = [rest for piece in pieces for rest in piece.without(hole)]
        patches += pieces
    return Region(tuple(_largest_first(patches)))


def _largest_first(patches: Iterable[Patch]) -> list[Patch]:
    """In an order that does not depend on the order of the boxes in their file."""
    return sorted((patch for patch in patches if patch.area), key=lambda patch: (-patch.area, patch))
