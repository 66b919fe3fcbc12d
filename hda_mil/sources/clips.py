"""Boxes by frame number, and a video or folder of frames, to a sequence. Every format of video ends here."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.formats.pictures import possible_sizes
from hda_mil.formats.video import open_video
from hda_mil.records import Annotation, Footage, Frame, Size
from hda_mil.sources.stills import part_named, unlisted_note
from hda_mil.sources.tree import Tree, numbered_pictures


def gather_clip(
    name: str,
    boxes: Mapping[int, Sequence[Annotation]],
    pixels: Path,
    files: list[Path],
    tree: Tree,
    *,
    looked_at: range | None,
    size: Size | None = None,
    first_number: int | None = None,
    split: str = "",
) -> Footage:
    """Frames count from 0. Those in `looked_at` are empty unless they have boxes; others are not known.

    In a folder, frame 0 is the picture numbered `first_number`, and frames without a picture are left out.
    """
    present: Sequence[int]
    if pixels.is_dir():
        if not (pictures := numbered_pictures(pixels)):
            raise InputError(f"{pixels}: holds no numbered pictures. Name the frames' folder in source.images.")
        first = first_number = min(min(pictures), 1) if first_number is None else first_number
        present = sorted(number - first for number in pictures if number >= first)
        sizes = possible_sizes(pictures[min(pictures)])
    else:
        video = open_video(pixels)
        present, sizes = range(len(video)), [video.size]
        if (last := max([*boxes, *(looked_at or ())[-1:]], default=0)) >= len(video):
            raise InputError(
                f"{pixels}: ends before frame {len(video)}, but {files[0].name} goes on to frame {last}, counting "
                "from 0. Use the video that was annotated."
            )
    if size and size not in sizes:
        raise InputError(
            "{}: its frames are {}×{}, but the annotations are for {}×{}. Use the frames that were annotated.".format(
                pixels, *sizes[0], *size
            )
        )
    size, notes = size or sizes[0], []
    if looked_at is None and tree.settings.unlisted == "empty":
        looked_at = range(present[-1] + 1)
    known = [key for key in present if key in boxes or key in (looked_at or ())]
    if looked_at is None and len(known) < len(present):
        notes.append(unlisted_note(len(present) - len(known), "frames"))
    if missing := max(len(looked_at or ()), len(boxes)) - len(known):
        notes.append(f"{files[0].name} counts {missing + len(known)} frames, but only {len(known)} are there")
    frames = [Frame(name, key, size, tuple(boxes.get(key, ()))) for key in known]
    part = part_named(split)
    return Footage(name, frames, pixels, files, size, first_number, notes, dict.fromkeys(known, part) if part else {})
