"""Whole pictures as bags: the windows that cover a picture, and their features, as in a run of grid bags."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hda_mil.core.geometry import Box
from hda_mil.core.records import Size, scaled_size
from hda_mil.errors import InputError
from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors
from hda_mil.features.plan import Integers
from hda_mil.formats.pictures import MAX_PIXELS, Pixels, size_of
from hda_mil.sampling.schemes.grid import grid_lines

MAX_WINDOWS = 100_000
"""In one picture."""


@dataclass(frozen=True)
class Tiling:
    """How a model cuts up pictures. It can be sent to another process.

    The window, the stride and the corners are in the pixels of the picture after it has been scaled.
    """

    kind: FeatureKind
    """As `feature_kind(settings, window)` gives it."""
    stride: int
    scale: float
    exclude: tuple[tuple[float, float, float, float], ...] = ()
    """Regions that no window may touch: x, y, width and height in the picture's own pixels."""

    @property
    def window(self) -> int:
        return self.kind.window

    def check(self, size: Size, place: str) -> None:
        """Refuse a picture that is too small or too large. `size` is its own, before any scaling."""
        width, height = scaled_size(size, self.scale)
        start = f"{place}: is {size[0]}×{size[1]}"
        if min(width, height) < self.window:
            side = round(self.window / self.scale)
            raise InputError(f"{start}, which is smaller than the model's window of {side}×{side}.")
        xs, ys = self.lines((width, height))
        if width * height > MAX_PIXELS or len(xs) * len(ys) > MAX_WINDOWS:
            raise InputError(
                f"{start}, which gives {len(xs) * len(ys):,} windows on {width * height:,} pixels. "
                f"The limits are {MAX_WINDOWS:,} and {MAX_PIXELS:,}. Cut it into parts."
            )
        if self.exclude and not len(self.corners((width, height))):
            raise InputError(f"{start}, so that every window touches a region that the model excludes.")

    def lines(self, scaled: Size) -> tuple[list[int], list[int]]:
        """Where the columns and the rows of windows start, in a picture that has this size once it is scaled."""
        width, height = scaled
        return grid_lines(width, self.window, self.stride), grid_lines(height, self.window, self.stride)

    def corners(self, scaled: Size) -> Integers:
        """The windows' top left pixels (x, y), row by row, without those that touch an excluded region."""
        corners = np.stack(np.meshgrid(*self.lines(scaled)), axis=-1, dtype=np.int64).reshape(-1, 2)
        for region in self.exclude:
            box = Box(*region).scaled(self.scale, self.scale)
            overlaps = (corners < (box.right, box.bottom)) & (corners + self.window > (box.x, box.y))
            corners = corners[~overlaps.all(axis=1)]
        return corners

    def bags(self, pictures: Iterable[Pixels]) -> list[Vectors]:
        """A bag for each of one or more pictures, with a row for each of its `corners`.

        The pictures are already scaled, by a `FrameReader` or by `rescaled`. One is held at a time.
        """
        counts: list[int] = []

        def with_corners() -> Iterator[FrameWindows]:
            for pixels in pictures:
                corners = self.corners(size_of(pixels))
                counts.append(len(corners))
                yield pixels, corners

        vectors = self.kind.describe(with_corners())
        return np.split(vectors, np.cumsum(counts[:-1], dtype=int))
