"""Features for the windows of many sets at once, with each frame decoded once."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels, size_of
from hda_mil.parallel import in_parallel
from hda_mil.records import Size
from hda_mil.sources.pixels import FrameReader

Integers = NDArray[np.int64]
Describer = Callable[[Pixels, Integers], NDArray[np.float32]]
"""From a frame and its windows' top left pixels (x, y) to a row of features for each window."""

_FRAMES_IN_TASK = 32
_WINDOWS_IN_TASK = 4096


class FrameRef(NamedTuple):
    sequence: str
    frame: str
    size: Size


class _Task(NamedTuple):
    reader: FrameReader
    frames: Sequence[FrameRef]
    corners: list[Integers]


def extract(
    frames: Sequence[FrameRef],
    sets: Sequence[Integers],
    readers: Mapping[str, FrameReader],
    describe: Describer,
    *,
    jobs: int | None,
    scratch: Path,
) -> Iterator[NDArray[np.float32]]:
    """A matrix for each set, whose windows are rows of (index into `frames`, x, y).

    Features wait in a nameless file in the folder `scratch`, so that memory holds one set at a time.
    """
    order = sorted(range(len(frames)), key=lambda i: (frames[i].sequence, len(frames[i].frame), frames[i].frame))
    windows = np.concatenate(sets)
    windows[:, 0] = np.argsort(order)[windows[:, 0]]
    shape = tuple(windows.max(axis=0) + 1)
    distinct, rows = np.unique(np.ravel_multi_index(tuple(windows.T), shape), return_inverse=True)
    frame_of, *corner = np.unravel_index(distinct, shape)
    corners = np.split(np.column_stack(corner), np.searchsorted(frame_of, range(1, len(frames))))
    tasks = list(_tasks([frames[i] for i in order], corners, readers))

    with tempfile.TemporaryFile(dir=scratch) as file:
        for features in in_parallel(partial(_describe_frames, describe), tasks, jobs=jobs, title="features"):
            file.write(features.data)
        file.flush()
        for start, end in pairwise(np.cumsum([0, *map(len, sets)])):
            yield np.asarray(np.memmap(file, np.float32, "r").reshape(len(distinct), -1)[rows[start:end]])


def _tasks(frames: list[FrameRef], corners: list[Integers], readers: Mapping[str, FrameReader]) -> Iterator[_Task]:
    step = max(1, min(_FRAMES_IN_TASK, _WINDOWS_IN_TASK * len(frames) // sum(map(len, corners))))
    for sequence, members in groupby(range(len(frames)), key=lambda i: frames[i].sequence):
        indices = list(members)
        for start in indices[::step]:
            end = min(start + step, indices[-1] + 1)
            yield _Task(readers[sequence], frames[start:end], corners[start:end])


def _describe_frames(describe: Describer, task: _Task) -> NDArray[np.float32]:
    features = []
    decoded = task.reader.read([ref.frame for ref in task.frames])
    for ref, pixels, corners in zip(task.frames, decoded, task.corners, strict=True):
        if size_of(pixels) != ref.size:
            raise InputError(
                "{}, frame {}: is {}×{}, but the manifests were made for {}×{}. Use the frames that were "
                "annotated, or build again.".format(task.reader.path, ref.frame, *size_of(pixels), *ref.size)
            )
        features.append(describe(pixels, corners))
    return np.concatenate(features)
