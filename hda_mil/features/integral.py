"""Integral channel features: the mean of a channel over a rectangle of a window."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hda_mil.errors import InputError
from hda_mil.features.channels import MARGIN, N_PLANES, Floats, fill_channels
from hda_mil.features.rectangles import N_CHANNELS
from hda_mil.formats.pictures import Pixels
from hda_mil.system.compiled import compiled


def window_features(pixels: Pixels, corners: ArrayLike, window: int, rectangles: NDArray[np.int32]) -> Floats:
    """Windows × rectangles, for the windows of an RGB frame whose top left pixels (x, y) are `corners`."""
    corners = np.ascontiguousarray(corners, np.int64).reshape(-1, 2)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise InputError(f"A frame must be height × width × 3 of uint8, not {pixels.shape} of {pixels.dtype}.")
    features = np.empty((len(corners), len(rectangles)), np.float32)
    if not _fits(pixels, corners, window, rectangles):  # the compiled loops check no bounds
        raise InputError("Each window must lie within the frame, and each rectangle within the window.")
    _fill_features(np.ascontiguousarray(pixels), corners, window, rectangles, features)
    return features


@compiled
def _fits(pixels: Pixels, corners: NDArray[np.int64], window: int, rectangles: NDArray[np.int32]) -> bool:
    fits = True
    for x, y in corners:
        fits &= 0 <= x <= pixels.shape[1] - window and 0 <= y <= pixels.shape[0] - window
    for channel, x, y, width, height in rectangles:
        fits &= 0 <= channel < N_CHANNELS and 0 <= x < x + width <= window and 0 <= y < y + height <= window
    return fits


@compiled
def _fill_features(
    pixels: Pixels, corners: NDArray[np.int64], window: int, rectangles: NDArray[np.int32], features: Floats
) -> None:
    stride = window + 2 * MARGIN
    area = (stride * stride + 15) // 16 * 16  # so that every plane starts on a cache line
    sums = _aligned_zeros(N_PLANES * area)
    planes = sums.reshape(N_PLANES, area)
    running = np.zeros((window + 7) // 8 * 8, np.float32)  # whole vectors; the excess falls in the margin
    channels, xs, ys, widths, heights = rectangles.T.astype(np.int64)
    # Where in `sums` each rectangle's columns end, just above it and at its last row.
    above = (channels * area + (MARGIN - 1 + ys) * stride + MARGIN + xs).astype(np.uint64)
    below = above + (heights * stride).astype(np.uint64)
    for i in range(len(corners)):
        fill_channels(pixels, corners[i, 0], corners[i, 1], window, window, planes)
        for channel in range(N_CHANNELS):
            _integrate_down(planes[channel], window, stride, running)
        for j in range(len(rectangles)):
            total = np.float32(0)
            for x in range(np.uint64(widths[j])):
                total += sums[below[j] + np.uint64(x)] - sums[above[j] + np.uint64(x)]
            features[i, j] = total / np.float32(widths[j] * heights[j])


@compiled
def _aligned_zeros(count: int) -> Floats:
    spare = np.zeros(count + 16, np.float32)
    return spare[-np.int64(spare.ctypes.data // 4) % 16 :][:count]


@compiled
def _integrate_down(plane: Floats, window: int, stride: int, running: Floats) -> None:
    """Each pixel becomes the sum of its column, from the window's top down to itself.

    That is half of an integral image. The other half cannot be vectorised, and costs more than summing across
    each rectangle does.
    """
    running[:] = plane[(MARGIN - 1) * stride : MARGIN * stride] = 0
    for row in range(MARGIN, MARGIN + window):
        start = np.uint64(row * stride + MARGIN)
        for x in range(np.uint64(len(running))):
            running[x] += plane[start + np.uint64(x)]
            plane[start + np.uint64(x)] = running[x]
