"""A CSV of boxes, beside pictures, videos or folders of frames."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hda_mil.core.records import Annotation, Footage, first_flaw
from hda_mil.errors import InputError
from hda_mil.formats.annotations.box_table import BoxRow, has_box_header, names_pictures, read_box_table
from hda_mil.formats.table import SEPARATORS, column_name
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.sequences.clips import Clip, gather_clip
from hda_mil.sources.sequences.numbering import Customary
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.text import check_is_text
from hda_mil.sources.tree import PICTURES, VIDEOS, Tree, without_video_suffix
from hda_mil.system.files import head

_SUFFIXES = (".csv", ".tsv")


def recognises(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and has_box_header(path)


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    """A table with four numbers in a row, which speaks of pictures or is named like a video or a part."""
    check_is_text(path)
    lines = head(path).decode(errors="replace").strip().splitlines()
    rows = [[cell.strip(' "') for cell in re.split(f"[{SEPARATORS}]", line)] for line in lines]
    headings = {column_name(cell) for row in rows for cell in row}
    if "bagid" in headings:
        return False
    if len(rows) == 1:  # cut off in its header
        return is_near and names_pictures(headings)
    if not any(len(re.findall(r"(?<![\w.])\d[\d.]*(?!\w)", line)) >= 4 for line in lines):
        return False
    if any(Path(cell).suffix.lower() in PICTURES | VIDEOS for row in rows for cell in row):
        return True
    sequences = {each.stem.lower() for each in tree.videos + tree.picture_folders}
    if path.stem.lower() in sequences or any(row[0].lower() in sequences for row in rows):
        return True
    return is_near and (names_pictures(headings) or part_named(path.stem) is not None)


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    stills: list[Still] = []
    clips: list[Footage] = []
    for path in paths:
        rows = read_box_table(path, tree.settings.classes)
        if rows[0].frame is None:
            stills += _stills(path, rows, tree.settings)
        else:
            clips += _clips(path, rows, tree)
    return clips + (gather_stills(stills, tree) if stills else [])


def _annotations(row: BoxRow, settings: SourceSettings) -> list[Annotation]:
    """The row's box, if it has one. Without a class column it is of the wanted class."""
    hidden = row.visibility is not None and row.visibility < settings.min_visibility
    flaw = row.flaw or first_flaw(occluded=hidden)
    return [Annotation(row.label or settings.classes[0], row.box, row.track or None, flaw)] if row.box else []


def _stills(path: Path, rows: list[BoxRow], settings: SourceSettings) -> list[Still]:
    stills: dict[tuple[str, str], Still] = {}
    for row in rows:
        video = without_video_suffix(row.sequence)
        name = f"{video}/{row.picture}" if video else row.picture  # a folder that is not there is passed over
        if (name, row.split) not in stills:
            split = f"{path.stem}/{row.split}"
            stills[name, row.split] = Still(name, row.picture_size, [], path, split, video=video)
        stills[name, row.split].annotations.extend(_annotations(row, settings))
    return list(stills.values())


def _clips(path: Path, rows: list[BoxRow], tree: Tree) -> Iterator[Footage]:
    boxes: dict[str, dict[int, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    splits: dict[str, str] = {}
    for row in rows:
        if row.frame is None or row.frame < 0:
            raise InputError(f"{path}: has frame {row.frame}, but frames count from 0 or from 1. Correct it.")
        if splits.setdefault(row.sequence, row.split) != row.split:
            raise InputError(f"{path}: sequence {row.sequence!r} is in two splits. A video may be in only one.")
        boxes[row.sequence][row.frame] += _annotations(row, tree.settings)
    numbering = Customary(usual=0, has_frame_0=any(row.frame == 0 for row in rows))
    for name, frames in boxes.items():
        pixels = tree.footage(name or path.stem, path, alone=len(boxes) == 1)
        title = name.removesuffix(pixels.suffix) or path.stem
        split = splits[name] or (path.stem if name else "")  # without a video column, the file's name is the video's
        yield gather_clip(Clip(title, frames, numbering, pixels, [path], split=split), tree)


READER = Reader(suffixes=_SUFFIXES, recognises=recognises, resembles=resembles, read=read, owns_suffixes=True)
