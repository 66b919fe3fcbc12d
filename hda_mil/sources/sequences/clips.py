"""Boxes by frame number, and a video or folder of frames, to a sequence. Every format of video ends here."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Annotation, Footage, Frame, Size, Video
from hda_mil.errors import InputError
from hda_mil.formats.pictures import possible_sizes
from hda_mil.formats.video.files import open_video
from hda_mil.sources.sequences.numbering import ByPosition, Customary, Fixed, Matcher, Numbering
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.sequences.stills import Still, gather_stills, unlisted_note
from hda_mil.sources.tree import Tree, numbered_pictures, picture_number


class Clip(NamedTuple):
    """What the annotations say of one video. Frames have the annotations' own numbers."""

    name: str
    boxes: Mapping[int, Sequence[Annotation]]
    numbering: Numbering
    pixels: Path
    files: list[Path]
    size: Size | None = None
    split: str = ""
    """Text that may say train, val or test."""
    is_complete: bool = False
    """Whether a frame without boxes is empty even though the numbering states no span."""
    length: int | None = None
    """Of a complete clip, in frames, if it is stated."""
    deleted: Collection[int] = ()
    """Frames of which nothing is known."""


class _Pixels(NamedTuple):
    """The frames that a video or folder holds."""

    keys: dict[int, int]
    """From the annotations' number to ours, which counts from 0."""
    sizes: list[Size]
    first_number: int | None = None


def gather_clip(clip: Clip, tree: Tree) -> Footage:
    """Frames without a picture are left out, as are those that nobody is known to have looked at."""
    matcher = Matcher(clip.boxes, clip.files[-1], clip.pixels, tree)
    if not clip.pixels.is_dir():
        pixels = _video(clip, matcher)
    elif isinstance(clip.numbering, ByPosition):
        pictures = sorted(tree.pictures_by_folder.get(clip.pixels, []), key=lambda path: path.name)
        by_frame = dict(zip(matcher.frames_of_sorted(pictures, clip.numbering), pictures, strict=True))
        if not _are_frames_of_a_video(pictures, clip):
            return _as_stills(clip, by_frame, clip.numbering.span, tree)
        pixels = _folder(clip, by_frame)
    else:
        if not (numbered := numbered_pictures(clip.pixels)):
            raise InputError(f"{clip.pixels}: holds no numbered pictures. Name the frames' folder in source.images.")
        numbers = sorted(numbered)
        frames = matcher.frames_of_numbered(numbers, clip.numbering)
        pixels = _folder(clip, {frame: numbered[number] for frame, number in zip(frames, numbers, strict=True)})
    return _footage(clip, pixels, tree)


def _video(clip: Clip, matcher: Matcher) -> _Pixels:
    video, first = open_video(clip.pixels), matcher.first_frame_of_video(clip.numbering)
    length = len(video)
    last = max([*clip.boxes, *(_span(clip, first) or ())[-1:]], default=first) - first
    if last >= length:
        cure = "Use the video that was annotated."
        if isinstance(clip.numbering, Customary) and last == length:
            cure += f" If its first frame is frame {first + 1} there, set source.first_frame = {first + 1}."
        raise InputError(
            f"{clip.pixels}: ends before frame {length}, but {clip.files[-1].name} goes on to frame {last}, counting "
            f"from 0. {cure}"
        )
    return _Pixels({first + key: key for key in range(length)}, [video.size])


def _folder(clip: Clip, pictures: dict[int, Path]) -> _Pixels:
    numbers = {frame: picture_number(path) or 0 for frame, path in pictures.items()}
    first_frame = min(numbers)
    named_as_frames = isinstance(clip.numbering, Fixed) and numbers[first_frame] == first_frame
    first_number = 0 if numbers[first_frame] == 0 or named_as_frames else 1
    keys = {frame: number - first_number for frame, number in numbers.items()}
    return _Pixels(keys, possible_sizes(pictures[first_frame]), first_number)


def _span(clip: Clip, first: int) -> range | None:
    """The frames that were looked at, if that is stated. `first` is the number of the video's first frame."""
    if not isinstance(clip.numbering, Customary):
        return clip.numbering.span
    if clip.length:
        return range(first, max(first + clip.length, max(clip.boxes, default=0) + 1))
    return None


def _footage(clip: Clip, pixels: _Pixels, tree: Tree) -> Footage:
    if clip.size and clip.size not in pixels.sizes:
        raise InputError(
            "{}: its frames are {}×{}, but the annotations are for {}×{}. Use the frames that were annotated.".format(
                clip.pixels, *pixels.sizes[0], *clip.size
            )
        )
    size, keys, notes = clip.size or pixels.sizes[0], pixels.keys, []
    earliest = min(keys)
    frames_before = keys[earliest] if keys[earliest] <= earliest else 0  # an excerpt is counted from its own start
    span = _span(clip, first=earliest - frames_before)
    looked_at = set(clip.boxes)
    if span is not None:
        looked_at.update(span)
    elif clip.is_complete or tree.settings.unlisted == "empty":
        looked_at.update(keys)
    elif unlisted := keys.keys() - looked_at:
        notes.append(unlisted_note(len(unlisted), "frames"))
    if deleted := looked_at.intersection(clip.deleted):
        notes.append(f"{len(deleted)} frames lie in gaps of tracks, as deleted frames do, and are left out")
        looked_at -= deleted
    known = sorted(looked_at & keys.keys())
    if len(known) < len(looked_at):
        notes.append(f"{clip.files[0].name} counts {len(looked_at)} frames, but only {len(known)} are there")
    frames = [Frame(clip.name, keys[frame], size, tuple(clip.boxes.get(frame, ()))) for frame in known]
    part = part_named(clip.split) or part_named(tree.relative(clip.pixels.parent))
    parts = {frame.key: part for frame in frames} if part else {}
    return Video(
        name=clip.name,
        frames=frames,
        pixels=clip.pixels,
        annotation_files=clip.files,
        notes=notes,
        parts=parts,
        size=size,
        first_number=pixels.first_number,
    )


def _is_tracked(clip: Clip) -> bool:
    return any(found.track for annotations in clip.boxes.values() for found in annotations)


def _are_frames_of_a_video(pictures: list[Path], clip: Clip) -> bool:
    """Whether the names hold rising numbers and, unless objects are tracked through them, no number is skipped."""
    numbers = [number for number in map(picture_number, pictures) if number is not None]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return len(numbers) == len(pictures) and min(steps, default=1) > 0 and (steps <= {1} or _is_tracked(clip))


def _as_stills(clip: Clip, pictures: dict[int, Path], span: range, tree: Tree) -> Footage:
    video = clip.name if _is_tracked(clip) else ""
    stills = [
        Still(tree.relative(path), None, list(clip.boxes.get(frame, ())), clip.files[-1], clip.split, video=video)
        for frame, path in pictures.items()
        if frame in span and frame not in clip.deleted
    ]
    [footage] = gather_stills(stills, tree, also_read=clip.files, has_unlisted=False)
    return footage
