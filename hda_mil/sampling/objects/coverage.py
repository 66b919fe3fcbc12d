"""How much of each window lies on some pixels of a mask, for many windows at once.

A frame may be scaled, while its mask keeps its own size. A window then covers parts of the mask's pixels, and these
count by their area. All arithmetic is in whole numbers, so that every machine gives the same manifests.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from hda_mil.core.records import Size

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Coverage:
    """Each method takes the windows' left edges `xs` and top edges `ys`, and gives a table of `ys` × `xs`."""

    def __init__(self, pixels: Flags, frame_size: Size, window: int) -> None:
        self._sums = np.asarray(cv2.integral(pixels.view(np.uint8)), np.int32)
        self._mask_height, self._mask_width = pixels.shape
        self._width, self._height = frame_size
        self._window = window

    def touched(self, xs: Integers, ys: Integers) -> Flags:
        """Whether the window holds any part of one of the pixels."""
        top, bottom = self._outer_edges(ys, self._mask_height, self._height)
        left, right = self._outer_edges(xs, self._mask_width, self._width)
        strips = self._sums[bottom] - self._sums[top]
        return np.asarray(strips.take(right, axis=1) > strips.take(left, axis=1))

    def shares(self, xs: Integers, ys: Integers) -> NDArray[np.float64]:
        """The share of the window's area that lies on the pixels."""
        strips = _sums_over_windows(self._sums, ys, self._window, self._height)
        areas = _sums_over_windows(strips.T, xs, self._window, self._width).T
        return areas / (self._window**2 * self._mask_width * self._mask_height)

    def _outer_edges(self, starts: Integers, mask_length: int, frame_length: int) -> tuple[Integers, Integers]:
        first = starts * mask_length // frame_length
        past_last = ((starts + self._window) * mask_length + frame_length - 1) // frame_length
        return first, past_last


def _sums_over_windows(running: NDArray[np.integer], starts: Integers, window: int, frame_length: int) -> Integers:
    """From sums that run down the mask's rows, the sum over each window's rows, times `frame_length`."""
    mask_length = len(running) - 1

    if not np.any(np.append(starts, window) * mask_length % frame_length):  # no window cuts through a row
        first = starts * mask_length // frame_length
        whole_rows = running[first + window * mask_length // frame_length] - running[first]
        return np.asarray(np.multiply(whole_rows, frame_length, dtype=np.int64))

    def up_to(edges: Integers) -> Integers:
        whole, part = np.divmod(edges * mask_length, frame_length)
        following = np.minimum(whole + 1, mask_length)
        return running[whole] * (frame_length - part)[:, None] + running[following] * part[:, None]

    return up_to(starts + window) - up_to(starts)
