"""The frames behind a set of small bags, tiled whole, as a model will meet pictures."""

from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from hda_mil.core.records import Frame
from hda_mil.features.kinds.base import Vectors
from hda_mil.features.plan import FrameName, Task, frame_tasks
from hda_mil.mil.bags import Array, Bags, as_bags
from hda_mil.models.tiling import Tiling
from hda_mil.sampling.evenly import evenly
from hda_mil.sampling.objects import objects_of
from hda_mil.sampling.settings import BagSettings
from hda_mil.sources.pixels import FrameReader, reading_order
from hda_mil.system.parallel import in_parallel

_WINDOWS_OF_CLASS = 40_000  # bounds the time and the memory, unless it leaves too few frames
_SLOW_WINDOWS_OF_CLASS = 10_000  # the same, for a network's features
_FEWEST_FRAMES_OF_CLASS = 20


class WholeFrames(NamedTuple):
    """A bag for each of some frames, with all of the frame's windows."""

    bags: Bags
    origins: Array
    """For each, the index of the training bag that was drawn from the same frame. It has that bag's label."""


def tile_frames(
    frames: list[Frame],
    labels: Array,
    readers: Mapping[str, FrameReader],
    tiling: Tiling,
    settings: BagSettings,
    jobs: int | None,
) -> WholeFrames:
    """`frames` and `labels` are those of the training bags."""
    origins = np.concatenate([_affordable(np.flatnonzero(labels == label), frames, tiling) for label in (0, 1)])
    sizes = {_name(frames[origin]): frames[origin].size for origin in origins}
    names = sorted(sizes, key=reading_order)
    corners = [tiling.corners(sizes[name]) for name in names]
    tasks = frame_tasks(names, corners, readers)
    by_task = in_parallel(partial(_describe, tiling), tasks, jobs=jobs, title="whole frames", on="cluster")
    tiled = dict(zip(names, chain.from_iterable(by_task), strict=True))

    bags = {}
    for origin in origins:
        frame = frames[origin]
        bag = tiled[_name(frame)]
        if labels[origin] == 0 and frame.annotations:
            bag = _without_objects(bag, frame, tiling, settings)
        if len(bag):
            bags[origin] = bag
    return WholeFrames(as_bags(bags.values()), np.array(list(bags)))


def _name(frame: Frame) -> FrameName:
    return frame.sequence, str(frame.key)


def _affordable(indices: Array, frames: list[Frame], tiling: Tiling) -> list[int]:
    """As many of one class's frames as may be tiled, evenly chosen."""
    windows_in_frame = np.mean([len(tiling.corners(frames[index].size)) for index in indices])
    windows = _SLOW_WINDOWS_OF_CLASS if tiling.kind.is_slow else _WINDOWS_OF_CLASS
    count = max(_FEWEST_FRAMES_OF_CLASS, int(windows / windows_in_frame))
    return evenly(indices.tolist(), min(count, len(indices)))


def _describe(tiling: Tiling, task: Task) -> list[Vectors]:
    return tiling.bags(task.reader.read(task.frames))


def _without_objects(bag: Array, frame: Frame, tiling: Tiling, settings: BagSettings) -> Array:
    """The frame as if it were empty: its windows that touch no object, some twice, so that the bag keeps its size."""
    xs, ys = map(np.array, tiling.lines(frame.size))
    x, y = tiling.corners(frame.size).T
    touched = objects_of(frame, settings).touched(xs, ys)[np.searchsorted(ys, y), np.searchsorted(xs, x)]
    free = np.flatnonzero(~touched).tolist()
    return bag[evenly(free, len(bag))] if free else bag[:0]
