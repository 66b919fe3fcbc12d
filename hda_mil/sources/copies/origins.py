"""What the names of stills say about where they came from: which picture, and which video."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from hda_mil.core.records import Part

StillId = tuple[str, str]
"""A still's folder and its file name."""

_MOST_VARIANTS = 30  # of a picture that is not there; beyond that, day1_dark_001 and so on are a series
_MOST_NUMBERED = 4  # of such variants that differ only in a number, unless they say `aug` or `copy`
_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))?[._-]rf[._-][0-9a-z]{6,}")  # a.jpg becomes a_jpg.rf.HASH.jpg
_CHANGE = (
    r"(aug(mented|mentation)?|copy|dup(licate)?|[hv]?flip(ped)?(_?(h|v|lr|ud|horizontal|vertical))?|mirror(ed)?"
    r"|rot(ated?|ation)?|bright(er|ness)?|dark(er)?|contrast|blur(red)?|nois[ey]|resized?|scaled|cropped|gr[ae]y)"
)
_CHANGED_SUFFIX = re.compile(rf"[ _.-]+\(?{_CHANGE}[ _-]?\(?\d{{0,3}}\)?$")  # a_aug3, a - Copy (2), a (copy)
_CHANGED_PREFIX = re.compile(r"^(copy of |(aug(mented)?|[hv]?flip(ped)?|rotated)\d{0,3}[_-]+(?!\d+$))")
_SAYS_COPY = re.compile(r"(?<![a-z])(aug|copy|dup)")
_VIDEO_SUFFIX = r"(mp4|avi|mov|mkv|webm|mpe?g|m4v|wmv|mts|flv)"
_SAYS_VIDEO = re.compile(rf"(?<![a-z])({_VIDEO_SUFFIX}|video|vid|clip|mvi)(?![a-z])")
_CLASS_OR_PART = re.compile(r"([ ._-]?(pos(itive)?|neg(ative)?|empty|train(ing)?|val(id(ation)?)?|test(ing)?))+")
_FRAME_NAMES = (
    re.compile(rf"(?P<video>.+[._-]{_VIDEO_SUFFIX})[ #._-]+(frame|f|t=)?[_-]?[\d.]+"),  # clip_mp4-12
    re.compile(r"(?P<video>.+?)([ ._-]+|(?<=\d))frame[ _-]?\d+"),  # street_frame_0012
    re.compile(r"(?P<video>(.*[ ._-])?(video|vid|clip|seq|mvi)[_-]?\d{1,5})[_-]+(f|img)?\d+"),  # video3_0012
    re.compile(r"(?P<video>)frame[ _-]?\d+"),
)


def originals(stills: Sequence[StillId]) -> dict[StillId, StillId]:
    """The folder and stem of the picture that each still was made from, which need not be among them.

    A folder of "" stands for any. One name in two folders means nothing by itself: each may count from 1.
    """
    folders_with: defaultdict[str, set[str]] = defaultdict(set)
    for folder, name in stills:
        folders_with[_stem(name)].add(folder)
    sources = {name: _unchanged(_stem(name)) for _, name in stills}
    variants = Counter(sources.values())
    numbered = Counter(map(_without_number, sources))

    def is_series(name: str) -> bool:
        """Such as cam1_gray_000, cam1_gray_001 and so on. If they are copies after all, their pixels will tell."""
        count = numbered[_without_number(name)]
        if variants[sources[name]] > _MOST_VARIANTS:
            return True
        if _ROBOFLOW.sub("", _stem(name)) == sources[name] or count <= _MOST_NUMBERED:
            return False
        return not _SAYS_COPY.search(_stem(name)) or count >= len(sources) / 2

    def original(folder: str, name: str) -> StillId:
        source = sources[name]
        folders = folders_with.get(source, set())
        is_exported = bool(_ROBOFLOW.search(name.casefold()))
        names_one_picture = re.search(r"\d", source) and not is_series(name)  # unlike img_aug_1
        if not folders and not names_one_picture:
            return ("", _ROBOFLOW.sub("", _stem(name))) if is_exported else (folder, _stem(name))
        return (folder if len(folders) > 1 else ""), source

    return {still: original(*still) for still in stills}


def named_videos(stills: Sequence[StillId], parts: Mapping[StillId, Part]) -> dict[StillId, tuple[str, str]]:
    """The folder and name of the video, for the stills that are named as frames of one. A folder of "" is any.

    Where frames' names repeat from folder to folder within a part, each folder is a video. Elsewhere a bare
    `frame_0012` names no video, since tools call any picture a frame. Nor does `pos_frame_0012`.
    """
    videos = {still: video for still in stills if (video := _video_in(still[1])) is not None}
    first_folder: dict[tuple[Part | None, str], str] = {}
    by_folder = set()
    for (folder, name), video in videos.items():
        if first_folder.setdefault((parts.get((folder, name)), name), folder) != folder:
            by_folder.add(video)
    return {
        still: (still[0] if video in by_folder else "", video)
        for still, video in videos.items()
        if (video or video in by_folder) and not _CLASS_OR_PART.fullmatch(video)
    }


def says_video(video: tuple[str, str]) -> bool:
    """Whether one of `named_videos` is called a video outright, as `clip3` and `walk_mp4` are and `street` is not."""
    return bool(_SAYS_VIDEO.search("/".join(video).casefold()))


def _video_in(name: str) -> str | None:
    source = _unchanged(_stem(name))
    matches = (pattern.fullmatch(source) for pattern in _FRAME_NAMES)
    return next((match["video"] for match in matches if match), None)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem.casefold()


def _without_number(name: str) -> str:
    return _ROBOFLOW.sub("", _stem(name)).rstrip("0123456789")


def _unchanged(stem: str) -> str:
    """The stem without what exporters, augmenters and file managers have added to it."""
    while True:
        shorter = _CHANGED_PREFIX.sub("", _CHANGED_SUFFIX.sub("", _ROBOFLOW.sub("", stem)))
        if shorter in (stem, ""):
            return stem
        stem = shorter
