"""A generated scene in HDA's format: drawn figures that walk through cluttered rooms."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import ArrayLike, NDArray
from skimage import draw, transform

from hda_mil.core.geometry import Box
from hda_mil.formats.annotations.vbb import Track, render_vbb
from hda_mil.formats.pictures import Pixels
from hda_mil.formats.video.seq import write_seq
from hda_mil.sources.readers.hda import ANNOTATIONS, SYNTHETIC_MARKER, VIDEO
from hda_mil.system.files import write, writing

TRAIN, TEST = ("81", "82", "83"), ("84", "85")  # none of them is a camera of HDA's

_WIDTH, _HEIGHT = 640, 480
_WALK, _PAUSE = 8, 11  # frames that a figure takes to cross, and frames between two figures
_SKIN = (205, 150, 120)


def write_scene(folder: Path, *, walkers: int = 10, seed: int = 0) -> None:
    """Five cameras, each crossed by `walkers` figures, one at a time."""
    n_frames = _PAUSE + walkers * (_WALK + _PAUSE)
    for camera in TRAIN + TEST:
        random = np.random.RandomState([seed, int(camera)])
        tracks = [_walk(number, random) for number in range(walkers)]
        write(folder / ANNOTATIONS / f"cam{camera}.txt", render_vbb(n_frames, tracks))
        with writing(folder / VIDEO / f"camera{camera}.seq") as file:
            jpegs = (simplejpeg.encode_jpeg(frame, quality=85) for frame in _film(tracks, n_frames, random))
            write_seq(file, (_WIDTH, _HEIGHT), n_frames, jpegs)
    write(folder / SYNTHETIC_MARKER, "hda-mil generated this scene. It is synthetic, and no part of HDA.\n")


def _walk(number: int, random: np.random.RandomState) -> Track:
    """The first box is cut by the frame's edge, and so counts as occluded."""
    width, height = random.randint(110, 150), random.randint(260, 340)
    top = random.randint(_HEIGHT - height)
    lefts = np.linspace(0, _WIDTH - width, _WALK - 1).astype(int).tolist()
    boxes = [Box(0, top, width // 2, height)] + [Box(left, top, width, height) for left in lefts]
    return Track(f"person{number:03}", _PAUSE + number * (_WALK + _PAUSE), boxes, [True] + [False] * (_WALK - 1))


def _film(tracks: list[Track], n_frames: int, random: np.random.RandomState) -> Iterator[Pixels]:
    room = _room(random)
    grain = random.randint(12, size=(_HEIGHT + 32, _WIDTH + 32, 3), dtype=np.uint8)
    outfits = [random.randint(20, 200, size=(2, 3), dtype=np.uint8) for _ in tracks]
    scenes = {
        frame: (box, outfit)
        for track, outfit in zip(tracks, outfits, strict=True)
        for frame, box in enumerate(track.boxes, track.start)
    }
    for frame in range(n_frames):
        pixels = room.copy()
        if frame in scenes:
            _draw_figure(pixels, *scenes[frame], stride=frame % 2)
        y, x = random.randint(32, size=2)
        yield pixels + grain[y : y + _HEIGHT, x : x + _WIDTH]


def _room(random: np.random.RandomState) -> Pixels:
    """Softly lit walls with furniture, and curtains whose folds can pass for those of clothes."""
    light = random.uniform(110, 200, size=(4, 5, 1)) + random.uniform(-12, 12, size=(4, 5, 3))
    room = transform.resize(light, (_HEIGHT, _WIDTH), order=1, mode="edge").astype(np.uint8)
    for _ in range(14):
        y, x, height, width = random.randint([0, 0, 20, 20], [_HEIGHT, _WIDTH, 160, 160])
        room[y : y + height, x : x + width] = random.randint(60, 200) + random.randint(-35, 35, size=3)
    rows, columns = np.mgrid[:150, :90]
    for y, x in random.randint([_HEIGHT - 150, _WIDTH - 90], size=(2, 2)):
        room[y : y + 150, x : x + 90] = _cloth(
            rows, columns, random.randint(20, 200, size=3), random.uniform(0.03, 0.1)
        )
    return room


def _cloth(rows: NDArray[np.int_], columns: NDArray[np.int_], colour: ArrayLike, depth: float) -> Pixels:
    folds = 1 + depth * np.sin(rows / 4 + columns / 7)
    return (folds[..., None] * np.asarray(colour)).astype(np.uint8)


def _draw_figure(pixels: Pixels, box: Box, outfit: Pixels, stride: int) -> None:
    figure = pixels[int(box.y) : int(box.bottom), int(box.x) : int(box.right)]
    shirt, trousers = outfit
    tilt = 0.04 + 0.08 * stride
    parts = (  # centre y and x, then radii, as shares of the box; rotation; colour
        (0.74, 0.30, 0.26, 0.20, -tilt, trousers),
        (0.74, 0.70, 0.26, 0.20, tilt, trousers),
        (0.38, 0.50, 0.24, 0.50, 0, shirt),
        (0.10, 0.50, 0.10, 0.24, 0, _SKIN),
    )
    for y, x, y_radius, x_radius, rotation, colour in parts:
        rows, columns = draw.ellipse(
            y * box.height, x * box.width, y_radius * box.height, x_radius * box.width, figure.shape[:2], rotation
        )
        figure[rows, columns] = _cloth(rows, columns, colour, 0.1)
