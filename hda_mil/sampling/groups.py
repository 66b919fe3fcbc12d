"""Groups: the bags that are near copies of each other, which cross-validation must not split."""

import math
from collections import defaultdict
from collections.abc import Iterable

from hda_mil.core.records import Frame, FrameKey

_FEWEST_GROUPS = 6
_LARGEST_SHARE = 1 / 3

Episodes = dict[tuple[str, FrameKey], FrameKey]
"""For each frame of each sequence, its episode: in a video the number of its first frame, and for a still the path
of the first picture of its group."""


def episode_of_still(folder: str, name: str, group: str | None) -> str:
    return group or f"{folder}/{name}"


def unit_of(sequence: str, episode: FrameKey) -> tuple[str, FrameKey]:
    """Names an episode among those of all sequences. A group of stills may reach over several folders."""
    return ("" if isinstance(episode, str) else sequence), episode


def find_episodes(sequences: Iterable[list[Frame]]) -> Episodes:
    """Episodes are runs of empty frames, or of frames that tracks tie together, or groups of stills.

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
            if frame.is_still:
                start = episode_of_still(frame.sequence, str(frame.key), frame.group)
            elif not goes_on:
                start = frame.key
            for track in tracks:
                tied_until = max(tied_until, track_ends[track])
            episodes[frame.sequence, frame.key] = start
    return episodes


def group_bags(positives: list[Frame], negatives: list[Frame], episodes: Episodes) -> list[int]:
    """A group, from 0, for each positive frame and then each negative one. Only stills share one across classes."""
    groups = group_frames(positives, episodes)
    shared = {frame.group: group for frame, group in zip(positives, groups, strict=True) if frame.group}
    apart = [frame for frame in negatives if frame.group not in shared]
    first_apart = max(groups) + 1
    groups_apart = iter(group_frames(apart, episodes))
    for frame in negatives:
        groups.append(shared[frame.group] if frame.group in shared else first_apart + next(groups_apart))
    return groups


def group_frames(frames: list[Frame], episodes: Episodes) -> list[int]:
    """A group, from 0, for each of one class's frames: its episode, which in a video may be cut into blocks."""
    members: defaultdict[tuple[str, FrameKey], list[int]] = defaultdict(list)
    for i in sorted(range(len(frames)), key=lambda i: frames[i].id):
        members[unit_of(frames[i].sequence, episodes[frames[i].id])].append(i)
    blocks = dict.fromkeys(members, 1)

    def largest_block(episode: tuple[str, FrameKey]) -> int:
        return math.ceil(len(members[episode]) / blocks[episode])

    in_videos = [episode for episode in members if not isinstance(episode[1], str)]
    while in_videos:
        largest = max(in_videos, key=largest_block)
        is_even = sum(blocks.values()) >= _FEWEST_GROUPS and largest_block(largest) <= _LARGEST_SHARE * len(frames)
        if is_even or largest_block(largest) == 1:
            break
        blocks[largest] += 1

    groups, first = [0] * len(frames), 0
    for episode, in_time_order in members.items():
        for rank, i in enumerate(in_time_order):
            groups[i] = first + rank * blocks[episode] // len(in_time_order)
        first += blocks[episode]
    return groups
