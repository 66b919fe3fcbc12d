"""Grid bags: every picture or frame is one bag, of windows that cover it from edge to edge."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.geometry import Box
from hda_mil.core.records import UNKNOWN, Bag, Footage, Frame, FrameId, Part, Window
from hda_mil.errors import InputError
from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.groups import find_episodes, group_bags
from hda_mil.sampling.objects import objects_of
from hda_mil.sampling.schemes.base import Fault, Inventory, Rules, Sampler, Scheme
from hda_mil.sampling.sets import TESTING, Role, SetId
from hda_mil.sampling.settings import MAX_BAG_SIZE, MAX_WINDOWS_IN_SET, BagSettings
from hda_mil.sampling.spacing import Point
from hda_mil.sampling.split import FramesBySequence, Split
from hda_mil.sampling.stratified import share_out

TRAINING = "training"
_SMALL_SHARE = 0.01  # of the pictures; if more are smaller than the window, the window is at fault
_MOST_NAMED = 5


def grid_lines(length: int, window: int, stride: int) -> list[int]:
    """Where windows start along one side: evenly from edge to edge, and at most `stride` apart."""
    room = length - window
    gaps = math.ceil(room / stride)
    return [room * i // gaps for i in range(gaps + 1)] if gaps else [0]


class GridScheme(Scheme):
    takes_every_frame = True

    def sets(self, replicate: int) -> list[SetId]:
        return [SetId(replicate, TRAINING, Role.TRAINING), SetId(replicate, TESTING, Role.TESTING)]

    def gives_positive_bag(self, frame: Frame) -> bool:
        return _label(frame) == 1

    def training_pictures(self, pictures: list[Frame], draws: Draws) -> set[FrameId]:
        """Each class in the ratio of `bags.train` to `bags.test`."""
        strata = []
        for label, train, test in zip((1, 0), self.settings.train, self.settings.test, strict=True):
            members = draws.shuffled(frame for frame in pictures if _label(frame) == label)
            strata.append((members, round(len(members) * train / (train + test))))
        return share_out(strata)

    def sampler(self, split: Split, seed: int) -> Sampler:
        return partial(_both_sets, split, self.settings)

    def rules(self, split: Split) -> Rules:
        return _GridRules(split, self.settings)

    def notes(self, split: Split) -> list[str]:
        small = [frame for frame in _labelled(*split) if not _fits(frame, self.settings)]
        if not small:
            return []
        names = ", ".join(map(_name, small[:_MOST_NAMED]))
        if len(small) > _MOST_NAMED:
            names += f" and {len(small) - _MOST_NAMED} more"
        shortest = min(min(frame.size) for frame in small)
        return [f"Left out, as smaller than the window: {names}. Lower bags.window to {shortest} to use every picture."]

    def coordinates(self, corners: NDArray[np.int64]) -> NDArray[np.int64]:
        """The grid's column and row. A gap that an excluded region leaves stays a gap."""
        lines = []
        for along in corners.T:
            starts, line = np.unique(along, return_inverse=True)
            steps = np.where(np.diff(starts) > self.settings.grid_stride, 2, 1)
            lines.append(np.append(0, np.cumsum(steps))[line])
        return np.column_stack(lines)

    def inventory(self, footage: Footage) -> Inventory:
        labels = [_label(frame) for frame in footage.frames if _fits(frame, self.settings)]
        left_out = {
            "smaller than the window": len(footage.frames) - len(labels),
            "with only boxes that are ignored": labels.count(None),
        }
        return Inventory(
            sequence=footage.name,
            frames=len(footage.frames),
            boxes=sum(len(frame.annotations) for frame in footage.frames if frame.has_regions),
            clean_frames=sum(bool(frame.clean_boxes) and not frame.flawed_boxes for frame in footage.frames),
            empty_frames=sum(not frame.annotations for frame in footage.frames),
            positive_bags={"grid": labels.count(1)},
            negative_bags=labels.count(0),
            left_out={cause: count for cause, count in left_out.items() if count},
            notes=footage.notes,
        )


def _label(frame: Frame) -> int | None:
    """An occluded object or a crowd still makes a picture positive. A box that is ignored leaves the label open."""
    if not frame.annotations:
        return 0
    return 1 if any(found.flaw != "ignored" for found in frame.annotations) else None


def _labelled(*parts: FramesBySequence) -> list[Frame]:
    frames = (frame for sequences in parts for name in sorted(sequences) for frame in sequences[name])
    return [frame for frame in frames if _label(frame) is not None]


def _fits(frame: Frame, settings: BagSettings) -> bool:
    return min(frame.size) >= settings.window


def _lines(frame: Frame, settings: BagSettings) -> tuple[list[int], list[int]]:
    width, height = frame.size
    return grid_lines(width, settings.window, settings.grid_stride), grid_lines(
        height, settings.window, settings.grid_stride
    )


