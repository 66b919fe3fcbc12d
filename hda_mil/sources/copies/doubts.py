"""Evidence that is too weak for what it would tie.

A group with most of the empty pictures, or most of the others, leaves too few for a split. So a repeated file or a
name that would make such a group is looked at again.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from itertools import pairwise
from statistics import median
from typing import TypeVar

from hda_mil.sources.copies.likeness import is_textured, layout_correlation
from hda_mil.sources.copies.origins import StillId, says_video
from hda_mil.sources.thumbnails import Thumbnail

Tie = TypeVar("Tie", bound=Hashable)

_FEWEST = 5
_LARGE_SHARE = 0.4  # so that three equal groups, which are enough for a split with folds, are never in doubt
_ONE_SCENE = 0.3  # the correlation of layouts from frame to frame; that of different photographs is about 0


def backgrounds(
    files: Mapping[StillId, Hashable], pictures: Mapping[StillId, Thumbnail], is_empty: Mapping[StillId, bool]
) -> set[StillId]:
    """The stills that are the data's constant background, rather than copies. Equal `files` have the same bytes.

    A picture with an object is among them only if it is drawn: a plain shape, or on data with such a background.
    """
    repeated = [still for group in _large_groups(files, is_empty) for still in group]
    if any(is_empty[still] for still in repeated):
        return set(repeated)
    return {still for still in repeated if not is_textured(pictures[still])}


def confirmed_videos(
    videos: Mapping[StillId, tuple[str, str]], pictures: Mapping[StillId, Thumbnail], is_empty: Mapping[StillId, bool]
) -> dict[StillId, tuple[str, str]]:
    """`named_videos`, without the large ones that neither say `video` nor look like one."""
    unrelated: set[StillId] = set()
    for group in _large_groups(videos, is_empty):
        if says_video(videos[group[0]]):
            continue
        in_order = sorted(group, key=lambda still: (len(still[1]), still[1]))
        frames = [pictures[still] for still in in_order if still in pictures]
        if len(frames) > 1 and median(layout_correlation(*pair) for pair in pairwise(frames)) < _ONE_SCENE:
            unrelated.update(group)
    return {still: video for still, video in videos.items() if still not in unrelated}


def _large_groups(ties: Mapping[StillId, Tie], is_empty: Mapping[StillId, bool]) -> list[list[StillId]]:
    """The groups with a large share of the empty stills, or of the others."""
    totals = Counter(is_empty.values())
    groups: defaultdict[Tie, list[StillId]] = defaultdict(list)
    for still, tie in ties.items():
        groups[tie].append(still)

    def is_large(group: list[StillId]) -> bool:
        counts = Counter(is_empty[still] for still in group)
        return any(count >= _FEWEST and count > _LARGE_SHARE * totals[kind] for kind, count in counts.items())

    return list(filter(is_large, groups.values()))
