"""Keeping windows apart, so that no two overlap by more than the limit."""

import math
from collections import defaultdict
from typing import NamedTuple

from hda_mil.sampling.settings import BagSettings, exact

Point = tuple[int, int]


class Spacing(NamedTuple):
    """The windows' side, and the most pixels that two of them may share."""

    window: int
    shared: int

    @classmethod
    def of(cls, settings: BagSettings) -> "Spacing":
        return cls(settings.window, math.floor(exact(settings.max_overlap) * settings.window**2))

    def least_step(self, sideways: int) -> int:
        """How far apart two windows must be along one axis when they are `sideways` apart along the other."""
        return max(0, self.window - self.shared // (self.window - sideways))


class PlacedWindows:
    """Windows placed so far, filed by grid cell so that a new one meets only its neighbours."""

    def __init__(self, spacing: Spacing) -> None:
        self._window, self._shared = spacing
        self._cells: defaultdict[Point, list[Point]] = defaultdict(list)

    def add(self, point: Point) -> bool:
        """Add a window if it overlaps none too much, and say whether it went in."""
        (x, y), window = point, self._window
        cells = self._cells_under(point)
        for cell in cells:
            for other_x, other_y in cell:
                width, height = window - abs(x - other_x), window - abs(y - other_y)
                if width > 0 and width * height > self._shared:
                    return False
        for cell in cells:
            cell.append(point)
        return True

    def remove(self, point: Point) -> None:
        for cell in self._cells_under(point):
            cell.remove(point)

    def _cells_under(self, point: Point) -> tuple[list[Point], ...]:
        column, row, cells = point[0] // self._window, point[1] // self._window, self._cells
        return cells[column, row], cells[column + 1, row], cells[column, row + 1], cells[column + 1, row + 1]
