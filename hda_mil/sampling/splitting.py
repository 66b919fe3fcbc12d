"""Dividing the data into a training and a test part."""

import filecmp
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from hda_mil.core.records import Footage, Frame, Stills, Video
from hda_mil.errors import InputError
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.schemes.base import Scheme
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.split import IF_NO_COPIES, FramesBySequence, Split
from hda_mil.sources.copies.groups import Survey, group_names, survey_stills
from hda_mil.sources.dataset import Dataset, has_own_split
from hda_mil.sources.tree import numbered_pictures

_TRIES = 10  # splits that a replicate draws, before it settles for the first replicate's


def replicate_splits(
    dataset: Dataset, settings: BagSettings, seed: int, replicates: int, survey: Survey, *, one_split: bool = False
) -> list[Split]:
    """The split of each replicate. Where it is ours to draw, each draws its own, unless `one_split` is asked for.

    Videos keep one split where the scheme samples their frames. If the scheme takes every frame and the split is
    given, all replicates would be the same, so there is only one.
    """
    scheme = scheme_for(settings)
    first = _split(dataset, scheme, survey, Draws(seed, "split"))
    if scheme.takes_every_frame:
        others = range(1, replicates if first.is_drawn else 1)
        return [first, *(_split(dataset, scheme, survey, Draws(seed, "split", number)) for number in others)]
    if one_split or not first.is_drawn or not _are_stills(dataset):
        return [first] * replicates
    return [first, *(_split_that_fills(dataset, scheme, survey, seed, n) or first for n in range(1, replicates))]


def split_dataset(dataset: Dataset, settings: BagSettings, seed: int, survey: Survey | None = None) -> Split:
    """The first replicate's split. The groups are those of `survey`, which is made here if none is given."""
    if survey is None:
        survey = survey_stills(_with_frames(dataset).values(), infer_groups=settings.infer_groups)
    return _split(dataset, scheme_for(settings), survey, Draws(seed, "split"))


def _split_that_fills(dataset: Dataset, scheme: Scheme, survey: Survey, seed: int, replicate: int) -> Split | None:
    """Where pictures are scarce, some splits leave a part too few for its bags."""
    for attempt in range(_TRIES):
        with suppress(InputError):
            split = _split(dataset, scheme, survey, Draws(seed, "split", replicate, attempt))
            scheme.sampler(split, seed)(replicate)
            return split
    return None


def _with_frames(dataset: Dataset) -> dict[str, Footage]:
    return {name: footage for name, footage in dataset.sequences.items() if footage.frames}


def _are_stills(dataset: Dataset) -> bool:
    return all(isinstance(footage, Stills) for footage in _with_frames(dataset).values())


def _split(dataset: Dataset, scheme: Scheme, survey: Survey, draws: Draws) -> Split:
    """By the recipe's sequences, else by the data's own split, else by `draws` in the ratio of the bag counts.

    No group of stills is in both parts.
    """
    sequences = _with_frames(dataset)
    frames = with_groups(sequences, survey)
    if dataset.settings.train or dataset.settings.test:
        split = _by_name(dataset.root, frames, dataset.settings.train or (), dataset.settings.test or ())
    elif has_own_split(sequences.values()):
        split = _by_frame(frames, lambda frame: sequences[frame.sequence].parts.get(frame.key))
    elif _are_stills(dataset):
        pictures = [frame for each in frames.values() for frame in each]
        training = scheme.training_pictures(pictures, draws)
        split = _by_frame(frames, lambda frame: "train" if frame.id in training else "test")
        split = replace(split, is_drawn=True)
    else:
        split = _by_name(dataset.root, frames, _training_sequences(frames, scheme.settings, draws), ())
        split = replace(split, is_drawn=True)
    split = _without_leaks(split, survey)
    if survey.groups and not (split.train and split.test):
        raise InputError(
            f"{dataset.root}: training and testing need pictures of their own, and one part has none. {split.note} "
            f"Add other pictures or another video. {IF_NO_COPIES}"
        )
    if not split.train or not split.test:
        raise InputError(
            f"{dataset.root}: training and testing need a sequence each, and it has only {', '.join(frames)}. "
            "Neighbouring frames are near copies, so one video cannot serve both. Add another."
        )
    _refuse_copied_videos(split, sequences)
    return split


