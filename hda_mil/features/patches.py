"""Which windows of a frame have their channels computed together. This decides the time, and never a value."""

import numpy as np
from numpy.typing import NDArray

from hda_mil.features.channels import MARGIN
from hda_mil.system.compiled import compiled

Integers = NDArray[np.int64]
Patch = tuple[int, int, int, int]
"""x, y, width and height."""

_CACHED_PIXELS = 300_000  # a larger patch no longer fits in the processor's cache
_SHARED_PIXEL_COST = 1.25  # against a pixel of a lone window, which stays in a nearer cache


@compiled
def patches(corners: Integers, window: int) -> list[tuple[Patch, Integers]]:
    """Patches of the frame, each with the numbers of the windows that it serves. There must be a window.

    The box around all windows is halved, again and again, until a box costs less than its windows would alone.
    """
    alone = padded_area(window, window)
    largest = max(_CACHED_PIXELS, 4 * alone)
    found = []
    waiting = [np.arange(len(corners))]
    while waiting:
        members = waiting.pop()
        xs, ys = corners[members, 0], corners[members, 1]
        width, height = np.ptp(xs) + window, np.ptp(ys) + window
        area = padded_area(width, height)
        if len(members) == 1 or (area * _SHARED_PIXEL_COST <= len(members) * alone and area <= largest):
            found.append(((xs.min(), ys.min(), width, height), members))
        else:
            along = xs if width > height else ys
            is_early = 2 * along <= along.min() + along.max()
            waiting.extend([members[~is_early], members[is_early]])
    return found


@compiled
def padded_area(width: int, height: int) -> int:
    """The pixels that are computed for a patch."""
    return (width + 2 * MARGIN) * (height + 2 * MARGIN)
