"""Tables with a row for each picture: which picture a row means, and in which part of the split it is."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hda_mil.core.records import Part
from hda_mil.errors import InputError
from hda_mil.formats.annotations.label_table import LabelRow
from hda_mil.sources.readers.class_names import class_keys
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.tree import Tree

TABLES = (".csv", ".tsv")
_MOST_DIGITS = 12  # of a picture that is named by its number


def picture_of(row: LabelRow, table: Path, tree: Tree, among: Collection[Path] | None = None) -> Path | None:
    """Of several pictures of the row's name, the one in a folder that is named for its split or its class."""
    name = row.picture
    if name.isdecimal() and not tree.has_picture(name):  # spreadsheets drop leading zeros
        name = next(filter(tree.has_picture, map(name.zfill, range(_MOST_DIGITS + 1))), name)
    try:
        return tree.picture(name, table, among)
    except InputError:
        for folders in ([row.split, row.label], [row.split], [row.label]):
            with suppress(InputError):
                path = tree.picture("/".join([*folders, name]), table, among)
                if path and class_keys(folders) <= class_keys(tree.relative(path.parent).split("/")):
                    return path
        raise


def part_of(row: LabelRow, picture: Path, table: Path, tree: Tree) -> Part | None:
    """The row's own split counts first, then the table's name, then the picture's folder."""
    return part_named(f"{tree.relative(picture.parent)}/{table.stem}/{row.split}")