def with_groups(sequences: dict[str, Footage], survey: Survey) -> FramesBySequence:
    names = group_names(survey.groups)

    def with_group(frame: Frame) -> Frame:
        group = names.get((frame.sequence, str(frame.key)))
        return frame._replace(group=group) if group else frame

    return {name: list(map(with_group, each.frames)) if names else each.frames for name, each in sequences.items()}


def _without_leaks(split: Split, survey: Survey) -> Split:
    """The test part gives way, so that a learner still trains on what the data's makers meant it to."""
    trained_on = {frame.group for frames in split.train.values() for frame in frames if frame.group}
    kept = {name: [frame for frame in frames if frame.group not in trained_on] for name, frames in split.test.items()}
    left_out = sum(map(len, split.test.values())) - sum(map(len, kept.values()))
    return Split(
        split.train, {name: frames for name, frames in kept.items() if frames}, survey, left_out, split.is_drawn
    )


def _by_name(root: Path, frames: FramesBySequence, train: tuple[str, ...], test: tuple[str, ...]) -> Split:
    """A part that names no sequence gets the rest."""
    for key, names in (("train", train), ("test", test)):
        if missing := [name for name in names if name not in frames]:
            raise InputError(
                f"{root}: has no annotations for camera or sequence {missing[0]!r}, which source.{key} "
                f"asks for. Add them, or set source.train and source.test to some of: {', '.join(frames)}."
            )
    rest = tuple(name for name in frames if name not in train + test)
    training, testing = ({name: frames[name] for name in sorted(names or rest)} for names in (train, test))
    return Split(training, testing)


def _by_frame(frames: FramesBySequence, part_of: Callable[[Frame], str | None]) -> Split:
    parts: dict[str | None, FramesBySequence] = defaultdict(lambda: defaultdict(list))
    for each in frames.values():
        for frame in each:
            parts[part_of(frame)][frame.sequence].append(frame)
    return Split(dict(parts["train"]), dict(parts["test"]))


def _training_sequences(frames: FramesBySequence, settings: BagSettings, draws: Draws) -> tuple[str, ...]:
    """The first of the shuffled sequences, up to the share of positive frames that training needs."""
    names = draws.shuffled(frames)
    is_positive = scheme_for(settings).gives_positive_bag
    totals = list(accumulate(sum(map(is_positive, frames[name])) for name in names))
    wanted = totals[-1] * settings.train[0] / (settings.train[0] + settings.test[0])
    count = min(range(1, len(names)), key=lambda count: abs(totals[count - 1] - wanted), default=1)
    return tuple(names[:count])


def _refuse_copied_videos(split: Split, sequences: dict[str, Footage]) -> None:
    """The same pixels with the same boxes, in both parts, would make the test a memory test."""
    seen: dict[object, tuple[str, Path]] = {}
    for part, of_part in split.parts.items():
        for name, frames in of_part.items():
            if not isinstance(sequences[name], Video):
                continue
            path = sequences[name].pixels
            boxes = tuple((frame.key, found.box) for frame in frames for found in frame.annotations)
            first_part, first = seen.setdefault(boxes, (part, path))
            if first_part != part and _same_pixels(first, path):
                raise InputError(
                    f"{first} is in the training part, and its copy {path} in the test part. Remove one, or "
                    "choose source.train and source.test so that they are on one side."
                )


def _same_pixels(first: Path, second: Path) -> bool:
    first, second = (min(numbered_pictures(path).values()) if path.is_dir() else path for path in (first, second))
    return first.exists() and second.exists() and filecmp.cmp(first, second, shallow=False)
