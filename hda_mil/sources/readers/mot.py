"""MOTChallenge: `gt/gt.txt` beside `img1/` and `seqinfo.ini`, with pixels, and usually frames, counted from 1."""

import configparser
import math
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from hda_mil.core.geometry import Box
from hda_mil.core.records import MAX_FRAMES, Annotation, Footage, Size, first_flaw
from hda_mil.errors import InputError
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.sequences.clips import Clip, gather_clip
from hda_mil.sources.sequences.numbering import ByPosition, Customary, Numbering
from hda_mil.sources.text import check_is_text, read_lines
from hda_mil.sources.tree import Tree, inside
from hda_mil.system.files import read_text

_CLASSES = [  # numbered from 1
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "vehicle", "static person", "distractor"),
    *("occluder", "occluder", "occluder", "reflection", "crowd"),
]
_PERSON_LIKE = ("person on vehicle", "static person", "distractor", "reflection")
_PEOPLE = ("person", "pedestrian", "crowd", *_PERSON_LIKE)
_DEFAULTS = (1, -1, 1)  # of the columns after the box: it is used, has no class, and is wholly visible


def recognises(path: Path) -> bool:
    return path.name.lower() == "gt.txt" and path.parent.name.lower() == "gt"


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    return False  # its name alone makes a file MOT


def files_of(path: Path) -> list[Path]:
    """A `gt.txt`, after those of its companions that are there."""
    return [*filter(Path.is_file, (path.parent.with_name("seqinfo.ini"), path.with_name("labels.txt"))), path]


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    """MOT17 has each video three times, once for each detector. One is read."""
    by_video: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        by_video[re.sub("-(DPM|FRCNN|SDP)$", "", tree.relative(path.parent.parent))].append(path)
    named = {*(tree.settings.train or ()), *(tree.settings.test or ())}
    copies_of = {}
    for copies in by_video.values():
        for path in [path for path in copies if path.parent.parent.name in named] or copies[:1]:
            copies_of[path] = len(copies)
    boxes = {path: _boxes(path, tree.settings.min_visibility) for path in copies_of}
    usual = None if any(0 in frames for frames in boxes.values()) else 1  # where one counts from 0, others may
    sequences = []
    for path, count in copies_of.items():
        sequences.append(gather_clip(_clip(path, boxes[path], usual, tree), tree))
        if count > 1:
            sequences[-1].notes.append(f"the same video is there {count} times; its copies are left out")
    return sequences


def _current_files(recorded: Collection[Path], sequences: Collection[str]) -> list[Path]:
    """A `seqinfo.ini` or `labels.txt` may have been put beside a recorded `gt.txt`."""
    return [each for path in recorded if recognises(path) for each in files_of(path)]


def _clip(path: Path, boxes: dict[int, list[Annotation]], usual: int | None, tree: Tree) -> Clip:
    folder = path.parent.parent
    frames_folder, length, size = _sequence_info(folder / "seqinfo.ini")
    name = folder.resolve().name if folder == tree.root else folder.name
    pixels = inside(folder, frames_folder)
    if not pixels.is_dir() or tree.settings.images:
        pixels = tree.footage(name, path, alone=False)
    numbering: Numbering = Customary(usual, has_frame_0=0 in boxes)
    pictures = tree.pictures_by_folder.get(pixels, [])
    is_from_cvat = path.with_name("labels.txt").is_file() and 0 not in boxes
    if is_from_cvat and pictures and not any(picture.stem.isdigit() for picture in pictures):
        # CVAT writes a picture's name as its frame if that is a number, and else its place, counted from 1.
        numbering = ByPosition(range(1, max(len(pictures), length, *boxes) + 1))
    split = tree.relative(folder.parent)
    return Clip(name, boxes, numbering, pixels, files_of(path), size, split, is_complete=True, length=length)


def _sequence_info(path: Path) -> tuple[str, int, Size | None]:
    """The frames' folder, their count or 0, and their size."""
    if not path.is_file():
        return "img1", 0, None
    check_is_text(path)
    info = configparser.ConfigParser(interpolation=None)
    try:
        info.read_string(read_text(path))
        count, width, height = (
            info.getint("Sequence", key, fallback=0) for key in ("seqLength", "imWidth", "imHeight")
        )
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{path}: is damaged ({error}). Correct it, or remove it.") from error
    size = (width, height) if width and height else None
    return info.get("Sequence", "imDir", fallback="img1"), max(0, min(count, MAX_FRAMES)), size


def _boxes(path: Path, min_visibility: float) -> dict[int, list[Annotation]]:
    classes = _CLASSES
    if (own_classes := path.with_name("labels.txt")).is_file():  # as CVAT exports it
        classes = [name.lower().replace("_", " ") for name in read_lines(own_classes)]
    check_is_text(path)
    boxes, widths = defaultdict(list), set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (row := line.strip(", \t")):
            continue
        cells = re.split(r"\s*,\s*|\s+", row)
        try:
            values = list(map(float, cells))
        except ValueError:
            values = []
        widths.add(len(values))
        if len(values) < 6 or len(widths) > 1 or not math.isfinite(sum(values)) or not 0 <= values[0] <= MAX_FRAMES:
            raise InputError(
                f"{path}, line {number}: expected frame, id, left, top, width, height, … as plain numbers "
                "between commas, as many in each line. Correct it."
            )
        frame, track, left, top, width, height, *rest = values
        if len(values) == 10 and classes is _CLASSES:  # MOT15, whose last three are a place in the world
            rest = rest[:1]
        used, kind, visible = [*rest, *_DEFAULTS[len(rest) :]][:3]
        if classes is not _CLASSES and kind > len(classes):
            raise InputError(f"{own_classes}: names {len(classes)} classes, but gt.txt has class {kind:g}. Add it.")
        name = "person" if kind == -1 else classes[int(kind) - 1] if 1 <= kind <= len(classes) else f"class {kind:g}"
        label = "person" if name in _PEOPLE else name
        # In the challenge's own files the flag is 0 for all but pedestrians.
        ignored = name in _PERSON_LIKE or (not used and (label == "person" or classes is not _CLASSES))
        flaw = first_flaw(name == "crowd", ignored, occluded=0 <= visible < min_visibility)
        boxes[int(frame)].append(
            Annotation(label, Box(left - 1, top - 1, width, height), f"{track:g}" if track >= 0 else None, flaw)
        )
    return boxes


READER = Reader(
    suffixes=(".txt",),
    recognises=recognises,
    resembles=resembles,
    read=read,
    needs_usual_names=True,
    current_files=_current_files,
)
