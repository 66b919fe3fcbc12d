"""Which frames qualify for a bag, and how many windows each can hold."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from hda_mil.core.records import Frame
from hda_mil.sampling.objects.remembered import RememberedObjects
from hda_mil.sampling.schemes.controlled.rates import WindowCounts
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.spacing import Spacing


def is_positive(frame: Frame, settings: BagSettings) -> bool:
    return bool(frame.clean_boxes) and (settings.occluded == "skip-box" or not frame.flawed_boxes)


def negative_frames(frames: list[Frame], settings: BagSettings) -> list[Frame]:
    """The frames of one sequence that hold no box, and have none within `guard_frames` of them.

    With background negatives, the frames that hold boxes as well.
    """
    occupied = sorted(int(frame.key) for frame in frames if frame.annotations and not frame.is_still)

    def qualifies(frame: Frame) -> bool:
        if frame.annotations:
            return settings.negatives == "background"
        if frame.is_still:
            return True
        nearest = bisect_left(occupied, int(frame.key) - settings.guard_frames)
        return nearest == len(occupied) or occupied[nearest] > int(frame.key) + settings.guard_frames

    return list(filter(qualifies, frames))


@dataclass(frozen=True)
class Pool:
    """The frames that one part of the data offers, by sequence and in order."""

    positive: list[Frame]
    negative: dict[str, list[Frame]]

    @classmethod
    def of(cls, sequences: Iterable[list[Frame]], settings: BagSettings) -> "Pool":
        in_order = sorted(filter(None, sequences), key=lambda frames: frames[0].sequence)
        return cls(
            [frame for frames in in_order for frame in frames if frame.annotations and is_positive(frame, settings)],
            {frames[0].sequence: negative_frames(frames, settings) for frames in in_order},
        )


class Capacities(dict[Frame, WindowCounts]):
    """How many positive and negative windows each frame can hold, worked out when first asked for."""

    def __init__(self, settings: BagSettings) -> None:
        self._settings = settings
        self._spacing = Spacing.of(settings)
        self.objects = RememberedObjects(settings)

    def __missing__(self, frame: Frame) -> WindowCounts:
        objects, largest_bag = self.objects.of(frame), self._settings.size_range[1]
        self[frame] = WindowCounts(
            positive=objects.positive_places().capacity(self._spacing, largest_bag),
            negative=objects.negative_places().capacity(self._spacing, largest_bag),
        )
        return self[frame]
