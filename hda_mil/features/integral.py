"""Integral channel features: the mean of a channel over a rectangle of a window."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hda_mil.errors import InputError
from hda_mil.features.channels import MARGIN, N_PLANES, Floats, compiled, fill_channels
from hda_mil.features.rectangles import N_CHANNELS
from hda_mil.formats.pictures import Pixels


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
    planes = np.zeros((N_PLANES, (window + 2 * MARGIN) ** 2), np.float32)
    sums = np.zeros((N_CHANNELS, window + 1, window + 1))
    for i in range(len(corners)):
        fill_channels(pixels, corners[i, 0], corners[i, 1], window, window, planes)
        for channel in range(N_CHANNELS):
            _integrate(planes[channel], window, sums[channel])
        for j, (channel, x, y, width, height) in enumerate(rectangles):
            right, bottom = x + width, y + height
            total = (
                sums[channel, bottom, right] - sums[channel, y, right] - sums[channel, bottom, x] + sums[channel, y, x]
            )
            features[i, j] = total / (width * height)


@compiled
def _integrate(plane: Floats, window: int, sums: NDArray[np.float64]) -> None:
    """`sums[y, x]` becomes the sum of the window's pixels above y and left of x."""
    for y in range(window):
        row, above, out = plane[(MARGIN + y) * (window + 2 * MARGIN) + MARGIN :], sums[y, 1:], sums[y + 1, 1:]
        so_far = 0.0
        for x in range(window):
            so_far += row[x]
            out[x] = above[x] + so_far
