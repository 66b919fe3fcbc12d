"""Dollár's ten channels: L, U, V, normalised gradient magnitude, and six orientations of it.

They are computed for one patch of a frame, with `MARGIN` pixels of context around it. Each plane is a flat array
whose rows are `stride` apart, so that a step is one loop that the compiler can vectorise; what such a loop
computes across the end of a row lands in the margin and is never read.

A pixel's values do not depend on the patch, to the last bit. The six orientations are not stored: `share` gives each
from the magnitude and the angle.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hda_mil.formats.pictures import Pixels
from hda_mil.system.compiled import compiled

Floats = NDArray[np.float32]

MARGIN = 7  # 1 to smooth, 1 to differentiate, 5 to normalise
MAGNITUDE, ANGLE = 3, 4  # the planes that follow L, U and V
N_PLANES = 7  # the last two are scratch
_ORIENTATIONS = 6

_f = np.float32
_u: Any = np.uint64
_RGB_TO_XYZ = (
    np.array([[0.430574, 0.341550, 0.178325], [0.222015, 0.706655, 0.071330], [0.020183, 0.129553, 0.939180]]) / 255
).astype(_f)
_WHITE_U, _WHITE_V = 0.197833, 0.468331
_STEPS = 1024  # Dollár's toolbox tabulates lightness at this many luminances, and the gradients show it
_LUMINANCE = np.arange(_STEPS + 1) / _STEPS
_LIGHTNESS = (
    np.where(_LUMINANCE > (6 / 29) ** 3, 116 * np.cbrt(_LUMINANCE) - 16, (29 / 3) ** 3 * _LUMINANCE) / 270
).astype(_f)


def channels(pixels: Pixels) -> Floats:
    """A whole picture's channels, height × width × 10."""
    height, width = pixels.shape[:2]
    planes = np.zeros((N_PLANES, height + 2 * MARGIN, width + 2 * MARGIN), _f)
    fill_channels(np.ascontiguousarray(pixels), 0, 0, width, height, planes.reshape(N_PLANES, -1))
    return _with_orientations(planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN])


@compiled
def _with_orientations(planes: Floats) -> Floats:
    _, height, width = planes.shape
    result = np.empty((height, width, ANGLE + _ORIENTATIONS), _f)
    for y, x in np.ndindex(height, width):
        result[y, x, :ANGLE] = planes[:ANGLE, y, x]
        for orientation in range(_ORIENTATIONS):
            result[y, x, ANGLE + orientation] = share(planes[MAGNITUDE, y, x], planes[ANGLE, y, x], orientation)
    return result


@compiled
def fill_channels(pixels: Pixels, x: int, y: int, width: int, height: int, planes: Floats) -> None:
    """Write a patch's L, U, V, magnitude and angle into `planes`, each (height + 14) × (width + 14), flat."""
    stride = width + 2 * MARGIN
    rows = _mirrored(y - MARGIN, height + 2 * MARGIN, pixels.shape[0])
    columns = _mirrored(x - MARGIN, stride, pixels.shape[1])
    colour, magnitude, angle = planes[:3], planes[MAGNITUDE], planes[ANGLE]
    spare, other_spare = planes[5], planes[6]

    _gather(pixels, rows, columns, colour)
    area = len(rows) * stride  # a plane may be longer, and what it holds there must not index the table of lightness
    _rgb_to_luv(colour[0][:area], colour[1][:area], colour[2][:area])
    for channel in range(3):
        _smooth(colour[channel], spare, 1)
        _smooth(spare, colour[channel], stride)

    _difference_weights(rows, columns, pixels.shape, spare, other_spare)
    _strongest_gradient(colour, stride, spare, other_spare, magnitude, angle)

    _triangle(magnitude, spare, 1)
    _triangle(spare, other_spare, stride)
    inner = slice(MARGIN * stride, (MARGIN + height) * stride)
    _normalise(magnitude[inner], other_spare[inner])


@compiled
def share(magnitude: np.float32, angle: np.float32, orientation: int) -> np.float32:
    """The part of the magnitude that falls to one orientation: all of it there, none at the next."""
    distance = abs(angle - _f(orientation))
    return magnitude * max(_f(0), _f(1) - min(distance, _f(_ORIENTATIONS) - distance))


@compiled
def _mirrored(start: int, count: int, length: int) -> NDArray[np.uint32]:
    """Indices from `start` on, folded back at the frame's edges as cba|abc|cba."""
    indices = np.empty(count, np.uint32)
    for i in range(count):
        index = start + i
        if not 0 <= index < length:
            index = min(index % (2 * length), (-1 - index) % (2 * length))
        indices[i] = index
    return indices


