"""Places that are some points of a square lattice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from hda_mil.sampling.draws import Draws
from hda_mil.sampling.objects.coverage import Flags, Integers
from hda_mil.sampling.spacing import Point, Spacing


@dataclass(frozen=True)
class LatticePlaces:
    allowed: Flags
    """Rows × columns. The entry at (row, column) is the point (column × step, row × step)."""
    step: int

    def __contains__(self, point: Point) -> bool:
        (column, x_off), (row, y_off) = divmod(point[0], self.step), divmod(point[1], self.step)
        rows, columns = self.allowed.shape
        return x_off == y_off == 0 and 0 <= row < rows and 0 <= column < columns and bool(self.allowed[row, column])

    def random_point(self, draws: Draws) -> Point:
        return self._point(int(self._allowed_entries[draws.below(len(self._allowed_entries))]))

    def packed(self, spacing: Spacing) -> Iterator[Point]:
        """The first free point in reading order, over and over."""
        reach = (spacing.window - 1) // self.step
        distances = np.abs(np.arange(-reach, reach + 1)) * self.step
        far_enough = np.outer(spacing.window - distances, spacing.window - distances) <= spacing.shared
        free = np.pad(self.allowed, reach)
        entry = 0
        while free.size and free.flat[entry := entry + int(free.ravel()[entry:].argmax())]:
            row, column = divmod(entry, free.shape[1])
            yield (column - reach) * self.step, (row - reach) * self.step
            free[row - reach : row + reach + 1, column - reach : column + reach + 1] &= far_enough

    def capacity(self, spacing: Spacing, limit: int) -> int:
        return sum(1 for _ in islice(self.packed(spacing), limit))

    @cached_property
    def _allowed_entries(self) -> Integers:
        return np.flatnonzero(self.allowed)

    def _point(self, entry: int) -> Point:
        row, column = divmod(entry, self.allowed.shape[1])
        return column * self.step, row * self.step
