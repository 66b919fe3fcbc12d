"""Which frames qualify for a bag, and how many windows each can hold."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from hda_mil.records import Frame
from hda_mil.sampling.packing import Spacing, capacity
from hda_mil.sampling.rates import Need
from hda_mil.sampling.regions import negative_region, positive_region
from hda_mil.sampling.settings import BagSettings


def is_positive(frame: Frame, settings: BagSettings) -> bool:
    return bool(frame.clean_boxes) and (settings.occluded == "skip-box" or not frame.flawed_boxes)


def negative_frames(frames: list[Frame], settings: BagSettings) -> list[Frame]:
    """The frames of one sequence that hold no box, and have none within `guard_frames` of them.

    With background negatives, the frames that hold boxes as well.
    """
    occupied = sorted(frame.key for frame in frames if frame.annotations and isinstance(frame.key, int))

    def is_near_a_box(key: int) -> bool:
        nearest = bisect_left(occupied, key - settings.guard_frames)
        return nearest < len(occupied) and occupied[nearest] <= key + settings.guard_frames

    return [
        frame
        for frame in frames
        if (
            settings.negatives == "background"
            if frame.annotations
            else isinstance(frame.key, str) or not is_near_a_box(frame.key)
        )
    ]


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


class Rooms(dict[Frame, Need]):
    """Each frame's capacity for positive and for negative windows, worked out when first asked for."""

    def __init__(self, settings: BagSettings) -> None:
        self._spacing = Spacing.of(settings)
        self._largest_bag = settings.size_range[1]

    def __missing__(self, frame: Frame) -> Need:
        window = self._spacing.window
        regions = positive_region(frame, window), negative_region(frame, window)
        self[frame] = Need(*(capacity(region, self._spacing, self._largest_bag) for region in regions))
        return self[frame]
