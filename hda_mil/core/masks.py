"""What each pixel of a frame is."""

from enum import IntEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Marks = NDArray[np.uint8]
"""Height × width, with a `Mark` for each pixel."""


class Mark(IntEnum):
    BACKGROUND = 0
    OBJECT = 1
    FLAWED = 2
    """Part of an object that is occluded, a crowd or difficult. No controlled window touches it."""
    IGNORED = 3
    """Not known to be either, such as an object's soft edge. No negative window of a controlled bag touches it."""


class Mask(Protocol):
    """A frame's marks, which are made only when asked for, so that a data set's masks are never all in memory.

    It can be hashed cheaply, and sent to another process.
    """

    @property
    def has_boxes(self) -> bool:
        """Whether the frame's boxes say all that the annotators marked, so that they can stand in for the mask."""

    def load(self) -> Marks:
        """At the picture's own size, before any scaling."""