def _corners(frame: Frame, settings: BagSettings) -> list[Point]:
    """Row by row, without the windows that touch an excluded region."""
    (xs, ys), side = _lines(frame, settings), settings.window
    return [(x, y) for y, x in product(ys, xs) if not any(box.touches(Box(x, y, side, side)) for box in frame.excluded)]


def _both_sets(split: Split, settings: BagSettings, replicate: int) -> dict[str, list[Bag]]:
    _check_small_pictures(_labelled(*split), settings)
    return {TRAINING: _set("train", split.train, settings), TESTING: _set("test", split.test, settings)}


def _set(part: Part, sequences: FramesBySequence, settings: BagSettings) -> list[Bag]:
    """The positive bags first."""
    frames = [frame for frame in _labelled(sequences) if _fits(frame, settings)]
    _check_window_counts(frames, settings)
    positives = [frame for frame in frames if _label(frame) == 1]
    negatives = [frame for frame in frames if _label(frame) == 0]
    if not positives or not negatives:
        raise InputError(
            f"The {part} part ({', '.join(sequences)}) has {len(positives)} pictures or frames with the object and "
            f"{len(negatives)} without. Grid bags need both. Check source.classes, or choose another split."
        )
    groups = group_bags(positives, negatives, find_episodes(sequences.values()))
    return [
        Bag(int(bool(frame.annotations)), frame, group, _windows(frame, settings))
        for frame, group in zip(positives + negatives, groups, strict=True)
    ]


def _windows(frame: Frame, settings: BagSettings) -> list[Window]:
    corners = _corners(frame, settings)
    if not corners:
        raise InputError(f"{_name(frame)}: every window touches a region in source.exclude. Make the regions smaller.")
    if not frame.has_regions:
        return [Window(x, y, UNKNOWN) for x, y in corners]
    objects = objects_of(frame, settings)
    xs, ys = _lines(frame, settings)
    touched = dict(zip(product(ys, xs), objects.touched(np.array(xs), np.array(ys)).flat, strict=True))
    return [
        Window(x, y, int(touched[y, x]), cover) for (x, y), cover in zip(corners, objects.covers(corners), strict=True)
    ]


def _check_small_pictures(frames: list[Frame], settings: BagSettings) -> None:
    side = settings.window
    small = [frame for frame in frames if not _fits(frame, settings)]
    if len(small) > _SMALL_SHARE * len(frames):
        smallest = min(small, key=lambda frame: min(frame.size))
        others = f", as are {len(small) - 1} more" if len(small) > 1 else ""
        raise InputError(
            f"{_name(smallest)}: is {smallest.size[0]}×{smallest.size[1]}, which is smaller than the window of "
            f"{side}×{side}{others}. Lower bags.window to {min(smallest.size)}, raise source.scale, or remove it."
        )


def _check_window_counts(frames: list[Frame], settings: BagSettings) -> None:
    total = 0
    for frame in frames:
        count = math.prod(map(len, _lines(frame, settings)))
        total += count
        if count > MAX_BAG_SIZE or total > MAX_WINDOWS_IN_SET:
            raise InputError(
                f"{_name(frame)}: gives {count:,} windows, and brings its set to {total:,}. A bag may hold "
                f"{MAX_BAG_SIZE:,} and a set {MAX_WINDOWS_IN_SET:,}. Raise bags.stride, or lower source.scale."
            )


def _name(frame: Frame) -> str:
    return f"{frame.sequence}/{frame.key}" if frame.is_still else f"{frame.sequence}, frame {frame.key}"


class _GridRules:
    def __init__(self, split: Split, settings: BagSettings) -> None:
        self._split = split
        self._settings = settings

    def bag_faults(self, bag: list[Row], frame: Frame, which: SetId) -> Iterator[Fault]:
        if bag[0].bag_label != _label(frame):
            yield 0, f"the frame does not qualify for a bag with label {bag[0].bag_label}"
        corners = _corners(frame, self._settings)
        if len(bag) != len(corners):
            yield 0, f"the bag has {len(bag)} windows, and its grid has {len(corners)}"
            return
        objects = objects_of(frame, self._settings)
        for i, (row, corner) in enumerate(zip(bag, corners, strict=True)):
            if (row.x, row.y) != corner:
                yield i, f"the window is at {row.x, row.y}, and the grid has it at {corner}"
            elif not frame.has_regions:
                if row.instance_label != UNKNOWN:
                    yield i, "the window has a label, though nothing marks where the object is"
            elif row.instance_label != objects.is_on_object(row):
                yield i, "instance_label does not say whether the window touches an object"
            elif fault := objects.cover_fault(row):
                yield i, fault

    def set_faults(self, bags: list[list[Row]], which: SetId) -> Iterator[str]:
        expected = sum(_fits(frame, self._settings) for frame in _labelled(self._split.parts[which.part]))
        if len(bags) != expected:
            yield f"has {len(bags)} bags, and its part of the data has {expected} frames"
