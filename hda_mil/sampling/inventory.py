"""What a data set offers, before anything is drawn from it."""

from collections import Counter
from typing import TypedDict

from hda_mil.records import Footage
from hda_mil.sampling.pool import Pool, Rooms
from hda_mil.sampling.rates import Need, need_of, paired_need
from hda_mil.sampling.settings import BagSettings


class Inventory(TypedDict):
    """One sequence's counts."""

    sequence: str
    frames: int
    boxes: int
    clean_frames: int
    empty_frames: int
    positive_bags: dict[str, int]
    """By rate; with paired rates, as the highest of them."""
    negative_bags: int
    left_out: dict[str, int]
    """Frames that can give no bag, by cause."""
    notes: list[str]


def take_inventory(footage: Footage, settings: BagSettings) -> Inventory:
    pool, rooms, size = Pool.of([footage.frames], settings), Rooms(settings), settings.size_range[1]
    need = paired_need if settings.paired else need_of
    sizes = Counter(rooms[frame] for frame in pool.positive)
    positive_bags = {
        str(rate): sum(count for room, count in sizes.items() if need(rate, size).fits(room)) for rate in settings.rates
    }
    negatives = pool.negative.get(footage.name, [])
    negative_bags = sum(Need(0, size).fits(rooms[frame]) for frame in negatives)
    empty = sum(not frame.annotations for frame in footage.frames)
    lowest = str(settings.rates[0])
    left_out = {
        "with an occluded, crowd, difficult or ignored box": len(footage.frames) - empty - len(pool.positive),
        "with too little room in or around the boxes": len(pool.positive) - positive_bags[lowest],
        "empty, but within guard_frames of a box": empty - sum(not frame.annotations for frame in negatives),
        "too small for a negative bag": len(negatives) - negative_bags,
    }
    return Inventory(
        sequence=footage.name,
        frames=len(footage.frames),
        boxes=sum(len(frame.annotations) for frame in footage.frames),
        clean_frames=len(pool.positive),
        empty_frames=empty,
        positive_bags=positive_bags,
        negative_bags=negative_bags,
        left_out={cause: count for cause, count in left_out.items() if count},
        notes=footage.notes,
    )
