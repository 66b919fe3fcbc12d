"""An outline that cannot be read. It is refused only when it is drawn, so that its box can still be used."""

from pathlib import Path
from typing import NamedTuple

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Marks
from hda_mil.core.outlines import Patch
from hda_mil.core.records import Size
from hda_mil.errors import InputError


class Damaged(NamedTuple):
    file: Path
    fault: str

    def says_more_than(self, box: Box, size: Size) -> bool:
        return True

    def pixels(self, size: Size) -> Patch:
        raise InputError(f"{self.file}: {self.fault}")

    def mark_rim(self, marks: Marks) -> None:
        """It has none."""
