"""Groups: the bags that are near copies of each other, which cross-validation must not split."""

import math
from collections import defaultdict
from collections.abc import Iterable

from hda_mil.records import Frame, FrameKey

_FEWEST_GROUPS = 6
_LARGEST_SHARE = 1 / 3

Episodes = dict[tuple[str, FrameKey], FrameKey]
"""For each frame of each sequence, the first frame of its episode."""


def find_episodes(sequences: Iterable[list[Frame]]) -> Episodes:
    """Episodes are runs of empty frames, or of frames that tracks tie together. A still is its own.

    Boxes without a track count as one track for as long as they follow each other.
    """
    episodes: Episodes = {}
    for frames in sequences:
        track_ends = {found.track: i for i, frame in enumerate(frames) for found in frame.annotations if found.track}
        tied_until, start, kind = -1, frames[0].key, ""
        for i, frame in enumerate(frames):
            tracks = [found.track for found in frame.annotations if found.track]
            previous_kind, kind = kind, "tracked" if tracks else "untracked" if frame.annotations else "empty"
            goes_on = i <= tied_until or kind == previous_kind != "tracked"
            if isinstance(frame.key, str) or not goes_on:
                start = frame.key
            for track in tracks:
                tied_until = max(tied_until, track_ends[track])
            episodes[frame.sequence, frame.key] = start
    return episodes


def group_frames(frames: list[Frame], episodes: Episodes) -> list[int]:
    """A group, from 0, for each of one class's frames: its episode, cut into blocks of time if need be."""
    members: defaultdict[tuple[str, FrameKey], list[int]] = defaultdict(list)
    for i in sorted(range(len(frames)), key=lambda i: frames[i][:2]):
        members[frames[i].sequence, episodes[frames[i][:2]]].append(i)
    blocks = dict.fromkeys(members, 1)

    def largest_block(episode: tuple[str, FrameKey]) -> int:
        return math.ceil(len(members[episode]) / blocks[episode])

    while largest_block(largest := max(members, key=largest_block)) > 1 and (
        sum(blocks.values()) < _FEWEST_GROUPS or largest_block(largest) > _LARGEST_SHARE * len(frames)
    ):
        blocks[largest] += 1

    groups, first = [0] * len(frames), 0
    for episode, in_time_order in members.items():
        for rank, i in enumerate(in_time_order):
            groups[i] = first + rank * blocks[episode] // len(in_time_order)
        first += blocks[episode]
    return groups
