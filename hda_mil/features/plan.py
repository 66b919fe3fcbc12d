"""The distinct windows of many sets, in tasks that visit each frame once."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels
from hda_mil.sources.pixels import FrameReader, reading_order

Integers = NDArray[np.int64]

_FRAMES_IN_TASK = 32
_WINDOWS_IN_TASK = 4096


class Task(NamedTuple):
    reader: FrameReader
    frames: list[str]
    corners: list[Integers]
    first: int
    """The number of its first window; the rest follow."""

    def decoded(self) -> Iterator[tuple[Pixels, Integers]]:
        return zip(self.reader.read(self.frames), self.corners, strict=True)


class Plan(NamedTuple):
    tasks: list[Task]
    rows: list[Integers]
    """For each set, the number of each row's window."""


def plan_visits(
    frames: Sequence[tuple[str, str]], sets: Sequence[Integers], readers: Mapping[str, FrameReader]
) -> Plan:
    """`frames` are (sequence, frame), and each set's windows are rows of (index into `frames`, x, y)."""
    order = sorted(range(len(frames)), key=lambda i: reading_order(frames[i]))
    windows = np.concatenate(sets)
    windows[:, 0] = np.argsort(order)[windows[:, 0]]
    shape = tuple(windows.max(axis=0) + 1)
    distinct, rows = np.unique(np.ravel_multi_index(tuple(windows.T), shape), return_inverse=True)
    frame_of, *corner = np.unravel_index(distinct, shape)
    firsts = np.searchsorted(frame_of, range(len(frames)))
    corners = np.split(np.column_stack(corner), firsts[1:])

    frames_in_task = max(1, min(_FRAMES_IN_TASK, _WINDOWS_IN_TASK * len(frames) // len(distinct)))
    tasks = []
    done = 0
    for sequence, places in groupby((frames[i] for i in order), key=lambda place: place[0]):
        reader = readers[sequence]
        for names in _parts([frame for _, frame in places], reader, frames_in_task):
            tasks.append(Task(reader.only(names), names, corners[done : done + len(names)], int(firsts[done])))
            done += len(names)
    return Plan(tasks, np.split(rows, np.cumsum([len(each) for each in sets[:-1]], dtype=int)))


def _parts(frames: list[str], reader: FrameReader, length: int) -> Iterator[list[str]]:
    """Runs of about `length` frames. Frames that follow one key frame stay together, so that none is decoded twice."""
    part: list[str] = []
    for _, together in groupby(frames, key=reader.start_for):
        part.extend(together)
        if len(part) >= length:
            yield part
            part = []
    if part:
        yield part


def crops(pixels: Pixels, corners: Integers, window: int) -> Pixels:
    if (corners + window > pixels.shape[1::-1]).any():
        raise InputError("A window leaves its frame. Run `hda-mil verify` for the row.")
    return np.stack([pixels[y : y + window, x : x + window] for x, y in corners])
