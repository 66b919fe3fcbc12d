"""A label for each picture, and nothing that says where the object is: class folders, or a CSV."""

from collections import defaultdict
from pathlib import Path, PureWindowsPath

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Footage, Frame, Stills
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.annotations.label_table import LabelRow, is_label_table, read_label_table
from hda_mil.formats.pictures import possible_sizes
from hda_mil.sources.masks.names import says_masks
from hda_mil.sources.masks.pairing import find_masks, has_masks
from hda_mil.sources.readers.base import Layout, Reader
from hda_mil.sources.readers.class_folders import classes_by_folder
from hda_mil.sources.readers.class_names import class_among, class_key, class_keys, is_missing
from hda_mil.sources.readers.label_checks import (
    Labelled,
    check_copies_agree,
    check_no_plurals,
    check_rows_agree,
    note_negative_classes,
    note_other_formats,
    note_unlabelled,
)
from hda_mil.sources.readers.picture_rows import TABLES, part_of, picture_of
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.text import check_is_text
from hda_mil.sources.tree import Tree, words

_PROSE = {"readme", "license", "licence", "copyright", "citation", "credits", "notes", "changelog", "requirements"}


def is_in(tree: Tree, unrecognised: list[Path]) -> bool:
    """Any folders of pictures look like classes. So a file that may be damaged annotations speaks against them."""
    if any(path.suffix.lower() in TABLES and is_label_table(path) for path in find(tree)):
        return True
    classes = _folder_classes(tree)
    if "classes" in tree.settings.model_fields_set and classes >= class_keys(tree.settings.classes):
        return True
    return bool(classes) and all(words(path.stem) & _PROSE for path in unrecognised)


def find(tree: Tree) -> list[Path]:
    """The tables of labels, with any that should be one, so that `read` names it. Class folders need none."""
    if tree.named_file:
        return [tree.named_file]
    tables = [path for path in tree.annotation_files if path.suffix.lower() in TABLES]
    tables = [path for path in tables if "submission" not in words(path.stem)]  # Kaggle's, with made-up labels
    found = list(filter(is_label_table, tables))
    if found and not _only_describe_class_folders(found, tree):
        return [path for path in tables if path in found or _is_other_part(path, found)]
    return [] if classes_by_folder(tree) else tables


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    pictures, notes = _from_tables(paths, tree) if paths else _from_folders(tree)
    check_copies_agree(pictures, tree)
    check_no_plurals(pictures, tree)
    notes += note_negative_classes(pictures, tree) + note_other_formats(tree)
    by_folder: defaultdict[Path, dict[Path, Labelled]] = defaultdict(dict)
    for path in sorted(pictures):
        by_folder[path.parent][path] = pictures[path]
    sequences = [_stills(folder, found, tree) for folder, found in by_folder.items()]
    sequences[0].notes.extend(notes)
    return sequences


def _folder_classes(tree: Tree) -> set[str]:
    return {class_key(found.label) for found in classes_by_folder(tree).values()}


def _only_describe_class_folders(tables: list[Path], tree: Tree) -> bool:
    """Whether the wanted classes are folders, and the tables neither have them nor are named for a part."""
    wanted = class_keys(tree.settings.classes)
    if not wanted <= _folder_classes(tree) or any(part_named(table.stem) for table in tables):
        return False
    rows = (row for table in tables for row in read_label_table(table))
    return not any(class_key(row.label) in wanted for row in rows)


def _is_other_part(path: Path, tables: list[Path]) -> bool:
    """As `val.csv` is to `train.csv`. A `test.csv` often lists pictures whose labels are withheld."""
    if any(path.name == table.name for table in tables):
        return True
    return part_named(path.stem) is not None and path.stem.lower() != "test"


def _from_folders(tree: Tree) -> tuple[dict[Path, Labelled], list[str]]:
    classes = classes_by_folder(tree)
    if not classes:
        raise NotFoundError(
            f"{tree.root}: holds neither class folders nor a CSV of file names and labels. Put each class's pictures "
            "in a folder of its name; there must be two or more."
        )
    pictures: dict[Path, Labelled] = {}
    for folder, (label, part) in classes.items():
        pictures |= dict.fromkeys(tree.pictures_by_folder[folder], Labelled(label, part))
    for mask in find_masks(tree) if has_masks(tree) else []:
        if mask in pictures and not says_masks(pictures[mask].label):  # a class may be called `with_mask`
            del pictures[mask]
    return pictures, note_unlabelled(pictures, "are in no class folder, or are masks,", tree)


def _from_tables(tables: list[Path], tree: Tree) -> tuple[dict[Path, Labelled], list[str]]:
    pictures: dict[Path, Labelled] = {}
    absent = []
    for table in tables:
        check_is_text(table)
    rows_of = {table: read_label_table(table) for table in tables}
    known = {class_key(row.label) for rows in rows_of.values() for row in rows}
    wanted = class_keys(tree.settings.classes)
    for table, rows in rows_of.items():
        for row in rows:
            if is_missing(row.label, wanted):
                continue
            if not row.picture:
                raise InputError(f"{table}, line {row.line}: has a label but no file name. Add it, or remove the row.")
            path = picture_of(row, table, tree)
            if path is None or _is_test_namesake(path, row, table, tree):
                absent.append(row.picture)
                continue
            part = part_of(row, path, table, tree)
            labelled = Labelled(class_among(row.label, wanted, known), part, row.group, table, row.line)
            check_rows_agree(path, pictures.setdefault(path, labelled), labelled)
    if not pictures and not absent:
        raise InputError(f"{tables[0]}: no row has a label. Fill in the column of labels.")
    if not pictures:
        raise NotFoundError(
            f"{tables[0]}: labels no picture that is there, such as {absent[0]!r}. Name their folder in source.images."
        )
    notes = note_unlabelled(pictures, "have no label", tree)
    if absent:
        notes.append(f"{len(absent)} labelled pictures are not there, such as {absent[0]}")
    for table, rows in rows_of.items():
        splits = sorted({row.split for row in rows if row.split})
        if splits and not any(map(part_named, splits)):
            notes.append(f"the split in {table.name} is not used: it says {splits[0]!r}, not train, val or test")
    return pictures, notes


def _is_test_namesake(path: Path, row: LabelRow, table: Path, tree: Tree) -> bool:
    """The `7.jpg` of `train.csv` is not `test/7.jpg`, even if `train/7.jpg` is missing."""
    if row.split or len(PureWindowsPath(row.picture).parts) > 1 or part_named(table.stem) != "train":
        return False
    return part_named(tree.relative(path.parent)) == "test"


def _stills(folder: Path, pictures: dict[Path, Labelled], tree: Tree) -> Footage:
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
