"""An outline from which others are cut out."""

from typing import NamedTuple

import numpy as np

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Marks
from hda_mil.core.outlines import Outline, Patch
from hda_mil.core.records import Size


class WithHoles(NamedTuple):
    whole: Outline
    holes: tuple[Outline, ...]

    def says_more_than(self, box: Box, size: Size) -> bool:
        return True

    def pixels(self, size: Size) -> Patch:
        flags = np.zeros((size[1], size[0]), bool)
        self.whole.pixels(size).paint(flags, True)
        for hole in self.holes:
            hole.pixels(size).paint(flags, False)
        return Patch(0, 0, flags)

    def mark_rim(self, marks: Marks) -> None:
        for outline in (self.whole, *self.holes):
            outline.mark_rim(marks)
