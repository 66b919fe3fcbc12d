"""What sampling needs to know of a frame's objects, whatever marks them."""

from collections.abc import Iterator
from typing import Protocol

from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.spacing import Point, Spacing


class Places(Protocol):
    """Where a window may go, as a set of points for its top left pixel."""

    def __contains__(self, point: Point) -> bool: ...

    def random_point(self, draws: Draws) -> Point: ...

    def packed(self, spacing: Spacing) -> Iterator[Point]:
        """Many windows that keep the spacing, always the same ones."""

    def capacity(self, spacing: Spacing, limit: int) -> int:
        """How many windows `packed` gives, counted no further than `limit`."""


class Objects(Protocol):
    """The objects of one frame."""

    def positive_places(self) -> Places: ...

    def negative_places(self) -> Places: ...

    def positive_fault(self, window: Row) -> str | None:
        """Why the window cannot be a positive one, found without `positive_places`."""

    def negative_fault(self, window: Row) -> str | None:
        """Why the window cannot be a negative one, found without `negative_places`."""
