"""Groups of stills: the frames of one video, and the renamed, re-encoded or augmented copies of one picture."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hda_mil.core.records import Footage, Size, Stills
from hda_mil.sources.copies.lookalikes import Numbers, join_lookalikes
from hda_mil.sources.copies.origins import StillId, named_videos, originals
from hda_mil.sources.signatures import StillSignature, sign_still
from hda_mil.sources.thumbnails import SIDE, Thumbnail, file_mark, read_thumbnail
from hda_mil.system.parallel import in_parallel

_BATCH = 32  # pictures in a thread's task


class Survey(NamedTuple):
    """What one look at every still has found."""

    groups: list[list[StillId]]
    """Those of two stills or more, in order."""
    signatures: Mapping[StillId, StillSignature]


class _Seen(NamedTuple):
    picture: Thumbnail
    signature: StillSignature


def survey_stills(sequences: Iterable[Footage], *, match_pixels: bool = True, jobs: int | None = None) -> Survey:
    """Group the stills by their videos, their names and their pixels. Boxes play no part."""
    folders = {footage.name: footage for footage in sequences if isinstance(footage, Stills)}
    files = {
        (footage.name, name): (footage.pixels / name, size)
        for footage in folders.values()
        for name, size in footage.sizes.items()
    }
    stills = sorted(files)
    if not stills:
        return Survey([], {})
    seen = _look_at(files, jobs)
    videos = _videos(stills, folders)
    # Two videos may well share a black frame.
    identical = {still: each.signature for still, each in seen.items() if still not in videos}
    groups = _connected(stills, [videos, originals(stills), identical])
    if match_pixels:
        blank = np.zeros((SIDE, SIDE), np.uint8)
        pictures = [seen[still].picture if still in seen else blank for still in stills]
        groups = join_lookalikes(pictures, groups, np.array([still in videos for still in stills]))

    members: defaultdict[int, list[StillId]] = defaultdict(list)
    for still, group in zip(stills, groups.tolist(), strict=True):
        members[group].append(still)
    several = [group for group in members.values() if len(group) > 1]
    return Survey(several, {still: each.signature for still, each in seen.items()})


def group_names(groups: Iterable[Sequence[StillId]]) -> dict[StillId, str]:
    """For each member, the path of its group's first still."""
    return {still: "/".join(group[0]) for group in groups for still in group}


def _look_at(files: Mapping[StillId, tuple[Path, Size]], jobs: int | None) -> dict[StillId, _Seen]:
    """Each still that can be read."""

    def look(batch: list[StillId]) -> dict[StillId, _Seen]:
        seen = {}
        for still in batch:
            path, size = files[still]
            picture = read_thumbnail(path, size)
            if picture is not None:
                seen[still] = _Seen(picture, sign_still(file_mark(path), picture))
        return seen

    stills = list(files)
    batches = [stills[start : start + _BATCH] for start in range(0, len(stills), _BATCH)]
    results = in_parallel(look, batches, jobs=jobs, title="looking for copies")
    return {still: each for result in results for still, each in result.items()}


def _videos(stills: Sequence[StillId], folders: Mapping[str, Stills]) -> dict[StillId, Hashable]:
    """The video of each still that has one: as the annotations say, or else as its name does."""
    parts = {(folder, name): part for folder, footage in folders.items() for name, part in footage.parts.items()}
    videos: dict[StillId, Hashable] = {**named_videos(stills, parts)}
    for folder, name in stills:
        if folders[folder].videos.get(name):
            videos[folder, name] = folders[folder].videos[name]
    return videos


def _connected(stills: Sequence[StillId], ties: Iterable[Mapping[StillId, Hashable]]) -> Numbers:
    """A number for each still. Stills share one if any of the `ties` gives them the same value."""
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(range(len(stills)))
    for values in ties:
        first_with: dict[Hashable, int] = {}
        for number, still in enumerate(stills):
            if still in values:
                joined.merge(first_with.setdefault(values[still], number), number)
    return np.array([joined[number] for number in range(len(stills))])
