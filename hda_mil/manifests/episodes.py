"""Which test frames belong together, as the index records it."""

from bisect import bisect_right
from collections.abc import Iterable

from hda_mil.manifests.index import Index
from hda_mil.sampling.groups import episode_of_still, unit_of
from hda_mil.sources.copies.groups import group_names


def episode_numbers(index: Index, frames: Iterable[tuple[str, str]]) -> list[int]:
    """A number, from 0, for each test frame, given as (sequence, frame).

    Frames share one if they are of one episode of a video, or of one group of stills.
    """
    groups = group_names(index.groups)
    numbers: dict[object, int] = {}

    def number(sequence: str, frame: str) -> int:
        if sequence in index.episodes:
            unit = unit_of(sequence, bisect_right(index.episodes[sequence], int(frame)))
        else:
            unit = unit_of(sequence, episode_of_still(sequence, frame, groups.get((sequence, frame))))
        return numbers.setdefault(unit, len(numbers))

    return [number(*frame) for frame in frames]
