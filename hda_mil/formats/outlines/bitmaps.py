"""Outlines that are given pixel by pixel: COCO's and CVAT's run lengths, and labelme's small pictures."""

import base64
import io
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Marks
from hda_mil.core.outlines import Patch
from hda_mil.core.records import Size
from hda_mil.errors import InputError
from hda_mil.formats.pictures import MAX_PIXELS

_MOST_LETTERS = 7  # of one compressed number, which has 32 bits


@dataclass(frozen=True)
class _Bitmap(ABC):
    file: Path

    @abstractmethod
    def pixels(self, size: Size) -> Patch: ...

    def says_more_than(self, box: Box, size: Size) -> bool:
        try:
            patch = self.pixels(size)
        except InputError:
            return True  # so that it is drawn, and refused then
        [rows], [columns] = np.nonzero(patch.flags.any(axis=1)), np.nonzero(patch.flags.any(axis=0))
        if not len(rows):
            return False
        if not patch.flags[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].all():
            return True
        edges = np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) + [patch.left, patch.top] * 2
        return not np.allclose(edges, [box.x, box.y, box.right, box.bottom], rtol=0, atol=1)

    def mark_rim(self, marks: Marks) -> None:  # noqa: B027 (not abstract)
        """It has none, because every program reads the same pixels."""

    def _from_runs(self, lengths: NDArray[np.int64], size: Size) -> NDArray[np.bool_]:
        """Flags in one line. The runs are background and object in turn."""
        total = size[0] * size[1]
        if min(size) < 0 or total > MAX_PIXELS or np.any((lengths < 0) | (lengths > total)) or lengths.sum() != total:
            raise InputError(f"{self.file}: a mask's run lengths do not add up to its {size[0]}×{size[1]} pixels")
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


@dataclass(frozen=True)
class CocoRuns(_Bitmap):
    """Runs down the columns of the whole picture."""

    size: Size
    counts: bytes | str
    """64-bit integers, or COCO's compressed text."""

    def pixels(self, size: Size) -> Patch:
        if size != self.size:
            raise InputError("{}: a mask is {}×{}, but its picture is {}×{}".format(self.file, *self.size, *size))
        if isinstance(self.counts, str):
            lengths = self._decompressed(self.counts)
        else:
            lengths = np.frombuffer(self.counts, np.int64)
        columns = self._from_runs(lengths, size).reshape(size)
        [occupied] = np.nonzero(columns.any(axis=1))
        left, right = (int(occupied[0]), int(occupied[-1]) + 1) if len(occupied) else (0, 0)
        return Patch(left, 0, columns[left:right].T)

    def _decompressed(self, text: str) -> NDArray[np.int64]:
        """A letter, counted from `0`, holds five bits of a number, lowest first, and a sixth that says more follow.

        The number's highest bit is its sign. From the fourth on, a number is the change from the last run but one.
        """
        letters = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - ord("0")
        [lasts] = np.nonzero(letters < 32)
        widths = np.diff(lasts, prepend=-1)
        if letters.min() < 0 or letters.max() >= 64 or letters[-1] >= 32 or widths.max() > _MOST_LETTERS:
            raise InputError(f"{self.file}: a mask's compressed run lengths are damaged")
        firsts = lasts + 1 - widths
        places = np.arange(len(letters)) - np.repeat(firsts, widths)
        numbers = np.add.reduceat((letters % 32) << (5 * places), firsts)
        numbers -= (letters[lasts] // 16) << (5 * widths)
        numbers[1::2] = np.cumsum(numbers[1::2])
        numbers[2::2] = np.cumsum(numbers[2::2])
        return numbers


@dataclass(frozen=True)
class CvatRuns(_Bitmap):
    """Runs along the rows of a box."""

    box: Box
    counts: str
    """Separated by commas."""

    def pixels(self, size: Size) -> Patch:
        left, top, width, height = map(int, self.box)
        try:
            lengths = np.array(self.counts.split(","), np.int64)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{self.file}: a mask's run lengths are not whole numbers") from error
        return Patch(left, top, self._from_runs(lengths, (width, height)).reshape(height, width))


@dataclass(frozen=True)
class EmbeddedPicture(_Bitmap):
    """A small picture that is black outside the object."""

    left: int
    top: int
    content: str
    """A PNG file, in Base64."""

    def pixels(self, size: Size) -> Patch:
        try:
            with Image.open(io.BytesIO(base64.b64decode(self.content)), formats=["PNG"]) as image:
                grey = image if len(image.getbands()) == 1 else image.convert("L")
                return Patch(self.left, self.top, np.asarray(grey) != 0)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"{self.file}: a shape's mask is not a PNG in Base64") from error
