"""Integral channel features: the mean of a channel over a rectangle of a window.

Windows that lie close together share a patch of channels. Those that also start in the same row and overlap form a
strip, and share its column sums. Every window gets the same additions in the same order, whatever it shares.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hda_mil.errors import InputError
from hda_mil.features.channels import ANGLE, MAGNITUDE, MARGIN, N_PLANES, Floats, fill_channels, share
from hda_mil.features.patches import Integers, padded_area, patches
from hda_mil.features.rectangles import N_CHANNELS
from hda_mil.formats.pictures import Pixels
from hda_mil.system.compiled import compiled

_u: Any = np.uint64  # an unsigned index needs no test for a negative one
_BLOCK = 32  # values that a vectorised loop takes in one step, and a whole number of cache lines


def window_features(pixels: Pixels, corners: ArrayLike, window: int, rectangles: NDArray[np.int32]) -> Floats:
    """Windows × rectangles, for the windows of an RGB frame whose top left pixels (x, y) are `corners`."""
    corners = np.ascontiguousarray(corners, np.int64).reshape(-1, 2)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise InputError(f"A frame must be height × width × 3 of uint8, not {pixels.shape} of {pixels.dtype}.")
    features = np.empty((len(corners), len(rectangles)), np.float32)
    if not _fits(pixels, corners, window, rectangles):  # the compiled loops check no bounds
        raise InputError("Each window must lie within the frame, and each rectangle within the window.")
    if len(corners):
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
    pixels: Pixels, corners: Integers, window: int, rectangles: NDArray[np.int32], features: Floats
) -> None:
    of_channels = [np.flatnonzero(rectangles[:, 0] == channel) for channel in range(N_CHANNELS)]
    groups = patches(corners, window)
    # One piece of memory serves every patch, since fresh pages cost as much as the arithmetic.
    room_for_planes = _aligned(N_PLANES * max([_plane_length(patch[2], patch[3]) for patch, _ in groups]))
    room_for_sums = _aligned((window + 1) * max([_whole_blocks(patch[2]) for patch, _ in groups]))

    for (left, top, width, height), members in groups:
        stride, area = width + 2 * MARGIN, _plane_length(width, height)
        planes = room_for_planes[: N_PLANES * area].reshape(N_PLANES, area)
        fill_channels(pixels, left, top, width, height, planes)

        for strip in _strips(corners, members, window):
            x, y = corners[strip[0]]
            offsets = corners[strip, 0] - x
            columns = _whole_blocks(offsets[-1] + window)  # the excess is never read
            sums = room_for_sums[: (window + 1) * columns].reshape(window + 1, columns)
            start = (MARGIN + y - top) * stride + MARGIN + x - left
            for channel in range(N_CHANNELS):
                _integrate_down(planes, channel, start, stride, sums)
                if len(strip) >= 4:
                    _average_in_fours(sums, offsets, rectangles, of_channels[channel], strip, features)
                else:
                    _average(sums, offsets, rectangles, of_channels[channel], strip, features)


@compiled
def _strips(corners: Integers, members: Integers, window: int) -> list[Integers]:
    """The members in runs, each of windows that start in one row and overlap, from left to right."""
    xs, ys = corners[members, 0], corners[members, 1]
    members = members[np.argsort(ys * (xs.max() + 1) + xs)]
    strips, first = [], 0
    for i in range(1, len(members)):
        this, last = members[i], members[i - 1]
        if corners[this, 1] != corners[last, 1] or corners[this, 0] > corners[last, 0] + window:
            strips.append(members[first:i])
            first = i
    strips.append(members[first:])
    return strips


@compiled
def _integrate_down(planes: Floats, channel: int, start: int, stride: int, sums: Floats) -> None:
    """Row r of `sums` becomes the sum of a channel's r rows from `start` on.

    That is half of an integral image. The other half cannot be vectorised, and its rounding would depend on the strip.
    """
    sums[0] = 0
    for row in range(len(sums) - 1):
        at = _u(start + row * stride)
        if channel <= MAGNITUDE:
            for x in range(_u(sums.shape[1])):
                sums[row + 1, x] = sums[row, x] + planes[channel, at + x]
        else:
            for x in range(_u(sums.shape[1])):
                part = share(planes[MAGNITUDE, at + x], planes[ANGLE, at + x], channel - ANGLE)
                sums[row + 1, x] = sums[row, x] + part


@compiled
def _average(
    sums: Floats, offsets: Integers, rectangles: NDArray[np.int32], chosen: Integers, strip: Integers, features: Floats
) -> None:
    """Fill in the `chosen` rectangles' features for a strip, whose windows start at the columns `offsets` of `sums`."""
    for i in range(len(strip)):
        for k in range(len(chosen)):
            j = _u(chosen[k])
            x, y, width, height = rectangles[j, 1], rectangles[j, 2], rectangles[j, 3], rectangles[j, 4]
            left, total = _u(offsets[i] + x), np.float32(0)
            for across in range(_u(width)):
                total += sums[_u(y + height), left + across] - sums[_u(y), left + across]
            features[_u(strip[i]), j] = total / np.float32(width * height)


@compiled
def _average_in_fours(
    sums: Floats, offsets: Integers, rectangles: NDArray[np.int32], chosen: Integers, strip: Integers, features: Floats
) -> None:
    """`_average` for a long strip: its windows share the subtractions, and four totals grow side by side."""
    between = np.empty(sums.shape[1], np.float32)
    for j in chosen:
        x, y, width, height = rectangles[j, 1], rectangles[j, 2], rectangles[j, 3], rectangles[j, 4]
        for column in range(_u(len(between))):
            between[column] = sums[_u(y + height), column] - sums[_u(y), column]
        for first in range(0, len(strip), 4):
            i = min(first, len(strip) - 4)  # the last four may repeat some windows
            a, b, c, d = _u(offsets[i]), _u(offsets[i + 1]), _u(offsets[i + 2]), _u(offsets[i + 3])
            of_a = of_b = of_c = of_d = np.float32(0)
            for across in range(_u(x), _u(x + width)):
                of_a += between[a + across]
                of_b += between[b + across]
                of_c += between[c + across]
                of_d += between[d + across]
            for k, total in enumerate((of_a, of_b, of_c, of_d)):
                features[_u(strip[i + k]), _u(j)] = total / np.float32(width * height)


@compiled
def _whole_blocks(count: int) -> int:
    return (count + _BLOCK - 1) // _BLOCK * _BLOCK


@compiled
def _plane_length(width: int, height: int) -> int:
    return _whole_blocks(padded_area(width, height))


@compiled
def _aligned(count: int) -> Floats:
    spare = np.empty(count + _BLOCK, np.float32)
    return spare[-np.int64(spare.ctypes.data // 4) % _BLOCK :][:count]
