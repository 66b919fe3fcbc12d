"""Dividing the data into a training and a test part."""

from itertools import accumulate
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.records import Frame
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.pool import is_positive
from hda_mil.sampling.settings import BagSettings
from hda_mil.sources.dataset import Dataset

Part = dict[str, list[Frame]]
"""Frames by sequence."""


class Split(NamedTuple):
    train: Part
    test: Part


def split_dataset(dataset: Dataset, settings: BagSettings, seed: int) -> Split:
    """The named sequences; where only one part is named the other gets the rest, and else it is seeded."""
    frames = {name: footage.frames for name, footage in sorted(dataset.sequences.items()) if footage.frames}
    train, test = dataset.settings.train or (), dataset.settings.test or ()
    for key, names in (("train", train), ("test", test)):
        if missing := [name for name in names if name not in frames]:
            raise InputError(
                f"{dataset.root}: has no annotations for camera or sequence {missing[0]!r}, which source.{key} "
                f"asks for. Add them, or set source.train and source.test to some of: {', '.join(frames)}."
            )
    if not train and not test:
        train = _seeded_training_sequences(frames, settings, Draws(seed, "split"))
    rest = tuple(name for name in frames if name not in train + test)
    split = Split(*({name: frames[name] for name in sorted(names or rest)} for names in (train, test)))
    if not split.train or not split.test:
        raise InputError(
            f"{dataset.root}: training and testing need a sequence each, and it has only {', '.join(frames)}. "
            "Neighbouring frames are near copies, so one video cannot serve both."
        )
    return split


def _seeded_training_sequences(frames: Part, settings: BagSettings, draws: Draws) -> tuple[str, ...]:
    """The first of the shuffled sequences, up to the share of positive frames that training needs."""
    names = draws.shuffled(frames)
    totals = list(accumulate(sum(is_positive(frame, settings) for frame in frames[name]) for name in names))
    wanted = totals[-1] * settings.train[0] / (settings.train[0] + settings.test[0])
    count = min(range(1, len(names)), key=lambda count: abs(totals[count - 1] - wanted), default=1)
    return tuple(names[:count])
