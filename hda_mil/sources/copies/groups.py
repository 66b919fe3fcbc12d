"""Groups of stills: the frames of one video, and the renamed, re-encoded or augmented copies of one picture."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.records import Footage, Size, Stills
from hda_mil.errors import InputError
from hda_mil.formats.pictures import read_picture
from hda_mil.sources.copies import likeness
from hda_mil.sources.copies.doubts import backgrounds, confirmed_videos
from hda_mil.sources.copies.grain import are_one_grain, grain_of, sketch
from hda_mil.sources.copies.likeness import Floats
from hda_mil.sources.copies.lookalikes import Numbers, describe, join_lookalikes
from hda_mil.sources.copies.origins import StillId, named_videos, originals
from hda_mil.sources.signatures import StillSignature, sign_still
from hda_mil.sources.thumbnails import Thumbnail, file_mark, read_thumbnail
from hda_mil.system.parallel import in_parallel

_BATCH = 32  # pictures in a thread's task

_File = tuple[Path, Size]


class Survey(NamedTuple):
    """What one look at every still has found."""

    groups: list[list[StillId]]
    """Those of two stills or more, in order."""
    signatures: Mapping[StillId, StillSignature]


class _Seen(NamedTuple):
    picture: Thumbnail
    signature: StillSignature
    file: _File
    grain_sketch: Floats | None
    """Only of a picture whose thumbnail is faint, and which has a grain."""


def survey_stills(sequences: Iterable[Footage], *, infer_groups: bool = True, jobs: int | None = None) -> Survey:
    """Group the stills by the videos that the annotations state and, with `infer_groups`, by names and pixels."""
    folders = {footage.name: footage for footage in sequences if isinstance(footage, Stills)}
    files = {
        (footage.name, name): (footage.pixels / name, size)
        for footage in folders.values()
        for name, size in footage.sizes.items()
    }
    stills = sorted(files)
    if not stills:
        return Survey([], {})
    seen = _look_at(files, jobs, with_grain=infer_groups)
    videos: dict[StillId, Hashable] = {
        (folder, name): video for folder, name in stills if (video := folders[folder].videos.get(name))
    }
    groups = _inferred(stills, folders, seen, videos) if infer_groups else _connected(stills, [videos])

    members: defaultdict[int, list[StillId]] = defaultdict(list)
    for still, group in zip(stills, groups.tolist(), strict=True):
        members[group].append(still)
    several = [group for group in members.values() if len(group) > 1]
    return Survey(several, {still: each.signature for still, each in seen.items()})


def group_names(groups: Iterable[Sequence[StillId]]) -> dict[StillId, str]:
    """For each member, the path of its group's first still."""
    return {still: "/".join(group[0]) for group in groups for still in group}


def _look_at(files: Mapping[StillId, _File], jobs: int | None, *, with_grain: bool) -> dict[StillId, _Seen]:
    """Each still that can be read."""

    def look(batch: list[StillId]) -> dict[StillId, _Seen]:
        seen = {}
        for still in batch:
            path, size = files[still]
            picture = read_thumbnail(path, size)
            if picture is None:
                continue
            grain = _read_grain(path, size) if with_grain and likeness.is_faint(picture) else None
            signature = sign_still(file_mark(path), picture)
            seen[still] = _Seen(picture, signature, files[still], None if grain is None else sketch(grain))
        return seen

    stills = list(files)
    batches = [stills[start : start + _BATCH] for start in range(0, len(stills), _BATCH)]
    results = in_parallel(look, batches, jobs=jobs, title="looking for copies")
    return {still: each for result in results for still, each in result.items()}


def _read_grain(path: Path, size: Size) -> Floats | None:
    try:
        return grain_of(read_picture(path, size))
    except InputError:  # which is an error only once a bag needs the picture
        return None


def _inferred(
    stills: Sequence[StillId],
    folders: Mapping[str, Stills],
    seen: Mapping[StillId, _Seen],
    stated_videos: Mapping[StillId, Hashable],
) -> Numbers:
    """A group's number for each still, from all the evidence."""
    with_object = {frame.id for footage in folders.values() for frame in footage.frames if frame.annotations}
    is_empty = {still: still not in with_object for still in stills}
    pictures = {still: each.picture for still, each in seen.items()}
    parts = {(folder, name): part for folder, footage in folders.items() for name, part in footage.parts.items()}
    videos: dict[StillId, Hashable] = {**confirmed_videos(named_videos(stills, parts), pictures, is_empty)}
    videos |= stated_videos

    loose_files = {still: each.signature for still, each in seen.items() if still not in videos}
    background = backgrounds(loose_files, pictures, is_empty)
    evidence = {still: each for still, each in seen.items() if still not in background}
    certain = _connected(stills, [videos, originals(stills), _identical(evidence, videos)])

    from_video = np.array([still in videos for still in stills])
    numbered = {number: seen[still] for number, still in enumerate(stills) if still in seen}
    groups = _join_by_pixels(numbered, certain, from_video)
    if not background:
        return groups
    # Whatever stands on the background looks like it, and so like all else that does. Those are compared anew.
    distinct = {seen[still].signature: pictures[still] for still in background}.values()
    shows_it = [
        number
        for number, each in numbered.items()
        if stills[number] in background or any(likeness.shows_background(each.picture, one) for one in distinct)
    ]
    on_background = np.isin(groups, groups[shows_it])
    groups = np.where(on_background, certain, groups)
    with_more = {
        number: each for number, each in numbered.items() if on_background[number] and stills[number] in evidence
    }
    return _join_by_pixels(with_more, groups, from_video, share_background=True)


def _identical(seen: Mapping[StillId, _Seen], videos: Mapping[StillId, Hashable]) -> dict[StillId, StillSignature]:
    """The signatures by which files are tied. A blank picture has none, since any two may be equal by chance.

    Two videos may well share a frame, so only the first frame with a signature keeps it.
    """
    signatures = {}
    in_a_video = set()
    for still, each in seen.items():
        if likeness.is_flat(each.picture) and each.grain_sketch is None:
            continue
        if still in videos:
            if each.signature in in_a_video:
                continue
            in_a_video.add(each.signature)
        signatures[still] = each.signature
    return signatures


def _join_by_pixels(
    seen: Mapping[int, _Seen], groups: Numbers, from_video: NDArray[np.bool_], *, share_background: bool = False
) -> Numbers:
    """By the texture of thumbnails, and then by grain."""

    def objects_agree(first: int, second: int) -> bool:
        return not share_background or likeness.agree_everywhere(seen[first].picture, seen[second].picture)

    def same_texture(first: int, second: int) -> bool:
        return objects_agree(first, second) and likeness.are_one_picture(seen[first].picture, seen[second].picture)

    def same_grain(first: int, second: int) -> bool:
        if not objects_agree(first, second):
            return False
        grain, other = _read_grain(*seen[first].file), _read_grain(*seen[second].file)
        return grain is not None and other is not None and are_one_grain(grain, other)

    textures = {number: describe(each.picture) for number, each in seen.items() if likeness.is_textured(each.picture)}
    grains = {number: each.grain_sketch for number, each in seen.items() if each.grain_sketch is not None}
    groups = join_lookalikes(textures, same_texture, groups, from_video)
    return join_lookalikes(grains, same_grain, groups, from_video)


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
