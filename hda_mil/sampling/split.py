"""Dividing the data into a training and a test part."""

import filecmp
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.records import Footage, Frame
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.pool import Rooms, is_positive
from hda_mil.sampling.rates import Need, paired_need
from hda_mil.sampling.settings import BagSettings
from hda_mil.sources.dataset import Dataset, has_own_split
from hda_mil.sources.tree import numbered_pictures

Frames = dict[str, list[Frame]]
"""By sequence."""


class Split(NamedTuple):
    train: Frames
    test: Frames


def split_dataset(dataset: Dataset, settings: BagSettings, seed: int) -> Split:
    """By the recipe's sequences, else by the data's own split, else by the seed in the ratio of the bag counts."""
    sequences = {name: footage for name, footage in dataset.sequences.items() if footage.frames}
    frames, draws = {name: footage.frames for name, footage in sequences.items()}, Draws(seed, "split")
    if dataset.settings.train or dataset.settings.test:
        split = _by_name(dataset.root, frames, dataset.settings.train or (), dataset.settings.test or ())
    elif has_own_split(sequences.values()):
        split = _by_frame(frames, lambda frame: sequences[frame.sequence].parts.get(frame.key))
    elif all(isinstance(footage.size, dict) for footage in sequences.values()):
        training = _training_pictures([frame for each in frames.values() for frame in each], settings, draws)
        split = _by_frame(frames, lambda frame: "train" if frame[:2] in training else "test")
    else:
        split = _by_name(dataset.root, frames, _training_sequences(frames, settings, draws), ())
    if not split.train or not split.test:
        raise InputError(
            f"{dataset.root}: training and testing need a sequence each, and it has only {', '.join(frames)}. "
            "Neighbouring frames are near copies, so one video cannot serve both. Add another."
        )
    _refuse_copies(split, sequences)
    return split


def _by_name(root: Path, frames: Frames, train: tuple[str, ...], test: tuple[str, ...]) -> Split:
    """A part that names no sequence gets the rest."""
    for key, names in (("train", train), ("test", test)):
        if missing := [name for name in names if name not in frames]:
            raise InputError(
                f"{root}: has no annotations for camera or sequence {missing[0]!r}, which source.{key} "
                f"asks for. Add them, or set source.train and source.test to some of: {', '.join(frames)}."
            )
    rest = tuple(name for name in frames if name not in train + test)
    return Split(*({name: frames[name] for name in sorted(names or rest)} for names in (train, test)))


def _by_frame(frames: Frames, part_of: Callable[[Frame], str | None]) -> Split:
    parts: dict[str | None, Frames] = defaultdict(lambda: defaultdict(list))
    for each in frames.values():
        for frame in each:
            parts[part_of(frame)][frame.sequence].append(frame)
    return Split(dict(parts["train"]), dict(parts["test"]))


def _training_sequences(frames: Frames, settings: BagSettings, draws: Draws) -> tuple[str, ...]:
    """The first of the shuffled sequences, up to the share of positive frames that training needs."""
    names = draws.shuffled(frames)
    totals = list(accumulate(sum(is_positive(frame, settings) for frame in frames[name]) for name in names))
    wanted = totals[-1] * settings.train[0] / (settings.train[0] + settings.test[0])
    count = min(range(1, len(names)), key=lambda count: abs(totals[count - 1] - wanted), default=1)
    return tuple(names[:count])


def _training_pictures(pictures: list[Frame], settings: BagSettings, draws: Draws) -> set[tuple[object, ...]]:
    """Stratified by label and by room, so that the few pictures that hold the highest rate are shared fairly."""
    rooms, size = Rooms(settings), settings.size_range[1]
    needs = paired_need(settings.rates[-1], size), Need(1, 0), Need(0, size)
    strata = defaultdict(list)
    for frame in pictures:
        usable = is_positive(frame, settings) or not frame.annotations
        strata[bool(frame.annotations), *(usable and need.fits(rooms[frame]) for need in needs)].append(frame)
    training: set[tuple[object, ...]] = set()
    for (has_boxes, holds_highest, *_), members in sorted(strata.items()):
        train, test = (counts[0 if has_boxes else 1] for counts in (settings.train, settings.test))
        count = round(len(members) * train / (train + test))
        if holds_highest:  # every training bag needs one of these, and only some test bags do
            count = max(count, min(train, len(members) - 1))
        training.update(frame[:2] for frame in draws.shuffled(members)[:count])
    return training


def _refuse_copies(split: Split, sequences: dict[str, Footage]) -> None:
    """The same pixels with the same name or the same boxes, in both parts, would make the test a memory test."""
    seen: dict[object, tuple[str, Path]] = {}
    for part, of_part in split._asdict().items():
        for name, frames in of_part.items():
            for key, path in _identities(sequences[name], frames):
                first_part, first = seen.setdefault(key, (part, path))
                if first_part != part and _same_pixels(first, path):
                    raise InputError(
                        f"{first} is in the training part, and its copy {path} in the test part. Remove one, or "
                        "choose source.train and source.test so that they are on one side."
                    )


def _identities(footage: Footage, frames: list[Frame]) -> list[tuple[object, Path]]:
    if isinstance(footage.size, dict):
        return [(frame.key, footage.pixels / str(frame.key)) for frame in frames]
    return [(tuple((frame.key, found.box) for frame in frames for found in frame.annotations), footage.pixels)]


def _same_pixels(first: Path, second: Path) -> bool:
    first, second = (min(numbered_pictures(path).values()) if path.is_dir() else path for path in (first, second))
    return first.exists() and second.exists() and filecmp.cmp(first, second, shallow=False)
