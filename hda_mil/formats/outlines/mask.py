"""The outlines of a frame's objects, drawn into one mask."""

import math
from typing import NamedTuple

import numpy as np

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Mark, Marks
from hda_mil.core.records import Annotation, Size
from hda_mil.errors import InputError

_LAYERS = (Mark.IGNORED, Mark.OBJECT, Mark.FLAWED)  # where objects overlap, the later mark holds


class OutlineMask(NamedTuple):
    """An object without an outline, or whose outline holds no pixel, fills its box."""

    picture: str
    """Its name in an error."""
    size: Size
    annotations: tuple[Annotation, ...]

    @property
    def has_boxes(self) -> bool:
        return True

    def load(self) -> Marks:
        try:
            return self._drawn()
        except InputError as error:
            raise InputError(
                f'{error}, in {self.picture}. Export the annotations again, or set bags.regions = "boxes".'
            ) from error

    def _drawn(self) -> Marks:
        marks = np.zeros((self.size[1], self.size[0]), np.uint8)
        for found in self.annotations:
            if found.outline is not None:
                found.outline.mark_rim(marks)
        for found in sorted(self.annotations, key=lambda found: _LAYERS.index(_mark(found))):
            mark = _mark(found).value
            is_drawn = found.outline is not None and found.outline.pixels(self.size).paint(marks, mark)
            if not is_drawn:
                marks[_touched_by(found.box)] = mark
        return marks


def _mark(found: Annotation) -> Mark:
    if found.flaw is None:
        return Mark.OBJECT
    return Mark.IGNORED if found.flaw == "ignored" else Mark.FLAWED


def _touched_by(box: Box) -> tuple[slice, slice]:
    """The rows and the columns. A box without width or height still has one of each."""

    def lines(start: float, end: float) -> slice:
        first = math.floor(start)
        return slice(max(first, 0), max(math.ceil(end), first + 1, 0))

    return lines(box.y, box.bottom), lines(box.x, box.right)
