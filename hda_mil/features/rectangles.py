"""The 600 rectangles over which channels are averaged."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hda_mil.features.settings import RectangleLayout

N_CHANNELS = 10
_GRID_COLUMNS, _GRID_ROWS = 10, 6
_PER_CHANNEL = _GRID_COLUMNS * _GRID_ROWS
_LEAST_AREA = 25

_Rectangle = tuple[int, int, int, int]


def rectangles(layout: RectangleLayout, window: int) -> NDArray[np.int32]:
    """A row for each feature: channel, x, y, width and height within the window."""
    random = np.random.RandomState(2009)  # one fixed pool, from a generator that NumPy never changes
    rows = [
        (channel, *rectangle)
        for channel in range(N_CHANNELS)
        for rectangle in (_grid(window) if layout == "grid" else _random(window, random))
    ]
    return np.array(rows, np.int32)


def _grid(window: int) -> list[_Rectangle]:
    xs, ys = ([window * i // cells for i in range(cells + 1)] for cells in (_GRID_COLUMNS, _GRID_ROWS))
    return [(x, y, right - x, bottom - y) for y, bottom in pairwise(ys) for x, right in pairwise(xs)]


def _random(window: int, random: np.random.RandomState) -> list[_Rectangle]:
    """Uniform over the rectangles that are large enough, as in Dollár et al. (2009)."""
    chosen: dict[_Rectangle, None] = {}
    while len(chosen) < _PER_CHANNEL:
        edges = np.sort(random.randint(window + 1, size=(_PER_CHANNEL, 2, 2), dtype=np.int32))
        for (x, right), (y, bottom) in edges.tolist():
            if (right - x) * (bottom - y) >= _LEAST_AREA:
                chosen[x, y, right - x, bottom - y] = None
    return list(chosen)[:_PER_CHANNEL]
