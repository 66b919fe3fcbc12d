"""A label for each picture, and nothing that says where the object is: class folders, or a CSV."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Footage, Frame, Part, Stills
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.annotations.label_table import is_label_table, read_label_table
from hda_mil.formats.pictures import possible_sizes
from hda_mil.sources.readers.base import Layout, Reader
from hda_mil.sources.readers.class_folders import classes_by_folder
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.text import check_is_text
from hda_mil.sources.tree import Tree, words
from hda_mil.system.files import checksum

_TABLES = (".csv", ".tsv")
_PROSE = {"readme", "license", "licence", "copyright", "citation", "credits", "notes", "changelog", "requirements"}


class _Labelled(NamedTuple):
    label: str
    part: Part | None
    group: str = ""
    table: Path | None = None
    line: int = 0


def is_in(tree: Tree, unrecognised: list[Path]) -> bool:
    """Any folders of pictures look like classes. So a file that may be damaged annotations speaks against them."""
    if any(path.suffix.lower() in _TABLES and is_label_table(path) for path in find(tree)):
        return True
    classes = {name.casefold() for name in classes_by_folder(tree).values()}
    if "classes" in tree.settings.model_fields_set and classes.issuperset(map(str.casefold, tree.settings.classes)):
        return True
    return bool(classes) and all(words(path.stem) & _PROSE for path in unrecognised)


def find(tree: Tree) -> list[Path]:
    """The tables of labels, with any that should be one, so that `read` names it. Class folders need none."""
    if tree.named_file:
        return [tree.named_file]
    tables = [path for path in tree.annotation_files if path.suffix.lower() in _TABLES]
    tables = [path for path in tables if "submission" not in words(path.stem)]  # Kaggle's, with made-up labels
    found = list(filter(is_label_table, tables))
    if found:
        return [path for path in tables if path in found or _is_other_part(path, found)]
    return [] if classes_by_folder(tree) else tables


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    pictures, notes = _from_tables(paths, tree) if paths else _from_folders(tree)
    _check_copies_agree(pictures, tree)
    by_folder: defaultdict[Path, dict[Path, _Labelled]] = defaultdict(dict)
    for path in sorted(pictures):
        by_folder[path.parent][path] = pictures[path]
    sequences = [_stills(folder, found, tree) for folder, found in by_folder.items()]
    sequences[0].notes.extend(notes)
    return sequences


def _is_other_part(path: Path, tables: list[Path]) -> bool:
    """As `val.csv` is to `train.csv`. A `test.csv` often lists pictures whose labels are withheld."""
    if any(path.name == table.name for table in tables):
        return True
    return part_named(path.stem) is not None and path.stem.lower() != "test"


def _from_folders(tree: Tree) -> tuple[dict[Path, _Labelled], list[str]]:
    classes = classes_by_folder(tree)
    if not classes:
        raise NotFoundError(
            f"{tree.root}: holds neither class folders nor a CSV of file names and labels. Put each class's pictures "
            "in a folder of its name; there must be two or more."
        )
    pictures: dict[Path, _Labelled] = {}
    for folder, label in classes.items():
        above_and_below = [name for name in tree.relative(folder).split("/") if name != label]
        labelled = _Labelled(label, part_named("/".join(above_and_below)))
        pictures |= dict.fromkeys(tree.pictures_by_folder[folder], labelled)
    return pictures, _note_unlabelled(pictures, "are in no class folder", tree)


def _from_tables(tables: list[Path], tree: Tree) -> tuple[dict[Path, _Labelled], list[str]]:
    pictures: dict[Path, _Labelled] = {}
    absent = []
    for table in tables:
        check_is_text(table)
        for row in read_label_table(table):
            if not row.label:
                continue
            if not row.picture:
                raise InputError(f"{table}, line {row.line}: has a label but no file name. Add it, or remove the row.")
            if (path := tree.picture(row.picture, table)) is None:
                absent.append(row.picture)
                continue
            part = part_named(f"{tree.relative(path.parent)}/{table.stem}/{row.split}")
            labelled = _Labelled(row.label, part, row.group, table, row.line)
            _check_rows_agree(path, pictures.setdefault(path, labelled), labelled)
    if not pictures:
        example = f", such as {absent[0]!r}" if absent else ""
        raise NotFoundError(
            f"{tables[0]}: labels no picture that is there{example}. Name their folder in source.images."
        )
    notes = _note_unlabelled(pictures, "have no label", tree)
    if absent:
        notes.append(f"{len(absent)} labelled pictures are not there, such as {absent[0]}")
    return pictures, notes


def _note_unlabelled(labelled: dict[Path, _Labelled], cause: str, tree: Tree) -> list[str]:
    others = [path for paths in tree.pictures_by_folder.values() for path in paths if path not in labelled]
    if not others:
        return []
    return [f"{len(others)} pictures {cause} and are left out, such as {tree.relative(others[0])}"]


def _check_rows_agree(picture: Path, first: _Labelled, second: _Labelled) -> None:
    if first.label.casefold() != second.label.casefold():
        conflict = f"is in two classes, {first.label!r} and {second.label!r}"
    elif first.part != second.part:
        conflict = "is in two parts of the split"
    else:
        return
    raise InputError(
        f"{picture}: {conflict}, by {first.table}, line {first.line}, and {second.table}, line {second.line}. "
        "Remove one of the rows."
    )


def _check_copies_agree(pictures: dict[Path, _Labelled], tree: Tree) -> None:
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
            if pictures[first].label.casefold() != pictures[path].label.casefold():
                raise InputError(
                    f"{tree.root}: {tree.relative(first)} and {tree.relative(path)} are the same picture, in two "
                    f"classes: {pictures[first].label!r} and {pictures[path].label!r}. Remove the wrong one."
                )


def _stills(folder: Path, pictures: dict[Path, _Labelled], tree: Tree) -> Footage:
    name = tree.relative(folder)
    sizes = {path.name: possible_sizes(path)[0] for path in pictures}
    tables = {labelled.table for labelled in pictures.values() if labelled.table}
    frames = []
    for path, labelled in pictures.items():
        whole_picture = Annotation(labelled.label, Box(0, 0, *sizes[path.name]))
        frames.append(Frame(name, path.name, sizes[path.name], (whole_picture,), has_regions=False))
    return Stills(
        name=name,
        frames=frames,
        pixels=folder,
        annotation_files=sorted(tables),
        parts={path.name: labelled.part for path, labelled in pictures.items() if labelled.part},
        sizes=sizes,
        videos={path.name: labelled.group for path, labelled in pictures.items() if labelled.group},
    )


READER = Reader(layout=Layout(is_in, find), read=read)
