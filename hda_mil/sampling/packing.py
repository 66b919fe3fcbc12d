"""Putting windows into a region so that no two overlap by more than the limit."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hda_mil.sampling.draws import Draws
from hda_mil.sampling.regions import Patch, Point, Region
from hda_mil.sampling.settings import BagSettings, exact

_TRIES = 100  # failures in a row that count as a jam
_SWEEPS = 30  # moves that each window is offered after one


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


class Layout:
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


@lru_cache(maxsize=4096)
def capacity(region: Region, spacing: Spacing, limit: int) -> int:
    """How many windows `pack` fits into the region, counted no further than `limit`."""
    return sum(1 for _ in islice(pack(region, spacing), limit))


def pack(region: Region, spacing: Spacing) -> Iterator[Point]:
    """One deterministic packing: the densest staggered rows of each patch, less those that hit earlier ones."""
    layout = Layout(spacing)
    return (point for patch in region.patches for point in _staggered(patch, spacing) if layout.add(point))


def place(region: Region, spacing: Spacing, count: int, draws: Draws) -> list[Point]:
    """`count` windows at random. The region's capacity must be at least that."""
    layout = Layout(spacing)
    points: list[Point] = []
    failures = 0
    while len(points) < count:
        point = region.random_point(draws)
        if layout.add(point):
            points.append(point)
            failures = 0
        elif (failures := failures + 1) == _TRIES:
            return _shaken(draws.shuffled(pack(region, spacing))[:count], region, spacing, draws)
    return points


def _shaken(points: list[Point], region: Region, spacing: Spacing, draws: Draws) -> list[Point]:
    """A packing after random moves that keep the rules: a jump anywhere and a nudge, in turn."""
    layout = Layout(spacing)
    for point in points:
        layout.add(point)
    reach = max(1, spacing.window // 10)
    for sweep in range(_SWEEPS):
        for i, (x, y) in enumerate(points):
            if sweep % 2:
                moved = x - reach + draws.below(2 * reach + 1), y - reach + draws.below(2 * reach + 1)
            else:
                moved = region.random_point(draws)
            layout.remove((x, y))
            if moved in region and layout.add(moved):
                points[i] = moved
            else:
                layout.add((x, y))
    return points


class _Rows(NamedTuple):
    """Rows `pitch` apart, of windows `step` apart, with every other row moved along by `shift`."""

    step: int
    pitch: int
    shift: int

    def count_in(self, length: int, depth: int) -> int:
        rows = len(range(0, depth, self.pitch))
        plain, shifted = len(range(0, length, self.step)), len(range(self.shift, length, self.step))
        return (rows - rows // 2) * plain + rows // 2 * shifted

    def points_in(self, length: int, depth: int) -> Iterator[Point]:
        for row, across in enumerate(range(0, depth, self.pitch)):
            yield from ((along, across) for along in range(row % 2 * self.shift, length, self.step))


@lru_cache
def _row_patterns(spacing: Spacing) -> list[_Rows]:
    """For each pitch, the pattern with the least shift that allows it."""
    in_line = spacing.least_step(0)
    by_pitch: dict[int, _Rows] = {}
    for shift in range(spacing.window):
        pitch = max(spacing.least_step(shift), math.ceil(in_line / 2))  # rows two apart are in line again
        by_pitch.setdefault(pitch, _Rows(max(in_line, 2 * shift), pitch, shift))
    return list(by_pitch.values())


def _staggered(patch: Patch, spacing: Spacing) -> Iterator[Point]:
    width, height = patch.right - patch.left, patch.bottom - patch.top
    rows = max(_row_patterns(spacing), key=lambda pattern: pattern.count_in(width, height))
    columns = max(_row_patterns(spacing), key=lambda pattern: pattern.count_in(height, width))
    if rows.count_in(width, height) >= columns.count_in(height, width):
        return ((patch.left + x, patch.top + y) for x, y in rows.points_in(width, height))
    return ((patch.left + x, patch.top + y) for y, x in columns.points_in(height, width))
