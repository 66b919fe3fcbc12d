"""Checks of pictures' labels, and notes on what is left out."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Part
from hda_mil.errors import InputError
from hda_mil.sources.readers.class_names import class_key, class_keys
from hda_mil.sources.tree import Tree
from hda_mil.system.files import checksum

_OTHER_PICTURES = (".gif", ".jfif", ".heic", ".heif", ".avif", ".jp2", ".dcm", ".dng")
_LISTED = 10  # classes in a note


class Labelled(NamedTuple):
    label: str
    part: Part | None
    group: str = ""
    table: Path | None = None
    line: int = 0


def note_negative_classes(pictures: dict[Path, Labelled], tree: Tree) -> list[str]:
    """So that a stray folder or a misspelt label is seen."""
    keys, wanted = class_keys({labelled.label for labelled in pictures.values()}), class_keys(tree.settings.classes)
    negative = sorted(keys - wanted)
    if len(negative) < 2 or not wanted <= keys:
        return []
    more = ", …" if len(negative) > _LISTED else ""
    return [f"{len(negative)} classes count as negative: {', '.join(negative[:_LISTED])}{more}"]


def note_other_formats(tree: Tree) -> list[str]:
    others = [path for path in tree.pixel_files if path.suffix.lower() in _OTHER_PICTURES]
    if not others:
        return []
    return [f"{len(others)} pictures, such as {tree.relative(others[0])}, are left out until saved as JPEG or PNG"]


def check_no_plurals(pictures: dict[Path, Labelled], tree: Tree) -> None:
    """`test/defects` beside `train/defect` would be negative."""
    wanted = class_keys(tree.settings.classes)
    examples = {labelled.label: labelled.table or path.parent for path, labelled in pictures.items()}
    for name in sorted(wanted & class_keys(examples)):
        for label, place in examples.items():
            key = class_key(label)
            if key not in wanted and (key == f"{name}s" or name == f"{key}s"):
                raise InputError(
                    f"{place}: the class {label!r} may be the positive class {name!r}. If it is, add it to "
                    "source.classes. If not, rename it."
                )


def note_unlabelled(labelled: dict[Path, Labelled], cause: str, tree: Tree) -> list[str]:
    others = [path for paths in tree.pictures_by_folder.values() for path in paths if path not in labelled]
    if not others:
        return []
    return [f"{len(others)} pictures {cause} and are left out, such as {tree.relative(others[0])}"]


def check_rows_agree(picture: Path, first: Labelled, second: Labelled) -> None:
    if class_key(first.label) != class_key(second.label):
        conflict = f"is in two classes, {first.label!r} and {second.label!r}"
    elif first.part != second.part:
        conflict = "is in two parts of the split"
    else:
        return
    raise InputError(
        f"{picture}: {conflict}, by {first.table}, line {first.line}, and {second.table}, line {second.line}. "
        "Remove one of the rows."
    )


def check_copies_agree(pictures: dict[Path, Labelled], tree: Tree) -> None:
    """Only files of the same length in different classes are read."""
    by_length = defaultdict(list)
    for path in filter(Path.is_file, pictures):
        by_length[path.stat().st_size].append(path)
    for length, paths in by_length.items():
        if not length or len({pictures[path].label for path in paths}) == 1:
            continue
        first_with: dict[str, Path] = {}
        for path in paths:
            first = first_with.setdefault(checksum(path), path)
            if class_key(pictures[first].label) != class_key(pictures[path].label):
                raise InputError(
                    f"{tree.root}: {tree.relative(first)} and {tree.relative(path)} are the same picture, in two "
                    f"classes: {pictures[first].label!r} and {pictures[path].label!r}. Remove the wrong one."
                )
