"""Placing windows at random, so that no two overlap by more than the limit."""

from hda_mil.sampling.draws import Draws
from hda_mil.sampling.objects.base import Places
from hda_mil.sampling.spacing import PlacedWindows, Point, Spacing

_TRIES = 100  # failures in a row that count as a jam
_SWEEPS = 30  # moves that each window is offered after a jam


def place(places: Places, spacing: Spacing, count: int, draws: Draws) -> list[Point]:
    """`count` windows, for which the places must have the capacity."""
    placed = PlacedWindows(spacing)
    points: list[Point] = []
    failures = 0
    while len(points) < count:
        point = places.random_point(draws)
        if placed.add(point):
            points.append(point)
            failures = 0
        else:
            failures += 1
        if failures == _TRIES:
            packing = draws.shuffled(places.packed(spacing))[:count]
            return _shaken(packing, places, spacing, draws)
    return points


def _shaken(points: list[Point], places: Places, spacing: Spacing, draws: Draws) -> list[Point]:
    """A packing after random moves that keep the rules: a jump anywhere and a nudge, in turn."""
    placed = PlacedWindows(spacing)
    for point in points:
        placed.add(point)
    reach = max(1, spacing.window // 10)
    for sweep in range(_SWEEPS):
        for i, (x, y) in enumerate(points):
            if sweep % 2:
                moved = x - reach + draws.below(2 * reach + 1), y - reach + draws.below(2 * reach + 1)
            else:
                moved = places.random_point(draws)
            placed.remove((x, y))
            if moved in places and placed.add(moved):
                points[i] = moved
            else:
                placed.add((x, y))
    return points
