"""Groups: the bags that are near copies of each other, which cross-validation must not split.

A group is an episode, or a block of time within one where a video has too few episodes or too large a one.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from hda_mil.core.records import Frame, FrameId, FrameKey

_FEWEST_GROUPS = 6
_LARGEST_SHARE = 1 / 3


class Episode(NamedTuple):
    """Frames that belong together: a run of empty frames, frames that tracks tie together, or a still's copies."""

    video: str
    """Empty for stills, whose copies may lie in several folders."""
    start: FrameKey
    """The number of the first frame, or the path of the first picture."""

    @classmethod
    def of_still(cls, folder: str, name: str, group: str | None) -> Self:
        return cls("", group or f"{folder}/{name}")


Episodes = dict[FrameId, Episode]


class Moment(NamedTuple):
    """All that grouping needs to know of a frame."""

    episode: Hashable
    """Any value that the frames of one episode share, and no others."""
    order: FrameId
    """Sorts the frames by sequence, and then in time."""
    in_video: bool
    """Only an episode of a video may be cut into blocks."""


def find_episodes(sequences: Iterable[list[Frame]]) -> Episodes:
    """The episode of each frame. A sequence's frames are in the order of time."""
    episodes: Episodes = {}
    for frames in sequences:
        if frames[0].is_still:
            for frame in frames:
                episodes[frame.id] = Episode.of_still(frame.sequence, str(frame.key), frame.group)
        else:
            episodes.update(_episodes_of_video(frames))
    return episodes


def group_bags(positives: list[Frame], negatives: list[Frame], episodes: Episodes) -> list[int]:
    """A group, from 0, for each positive frame and then each negative one. Only stills share one across classes."""
    groups = group_frames(positives, episodes)
    shared = {frame.group: group for frame, group in zip(positives, groups, strict=True) if frame.group}
    unshared = [frame for frame in negatives if frame.group not in shared]
    first_unshared = max(groups) + 1
    unshared_groups = iter(group_frames(unshared, episodes))
    for frame in negatives:
        if frame.group in shared:
            groups.append(shared[frame.group])
        else:
            groups.append(first_unshared + next(unshared_groups))
    return groups


def group_frames(frames: list[Frame], episodes: Episodes) -> list[int]:
    """A group, from 0, for each of one class's frames."""
    return group_moments([Moment(episodes[frame.id], frame.id, in_video=not frame.is_still) for frame in frames])


def group_moments(moments: Sequence[Moment]) -> list[int]:
    """A group, from 0, for each moment. The blocks of one episode have consecutive numbers, in the order of time."""
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position in sorted(range(len(moments)), key=lambda position: moments[position].order):
        members[moments[position].episode].append(position)
    sizes = {episode: len(positions) for episode, positions in members.items()}
    in_videos = [episode for episode, positions in members.items() if moments[positions[0]].in_video]
    blocks = _count_blocks(sizes, in_videos)

    groups = [0] * len(moments)
    first_group = 0
    for episode, positions in members.items():
        for rank, position in enumerate(positions):
            groups[position] = first_group + rank * blocks[episode] // sizes[episode]
        first_group += blocks[episode]
    return groups


def _count_blocks(sizes: dict[Hashable, int], may_be_cut: list[Hashable]) -> dict[Hashable, int]:
    """How many blocks each episode gets. The one with the largest blocks gets one more, until the groups are even."""
    blocks = dict.fromkeys(sizes, 1)
    largest_allowed = _LARGEST_SHARE * sum(sizes.values())

    def block_size(episode: Hashable) -> int:
        return math.ceil(sizes[episode] / blocks[episode])

    while may_be_cut:
        largest = max(may_be_cut, key=block_size)
        is_even = sum(blocks.values()) >= _FEWEST_GROUPS and block_size(largest) <= largest_allowed
        if is_even or block_size(largest) == 1:
            break
        blocks[largest] += 1
    return blocks


def _episodes_of_video(frames: list[Frame]) -> Iterator[tuple[FrameId, Episode]]:
    """Boxes without a track count as one track for as long as they follow each other."""
    track_ends = {track: position for position, frame in enumerate(frames) for track in _tracks(frame)}
    tied_until = -1  # the last position of any track seen so far
    previous_content = None
    for position, frame in enumerate(frames):
        content = _content(frame)
        continues_run = content == previous_content and content != "tracks"
        if position > tied_until and not continues_run:
            episode = Episode(frame.sequence, frame.key)
        yield frame.id, episode
        for track in _tracks(frame):
            tied_until = max(tied_until, track_ends[track])
        previous_content = content


def _tracks(frame: Frame) -> list[Hashable]:
    return [found.track for found in frame.annotations if found.track]


def _content(frame: Frame) -> str:
    if _tracks(frame):
        return "tracks"
    return "untracked boxes" if frame.annotations else "nothing"
