"""An object's outline, which is kept as compact as its file has it, and drawn only when a mask is needed."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Marks


class Patch(NamedTuple):
    """Some pixels of a picture, as flags within a rectangle. The rectangle may pass the picture's edges."""

    left: int
    top: int
    flags: NDArray[np.bool_]

    def paint(self, canvas: NDArray[np.uint8] | NDArray[np.bool_], value: int) -> bool:
        """Set these pixels in an array as large as the picture. Returns whether any of them lies in it."""
        flags = self.flags[max(-self.top, 0) :, max(-self.left, 0) :]
        region = canvas[max(self.top, 0) :, max(self.left, 0) :][: flags.shape[0], : flags.shape[1]]
        flags = flags[: region.shape[0], : region.shape[1]]
        region[flags] = value
        return bool(flags.any())


class Outline(Protocol):
    """It can be hashed cheaply, and sent to another process. A `size` is the picture's width and height."""

    def says_more_than(self, box: Box, size: tuple[int, int]) -> bool:
        """False if it is empty, or merely repeats the object's box."""

    def pixels(self, size: tuple[int, int]) -> Patch:
        """Raises an `InputError` if the outline is damaged."""

    def mark_rim(self, marks: Marks) -> None:
        """Mark as ignored the pixels that another program might count as the object's."""
