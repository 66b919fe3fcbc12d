"""Objects that are marked by boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hda_mil.core.geometry import Box
from hda_mil.core.records import Frame
from hda_mil.formats.manifest import Row
from hda_mil.sampling.objects.coverage import Flags, Integers
from hda_mil.sampling.objects.patches import Patch, PatchPlaces, places_within
from hda_mil.sampling.spacing import Point


class BoxObjects(NamedTuple):
    frame: Frame
    window: int

    def positive_places(self) -> PatchPlaces:
        """Wholly inside one clean box and the frame, and clear of flawed boxes and excluded regions."""
        in_frame = self._inside(Box(0, 0, *self.frame.size))
        allowed = [self._inside(box).within(in_frame) for box in self.frame.clean_boxes]
        return places_within(allowed, [self._touching(box) for box in (*self.frame.flawed_boxes, *self.frame.excluded)])

    def negative_places(self) -> PatchPlaces:
        """Inside the frame, and clear of every box and excluded region."""
        in_frame = self._inside(Box(0, 0, *self.frame.size))
        boxes = (*(found.box for found in self.frame.annotations), *self.frame.excluded)
        return places_within([in_frame], [self._touching(box) for box in boxes])

    def touched(self, xs: Integers, ys: Integers) -> Flags:
        touched = np.zeros((len(ys), len(xs)), bool)
        for left, top, right, bottom in map(self._touching, self._object_boxes()):
            touched |= np.outer((top <= ys) & (ys < bottom), (left <= xs) & (xs < right))
        return touched

    def covers(self, corners: Sequence[Point]) -> list[float | None]:
        return [None] * len(corners)

    def is_on_object(self, window: Row) -> bool:
        return any(box.touches(window.box) for box in self._object_boxes())

    def cover_fault(self, window: Row) -> str | None:
        return None if window.cover is None else "the window has a cover, though there is no mask"

    def positive_fault(self, window: Row) -> str | None:
        if not any(box.contains(window.box) for box in self.frame.clean_boxes):
            return "the window is labelled positive but is not wholly inside a clean box"
        if any(box.touches(window.box) for box in self.frame.flawed_boxes):
            return "the window touches a box that is not clean"
        return None

    def negative_fault(self, window: Row) -> str | None:
        if any(found.box.touches(window.box) for found in self.frame.annotations):
            return "the window is labelled negative but touches a box"
        return None

    def _object_boxes(self) -> list[Box]:
        return [found.box for found in self.frame.annotations if found.flaw != "ignored"]

    def _inside(self, box: Box) -> Patch:
        right, bottom = math.floor(box.right) - self.window + 1, math.floor(box.bottom) - self.window + 1
        return Patch(math.ceil(box.x), math.ceil(box.y), right, bottom)

    def _touching(self, box: Box) -> Patch:
        left, top = math.floor(box.x) - self.window + 1, math.floor(box.y) - self.window + 1
        return Patch(left, top, math.ceil(box.right), math.ceil(box.bottom))
