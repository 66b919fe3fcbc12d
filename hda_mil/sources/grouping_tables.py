"""Tables that lie beside masks or labelled pictures, and give the pictures a split or groups, such as patients."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Footage, Part, Stills
from hda_mil.errors import InputError
from hda_mil.formats.annotations.label_table import LabelRow, is_grouping_table, read_grouping_table
from hda_mil.sources.readers.class_names import is_missing
from hda_mil.sources.readers.picture_rows import TABLES, part_of, picture_of
from hda_mil.sources.tree import Tree


class _Grouping(NamedTuple):
    parts: dict[Path, Part]
    groups: dict[Path, str]
    tables: list[Path]
    """Those that name any of the pictures."""
    notes: list[str]


def find_grouping_tables(tree: Tree) -> list[Path]:
    """They may lie in DATA itself even where the settings name folders below it."""
    files = {*tree.annotation_files, *tree.pixel_files, *filter(Path.is_file, tree.root.glob("[!.]*"))}
    return sorted(path for path in files if path.suffix.lower() in TABLES and is_grouping_table(path))


def with_grouping(sequences: list[Footage], tables: list[Path], tree: Tree, *, keep_split: bool) -> list[Footage]:
    """The sequences, with the tables' groups and split for their still pictures."""
    stills = [each for each in sequences if isinstance(each, Stills)]
    if not tables or not stills:
        return sequences
    grouping = _read(tables, {path for each in stills for path in _pictures(each)}, tree)
    if keep_split:
        grouping.parts.clear()
    stills[0].notes.extend(grouping.notes)
    return [_grouped(each, grouping) if isinstance(each, Stills) else each for each in sequences]


def _pictures(stills: Stills) -> list[Path]:
    return [stills.pixels / str(frame.key) for frame in stills.frames]


def _grouped(stills: Stills, grouping: _Grouping) -> Stills:
    pictures = _pictures(stills)
    parts = {path.name: grouping.parts[path] for path in pictures if path in grouping.parts}
    groups = {path.name: grouping.groups[path] for path in pictures if path in grouping.groups}
    return replace(
        stills,
        parts={**stills.parts, **parts},
        videos={**stills.videos, **groups},
        annotation_files=stills.annotation_files + grouping.tables,
    )


def _read(tables: list[Path], pictures: Collection[Path], tree: Tree) -> _Grouping:
    found = _Grouping({}, {}, [], [])
    for table in tables:
        rows = ((row, picture_of(row, table, tree, pictures)) for row in read_grouping_table(table) if row.picture)
        named = [(row, picture) for row, picture in rows if picture]
        if not named:
            found.notes.append(f"{table.name} names none of the pictures, so its split and groups are not used")
            continue
        found.tables.append(table)
        for row, picture in named:
            part = part_of(row, picture, table, tree)
            if part and found.parts.setdefault(picture, part) != part:
                raise _contradiction(row, table, "part of the split")
            if not is_missing(row.group, set()) and found.groups.setdefault(picture, row.group) != row.group:
                raise _contradiction(row, table, "group")
    if found.groups and len(found.groups) < len(pictures):
        found.notes.append(f"{len(pictures) - len(found.groups)} pictures have no group in {found.tables[0].name}")
    return found


def _contradiction(row: LabelRow, table: Path, what: str) -> InputError:
    return InputError(f"{table}, line {row.line}: another row puts {row.picture} in another {what}. Keep one of them.")
