"""Which test frames belong together, as the index records it."""

from bisect import bisect_right
from collections.abc import Iterable

from hda_mil.manifests.index import Index
from hda_mil.sampling.groups import Episode
from hda_mil.sources.copies.groups import group_names


def episode_numbers(index: Index, frames: Iterable[tuple[str, str]]) -> list[int]:
    """A number, from 0, for each test frame, given as (sequence, frame).

    Frames share one if they are of one episode of a video, or of one group of stills.
    """
    episodes = episodes_of(index, frames)
    numbers = {episode: number for number, episode in enumerate(dict.fromkeys(episodes))}
    return [numbers[episode] for episode in episodes]


def episodes_of(index: Index, frames: Iterable[tuple[str, str]]) -> list[Episode]:
    groups = group_names(index.groups)

    def episode_of(sequence: str, frame: str) -> Episode:
        if sequence in index.episodes:
            starts = index.episodes[sequence]
            return Episode(sequence, starts[bisect_right(starts, int(frame)) - 1])
        return Episode.of_still(sequence, frame, groups.get((sequence, frame)))

    return [episode_of(sequence, frame) for sequence, frame in frames]
