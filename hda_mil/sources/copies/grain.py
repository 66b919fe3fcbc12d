"""Comparing pictures at full resolution, for those whose only detail is a grain that thumbnails average away."""

from functools import cache

import cv2
import numpy as np

from hda_mil.formats.pictures import Pixels
from hda_mil.sources.copies.likeness import Floats, of_length_one, turns

_LARGEST = 1024  # pixels a side, from a picture's middle
_REACH = 5
_VISIBLE = 0.75  # grey levels; rounding a smooth ramp leaves less
_FAINTEST = 0.25  # grey levels, below which detail counts less
_GRAINY_SHARE = 0.2
_SAME_GRAIN = 0.7  # a correlation
_SKETCH_SIDE = 32


def grain_of(pixels: Pixels) -> Floats | None:
    """The finest detail, in which an edge counts no more than faint noise. None if the picture is mostly smooth."""
    height, width = pixels.shape[:2]
    top, left = (max(0, length - _LARGEST + 1) // 2 for length in (height, width))
    middle = pixels[top : height - top, left : width - left]
    fine = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).astype(np.float32)
    for along_one_axis in ((_REACH, 1), (1, _REACH)):  # which leaves nothing of stripes and upright edges
        fine -= cv2.blur(fine, along_one_axis)
    if np.mean(np.abs(fine) > _VISIBLE) < _GRAINY_SHARE:
        return None
    kept = cv2.GaussianBlur(fine, (3, 3), 0)  # JPEG keeps the coarser part of a grain best
    strength = cv2.blur(np.abs(kept), (_REACH, _REACH))
    return of_length_one(np.asarray(kept / (strength + _FAINTEST), np.float32))


def are_one_grain(first: Floats, second: Floats) -> bool:
    """Whether they are of one size and agree, after flips and quarter turns."""
    return any(turned.shape == first.shape and np.vdot(first, turned) >= _SAME_GRAIN for turned in turns(second))


def sketch(grain: Floats) -> Floats:
    """A short vector that correlates with another as their grains do, and that flips and quarter turns leave alone.

    The grain is folded onto one quarter. Its pixels get random signs and are summed into bins: a count sketch.
    """
    folded = grain + grain[::-1]
    folded = folded + folded[:, ::-1]
    height, width = (length // 2 for length in grain.shape)
    quarter = np.zeros((_LARGEST // 2, _LARGEST // 2), np.float32)
    quarter[:height, :width] = folded[:height, :width]
    tiles = len(quarter) // _SKETCH_SIDE
    bins = (quarter * _signs()).reshape(tiles, _SKETCH_SIDE, tiles, _SKETCH_SIDE).sum(axis=(0, 2))
    return of_length_one((bins + bins.T)[np.triu_indices(_SKETCH_SIDE)])


@cache
def _signs() -> Floats:
    """Symmetric, so that a quarter turn changes nothing."""
    signs = np.random.RandomState(0).choice([-1, 1], (_LARGEST // 2, _LARGEST // 2))
    return np.asarray(signs * signs.T, np.float32)
