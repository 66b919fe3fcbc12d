"""A CSV of boxes, beside pictures, videos or folders of frames."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.formats.box_table import BoxRow, has_box_header, read_box_table
from hda_mil.records import Annotation, Footage, first_flaw
from hda_mil.sources.clips import gather_clip
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.stills import Still, gather_stills
from hda_mil.sources.tree import Tree, numbered_pictures


def recognises(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv") and has_box_header(path)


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
        name = f"{row.sequence}/{row.picture}" if row.sequence else row.picture
        still = stills.setdefault((name, row.split), Still(name, row.picture_size, [], path, row.split or path.stem))
        still.annotations.extend(_annotations(row, settings))
    return list(stills.values())


def _clips(path: Path, rows: list[BoxRow], tree: Tree) -> Iterator[Footage]:
    boxes: dict[str, dict[int, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    splits: dict[str, str] = {}
    first = tree.settings.first_frame or 0
    for row in rows:
        if row.frame is None or row.frame < first:
            raise InputError(
                f"{path}: has frame {row.frame}, and its frames count from {first}. Set source.first_frame."
            )
        if splits.setdefault(row.sequence, row.split) != row.split:
            raise InputError(f"{path}: sequence {row.sequence!r} is in two splits. A video may be in only one.")
        boxes[row.sequence][row.frame - first] += _annotations(row, tree.settings)
    may_count_from_1 = tree.settings.first_frame is None and not any(row.frame == 0 for row in rows)
    for name, frames in boxes.items():
        pixels = tree.footage(name or path.stem, path, alone=len(boxes) == 1)
        if may_count_from_1 and pixels.is_dir() and 0 not in numbered_pictures(pixels):
            raise InputError(
                f"{pixels}: its pictures count from 1, and {path.name} may count from 0 or from 1. Set "
                "source.first_frame to the number that the table gives the first picture."
            )
        title = name.removesuffix(pixels.suffix) or path.stem
        yield gather_clip(title, frames, pixels, [path], tree, looked_at=None, split=splits[name])
