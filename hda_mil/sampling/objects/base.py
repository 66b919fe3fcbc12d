"""What sampling needs to know of a frame's objects, whatever marks them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.objects.coverage import Flags, Integers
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

    def touched(self, xs: Integers, ys: Integers) -> Flags:
        """For the windows at `ys` × `xs`: whether each touches an object, clean or not."""

    def covers(self, corners: Sequence[Point]) -> list[float | None]:
        """Each window's share on clean objects, or None where that is not known."""

    # The rest check a manifest, and so share no code with the methods above.

    def is_on_object(self, window: Row) -> bool: ...

    def cover_fault(self, window: Row) -> str | None: ...

    def positive_fault(self, window: Row) -> str | None:
        """Why the window cannot be a positive one."""

    def negative_fault(self, window: Row) -> str | None:
        """Why the window cannot be a negative one."""