@compiled
def _gather(pixels: Pixels, rows: NDArray[np.uint32], columns: NDArray[np.uint32], rgb: Floats) -> None:
    """The patch's red, green and blue as planes. Unsigned indices need no test for a negative one."""
    flat, (red, green, blue) = pixels.reshape(-1), (rgb[0], rgb[1], rgb[2])
    stride, three = _u(len(columns)), _u(3)
    unbroken = columns[-1] == columns[0] + len(columns) - 1
    for i in range(len(rows)):
        start, at = _u(rows[i] * pixels.shape[1] * 3), _u(i) * stride
        if unbroken:  # the same loop, but one that can be vectorised
            start += _u(columns[0]) * three
            for j in range(stride):
                source = start + three * j
                red[at + j], green[at + j], blue[at + j] = flat[source], flat[source + _u(1)], flat[source + _u(2)]
        else:
            for j in range(stride):
                source = start + three * columns[j]
                red[at + j], green[at + j], blue[at + j] = flat[source], flat[source + _u(1)], flat[source + _u(2)]


@compiled
def _rgb_to_luv(first: Floats, second: Floats, third: Floats) -> None:
    """In place, with no gamma, and scaled to L / 270, (u + 88) / 270, (v + 134) / 270."""
    m = _RGB_TO_XYZ
    for i in range(len(first)):
        red, green, blue = first[i], second[i], third[i]
        x = m[0, 0] * red + m[0, 1] * green + m[0, 2] * blue
        y = m[1, 0] * red + m[1, 1] * green + m[1, 2] * blue
        z = m[2, 0] * red + m[2, 1] * green + m[2, 2] * blue
        lightness = _LIGHTNESS[np.uint32(y * _f(_STEPS))]
        scale = _f(1) / (x + _f(15) * y + _f(3) * z + _f(1e-35))
        first[i] = lightness
        second[i] = lightness * (_f(13 * 4) * x * scale - _f(13 * _WHITE_U)) + _f(88 / 270)
        third[i] = lightness * (_f(13 * 9) * y * scale - _f(13 * _WHITE_V)) + _f(134 / 270)


@compiled
def _smooth(plane: Floats, out: Floats, step: int) -> None:
    """[1 2 1] / 4 along the axis whose neighbours are `step` apart."""
    centre, after, out = plane[step:], plane[2 * step :], out[step:]
    for i in range(len(after)):
        out[i] = (plane[i] + after[i] + _f(2) * centre[i]) * _f(0.25)


@compiled
def _difference_weights(
    rows: NDArray[np.uint32], columns: NDArray[np.uint32], shape: tuple[int, ...], along_x: Floats, along_y: Floats
) -> None:
    """½ for a central difference. At the frame's edge a neighbour mirrors the pixel, so 1 makes it one-sided."""
    along_x[:], along_y[:], stride = 0.5, 0.5, len(columns)
    for j in range(stride):
        if columns[j] == 0 or columns[j] == shape[1] - 1:
            along_x[j::stride] = 1
    for i in range(len(rows)):
        if rows[i] == 0 or rows[i] == shape[0] - 1:
            along_y[i * stride : (i + 1) * stride] = 1


@compiled
def _strongest_gradient(
    colour: Floats, stride: int, along_x: Floats, along_y: Floats, magnitude: Floats, angle: Floats
) -> None:
    """At each pixel, the gradient of the colour channel in which it is largest."""
    one, row = _u(1), _u(stride)
    for place in range(stride, len(magnitude) - stride):
        i = _u(place)
        dx = dy = squared = _f(0)
        for channel in range(3):
            new_dx = (colour[channel, i + one] - colour[channel, i - one]) * along_x[i]
            new_dy = (colour[channel, i + row] - colour[channel, i - row]) * along_y[i]
            new_squared = new_dx * new_dx + new_dy * new_dy
            if new_squared > squared:
                dx, dy, squared = new_dx, new_dy, new_squared
        magnitude[i], angle[i] = np.sqrt(squared), _direction(dx, dy)


@compiled
def _triangle(plane: Floats, out: Floats, step: int) -> None:
    """[1 2 … 6 … 2 1] / 36 along the axis whose neighbours are `step` apart."""
    one = _u(step)
    for i in range(5 * step, len(plane) - 5 * step):
        total = _f(6 / 36) * plane[_u(i)]
        for distance in range(1, 6):
            total += _f((6 - distance) / 36) * (plane[_u(i) - _u(distance) * one] + plane[_u(i) + _u(distance) * one])
        out[_u(i)] = total


@compiled
def _normalise(magnitude: Floats, surroundings: Floats) -> None:
    for i in range(len(magnitude)):
        magnitude[i] /= surroundings[i] + _f(0.005)


@compiled
def _direction(dx: np.float32, dy: np.float32) -> np.float32:
    """From 0 to 6 for 0 to π. `arctan2` would not vectorise."""
    across, up = abs(dx), abs(dy)
    t = min(across, up) / max(across, up, _f(1e-30))
    t2 = t * t  # Abramowitz and Stegun 4.4.47, within 1e-5
    series = _f(0.9998660) + t2 * (_f(-0.3302995) + t2 * (_f(0.1801410) + t2 * (_f(-0.0851330) + t2 * _f(0.0208351))))
    angle = t * series * _f(_ORIENTATIONS / np.pi)
    angle = _f(_ORIENTATIONS / 2) - angle if up > across else angle
    return _f(_ORIENTATIONS) - angle if (dx < 0) != (dy < 0) else angle
