"""The distinct windows of many sets, in tasks that visit each frame once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.records import UNKNOWN
from hda_mil.errors import InputError
from hda_mil.formats.arrays import Arrays
from hda_mil.formats.manifest import Records
from hda_mil.formats.pictures import Pixels
from hda_mil.sources.pixels import FrameReader, decoding_runs, reading_order

Integers = NDArray[np.int64]
FrameName = tuple[str, str]
"""A sequence and a frame, as a manifest names them."""

_FRAMES_IN_TASK = 32
_WINDOWS_IN_TASK = 4096


class Task(NamedTuple):
    sequence: str
    reader: FrameReader
    frames: list[str]
    corners: list[Integers]
    """For each frame, its windows' top left pixels (x, y)."""
    first: int
    """The number of its first window; the rest follow."""

    def decoded(self) -> Iterator[tuple[Pixels, Integers]]:
        return zip(self.reader.read(self.frames), self.corners, strict=True)


class Plan(NamedTuple):
    """Distinct windows are numbered in the order in which the tasks visit them."""

    tasks: list[Task]
    rows: list[Integers]
    """For each set, the number of each row's window."""
    labels: list[Arrays]
    """For each set, its manifest's columns of labels."""


def plan_sets(manifests: Iterable[Records], readers: Mapping[str, FrameReader], kinds: Sequence[int] = ()) -> Plan:
    """Only one manifest is held at a time.

    Where the sets are for `SeveralKinds`, `kinds` has the number of each set's. It is put before each corner.
    """
    frame_numbers: dict[FrameName, int] = {}
    windows_of_sets, labels = [], []
    for rows in manifests:
        names = zip(rows["sequence"], rows["frame"], strict=True)
        numbers = [frame_numbers.setdefault(name, len(frame_numbers)) for name in names]
        windows_of_sets.append(np.column_stack([numbers, rows["x"], rows["y"]]))
        labels.append(_label_columns(rows))

    # Number the frames again, in the order in which they are read.
    frames = sorted(frame_numbers, key=reading_order)
    new_numbers = np.argsort([frame_numbers[name] for name in frames])
    windows = np.concatenate(windows_of_sets)
    windows[:, 0] = new_numbers[windows[:, 0]]
    if kinds:
        windows = np.insert(windows, 1, np.repeat(kinds, list(map(len, windows_of_sets))), axis=1)

    distinct, window_of_row = _distinct_rows(windows)
    frame_starts = np.searchsorted(distinct[:, 0], range(1, len(frames)))
    corners_by_frame = np.split(np.ascontiguousarray(distinct[:, 1:]), frame_starts)
    set_starts = np.cumsum([len(each) for each in windows_of_sets[:-1]], dtype=int)
    return Plan(frame_tasks(frames, corners_by_frame, readers), np.split(window_of_row, set_starts), labels)


def crops(pixels: Pixels, corners: Integers, window: int) -> Pixels:
    """Windows × height × width × 3."""
    height, width = pixels.shape[:2]
    if (corners + window > (width, height)).any():
        raise InputError("A window leaves its frame. Run `hda-mil verify` for the row.")
    return np.stack([pixels[y : y + window, x : x + window] for x, y in corners])


def _label_columns(rows: Records) -> Arrays:
    wanted = ("bag_id", "bag_label", "instance_label", "group", "true_label")
    columns = {name: rows[name].copy() for name in wanted if name in (rows.dtype.names or ())}
    if (columns["instance_label"] == UNKNOWN).any():
        del columns["instance_label"]
    return columns


def _distinct_rows(table: Integers) -> tuple[Integers, Integers]:
    """The distinct rows in order, and each row's place among them. `np.unique(axis=0)` is many times slower."""
    shape = tuple(table.max(axis=0) + 1)
    as_one_number = np.ravel_multi_index(tuple(table.T), shape)
    distinct, places = np.unique(as_one_number, return_inverse=True)
    return np.column_stack(np.unravel_index(distinct, shape)), places


def frame_tasks(frames: list[FrameName], corners: list[Integers], readers: Mapping[str, FrameReader]) -> list[Task]:
    """`frames` are in `reading_order`, and `corners` has the windows of each."""
    windows_in_frame = sum(map(len, corners)) / len(frames)
    frames_in_task = max(1, min(_FRAMES_IN_TASK, int(_WINDOWS_IN_TASK / windows_in_frame)))
    tasks = []
    frames_done = windows_done = 0
    for sequence, of_sequence in groupby(frames, key=lambda name: name[0]):
        reader = readers[sequence]
        for names in decoding_runs([frame for _, frame in of_sequence], reader.start_for, frames_in_task):
            of_task = corners[frames_done : frames_done + len(names)]
            tasks.append(Task(sequence, reader.only(names), names, of_task, windows_done))
            frames_done += len(names)
            windows_done += sum(map(len, of_task))
    return tasks
