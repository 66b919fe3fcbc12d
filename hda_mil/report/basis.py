"""What the intervals rest on, and so what they hold for, in words."""

from collections.abc import Iterator

from hda_mil.evaluation.intervals import FEWEST_CLUSTERS
from hda_mil.evaluation.unit_counts import Origins, UnitCounts


def interval_note(units: UnitCounts, replicates: int, has_rates: bool = True) -> str:
    return " ".join([*_origin_sentences(units), *_unit_sentences(units, replicates, has_rates)])


def with_intervals(units: UnitCounts) -> str:
    """The end of a title or caption, where there are intervals."""
    return ", with 95% intervals" if units.are_enough else ""


def _origin_sentences(units: UnitCounts) -> Iterator[str]:
    positive, negative = units.positive, units.negative
    yield f"Testing’s positive bags come from {_origins(positive)}, and its negative bags from {_origins(negative)}."
    if units.shared:
        yield f"Both classes draw on {units.shared} of these."
    if positive.episodes or negative.episodes:
        yield "An episode is a stretch of video that its tracks tie together, or a run of empty frames."
    if positive.has_copies or negative.has_copies:
        yield "A group is a picture with its copies, or the pictures from one video."


def _origins(origins: Origins) -> str:
    """Such as "2 episodes", or "3 groups of 9 pictures in all"."""
    counts = []
    if origins.episodes:
        counts.append(_plural(origins.episodes, "episode"))
    if origins.has_copies:
        counts.append(f"{_plural(origins.groups, 'group')} of {origins.pictures} pictures in all")
    elif origins.pictures:
        counts.append(_plural(origins.pictures, "picture"))
    return " and ".join(counts)


def _unit_sentences(units: UnitCounts, replicates: int, has_rates: bool) -> Iterator[str]:
    if not units.are_enough:
        yield f"That is too few for an interval, which needs {FEWEST_CLUSTERS} units in each class, so none is given."
        return
    if units.cut_episodes:
        yield (
            f"A class has too few episodes, or one that is too large, so {units.cut_episodes} of them had to be cut "
            f"into {units.blocks} blocks of time, which are among the {units.total} units of the intervals. Blocks are "
            "not independent: the intervals hold for the frames of these recordings only, and not for other people, "
            "scenes or times."
        )
    else:
        yield "Each is one unit of the intervals."
    if replicates == 1 and has_rates:
        yield "With one replicate, the intervals and the trends leave out the luck of the training draw."
    elif replicates == 1:
        yield "The intervals take the training pictures as given."


def _plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
