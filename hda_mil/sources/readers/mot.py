"""MOTChallenge: `gt/gt.txt` beside `img1/` and `seqinfo.ini`, with frames and pixels counted from 1."""

import configparser
import math
import re
from collections import defaultdict
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.files import read_text
from hda_mil.geometry import Box
from hda_mil.records import MAX_FRAMES, Annotation, Footage, first_flaw
from hda_mil.sources.clips import gather_clip
from hda_mil.sources.tree import Tree, inside

_CLASSES = [  # numbered from 1
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "vehicle", "static person", "distractor"),
    *("occluder", "occluder", "occluder", "reflection", "crowd"),
]
_PERSON_LIKE = ("person on vehicle", "static person", "distractor", "reflection")
_PEOPLE = ("person", "pedestrian", "crowd", *_PERSON_LIKE)


def recognises(path: Path) -> bool:
    return path.name.lower() == "gt.txt" and path.parent.name.lower() == "gt"


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    """MOT17 has each video three times, once for each detector. One is read."""
    by_video: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        by_video[re.sub("-(DPM|FRCNN|SDP)$", "", tree.relative(path.parent.parent))].append(path)
    named = {*(tree.settings.train or ()), *(tree.settings.test or ())}
    sequences = []
    for copies in by_video.values():
        for path in [path for path in copies if path.parent.parent.name in named] or copies[:1]:
            sequences.append(_sequence(path, tree))
            if len(copies) > 1:
                sequences[-1].notes.append(f"the same video is there {len(copies)} times; its copies are left out")
    return sequences


def _sequence(path: Path, tree: Tree) -> Footage:
    folder, files, classes = path.parent.parent, [path], _CLASSES
    if (own_classes := path.with_name("labels.txt")).is_file():  # as CVAT exports it
        files.append(own_classes)
        classes = [name.strip().lower().replace("_", " ") for name in read_text(own_classes).strip().split("\n")]
    boxes, info = _boxes(path, classes, tree.settings.min_visibility), configparser.ConfigParser(interpolation=None)
    try:
        if (folder / "seqinfo.ini").is_file():
            files.insert(0, folder / "seqinfo.ini")
            info.read_string(read_text(files[0]))
        count, width, height = (
            info.getint("Sequence", key, fallback=0) for key in ("seqLength", "imWidth", "imHeight")
        )
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{files[0]}: is damaged ({error}). Correct it, or remove it.") from error
    frames = inside(folder, info.get("Sequence", "imDir", fallback="img1"))
    name = folder.resolve().name if folder == tree.root else folder.name
    return gather_clip(
        name,
        boxes,
        frames if frames.is_dir() and not tree.settings.images else tree.footage(name, path, alone=False),
        files,
        tree,
        looked_at=range(min(MAX_FRAMES, max(count, max(boxes, default=-1) + 1))),
        size=(width, height) if width and height else None,
        first_number=1,
        split=tree.relative(folder.parent),
    )


def _boxes(path: Path, classes: list[str], min_visibility: float) -> dict[int, list[Annotation]]:
    boxes, widths = defaultdict(list), set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (cells := re.findall(r"[^,\s]+", line)):
            continue
        try:
            values = list(map(float, cells))
        except ValueError:
            values = []
        widths.add(len(values))
        if len(values) < 6 or len(widths) > 1 or not math.isfinite(sum(values)) or values[0] < 1:
            raise InputError(
                f"{path}, line {number}: expected frame (from 1), id, left, top, width, height, … as above."
            )
        frame, track, left, top, width, height, *rest = values
        # MOT15 has ten columns, whose last three are a place in the world and no class.
        used, kind, visible = rest if len(rest) == 3 else (rest[0] if rest else 1, -1, 1)
        name = "person" if kind == -1 else classes[int(kind) - 1] if 1 <= kind <= len(classes) else f"class {kind:g}"
        label = "person" if name in _PEOPLE else name
        # In the challenge's own files the flag is 0 for all but pedestrians.
        ignored = name in _PERSON_LIKE or (not used and (label == "person" or classes is not _CLASSES))
        flaw = first_flaw(name == "crowd", ignored, occluded=0 <= visible < min_visibility)
        boxes[int(frame) - 1].append(
            Annotation(label, Box(left - 1, top - 1, width, height), f"{track:g}" if track >= 0 else None, flaw)
        )
    return boxes
