"""Heat maps over pictures, all on one scale."""

import re
from functools import cache

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from hda_mil.core.records import Size, scaled_size
from hda_mil.formats.pictures import Pixels, size_of
from hda_mil.models.applying import Prediction, is_positive
from hda_mil.models.highlights import Numbered
from hda_mil.models.tiling import Tiling
from hda_mil.sources.pixels import rescaled

FOLDER = "heatmaps"
LONGEST_SIDE = 1600
"""In pixels. A larger picture's heat map is shrunk to it."""

_STOPS = (  # heat, red, green, blue, opacity. Only a positive picture has warm colours.
    (0.0, 20, 30, 70, 0.15),
    (0.3, 40, 70, 190, 0.32),
    (0.5, 150, 50, 180, 0.45),
    (0.7, 240, 60, 60, 0.55),
    (0.85, 255, 150, 10, 0.6),
    (1.0, 255, 240, 40, 0.6),
)
_JPEG_QUALITY = 85
_LONGEST_STEM = 40  # characters, of up to four bytes each


def heat_map_name(each: Numbered) -> str:
    """The row's number keeps the names apart, and in the order of the table."""
    file, frame = each.prediction.place
    stem = re.sub(r"[^\w.-]+", "_", file.stem)[-_LONGEST_STEM:]
    suffix = "" if frame is None else f"-frame-{frame}"
    return f"{FOLDER}/{each.row:06}-{stem}{suffix}.jpg"


def draw_heat_map(pixels: Pixels, prediction: Prediction, tiling: Tiling, longest_side: int = LONGEST_SIDE) -> bytes:
    """A JPEG of the picture under its heat, with the best window of a positive one. Without heat, the picture alone."""
    picture = _shrunk(pixels, longest_side)
    if prediction.heat is not None:
        heat = _smooth_heat(prediction.heat, tiling, scaled_size(prediction.size, tiling.scale), size_of(picture))
        picture = _under_heat(picture, heat)
    if prediction.window and is_positive(prediction.probability):
        _outline(picture, np.multiply(prediction.window, picture.shape[1] / prediction.size[0]))
    return _jpeg(picture)


def draw_scale() -> bytes:
    """A JPEG of the colours from no heat to full heat, over grey."""
    return _jpeg(_under_heat(np.full((16, 256, 3), 128, np.uint8), np.tile(np.arange(256, dtype=np.uint8), (16, 1))))


def _shrunk(pixels: Pixels, longest_side: int) -> Pixels:
    factor = longest_side / max(size_of(pixels))
    return rescaled(pixels, min(1, factor))


def _smooth_heat(of_windows: NDArray[np.uint8], tiling: Tiling, scaled: Size, shown: Size) -> NDArray[np.uint8]:
    """The heat of each shown pixel: a mean over the windows around it, raised so that the peak stays as it was."""
    xs, ys = tiling.lines(scaled)
    x, y = tiling.corners(scaled).T
    grid = np.zeros((len(ys), len(xs)), np.float32)  # excluded windows stay cold
    grid[np.searchsorted(ys, y), np.searchsorted(xs, x)] = of_windows
    heat = _nearness(ys, tiling, scaled[1], shown[1]) @ grid @ _nearness(xs, tiling, scaled[0], shown[0]).T
    return np.asarray(cv2.convertScaleAbs(heat, alpha=float(grid.max() / (heat.max() or 1))), np.uint8)


def _nearness(starts: list[int], tiling: Tiling, length: int, shown_length: int) -> NDArray[np.float32]:
    """Shown pixels × windows along one side: each window's share in each pixel, by a Gaussian around its centre.

    Cold windows are imagined beyond both ends. Otherwise one at the edge would have its pixels to itself, and outshine
    a better one further in.
    """
    steps = tiling.stride * np.arange(1, tiling.window // tiling.stride + 3)
    all_starts = np.concatenate([starts, starts[0] - steps, starts[-1] + steps])
    pixels = (np.arange(shown_length) + 0.5) * length / shown_length
    distances = pixels[:, None] - (all_starts + tiling.window / 2)
    deviation = max(tiling.window / 3, tiling.stride / 2)
    exponents = np.minimum((distances / deviation) ** 2 / 2, 30)  # smaller weights would be slow to multiply
    weights = np.exp(-exponents)
    return (weights[:, : len(starts)] / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _under_heat(picture: Pixels, heat: NDArray[np.uint8]) -> Pixels:
    """The picture turns grey, so that a red shirt does not pass for heat."""
    paint, showing = _colour_tables()
    grey = cv2.multiply(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.LUT(heat, showing), scale=1 / 255)
    return np.asarray(cv2.add(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), cv2.applyColorMap(heat, paint)), np.uint8)


@cache
def _colour_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """For each heat from 0 to 255: the colour that is added, and how much of the picture shows through."""
    stops, *columns = np.array(_STOPS).T
    *colours, opacity = (np.interp(np.linspace(0, 1, 256), stops, column) for column in columns)
    paint = np.column_stack(colours) * opacity[:, None]
    return paint.round().astype(np.uint8)[:, None], np.round(255 * (1 - opacity)).astype(np.uint8)


def _outline(picture: Pixels, window: NDArray[np.float64]) -> None:
    x, y, width, height = window.round().astype(int).tolist()
    thickness = 2 + max(size_of(picture)) // 1000
    cv2.rectangle(picture, (x, y, width, height), (255, 255, 255), thickness)


def _jpeg(picture: Pixels) -> bytes:
    return simplejpeg.encode_jpeg(np.ascontiguousarray(picture), _JPEG_QUALITY, colorsubsampling="420")
