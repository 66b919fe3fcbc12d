"""What the rest of the package may ask of an annotation format."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Footage
from hda_mil.sources.tree import Tree


class Split(NamedTuple):
    """The names of the training sequences and of the test sequences."""

    train: tuple[str, ...]
    test: tuple[str, ...]


class Layout(NamedTuple):
    """A format that the folders show, rather than any one file. Such formats are tried last, in the table's order."""

    is_in: Callable[[Tree, list[Path]], bool]
    """Whether the data is laid out so. The list has the files that no reader recognises, which may be damaged."""
    find: Callable[[Tree], list[Path]]
    """The files that hold the annotations."""


@dataclass(frozen=True, kw_only=True)
class Reader:
    """An annotation format. Most formats need only the first four fields."""

    suffixes: tuple[str, ...] = ()
    """Of its annotation files, in lower case. Only files with these are opened to detect the format."""
    recognises: Callable[[Path], bool] = lambda *_: False
    """Whether a file is of this format, by its name and its first bytes."""
    resembles: Callable[[Path, Tree, bool], bool] = lambda *_: False
    """Whether a file that no reader recognises is meant to be of this format, so that `read` must judge it.

    The file has the suffix of the recognised files. The last argument, `is_near`, says whether it is also placed or
    named like one of them.
    """
    read: Callable[[list[Path], Tree], list[Footage]]
    """The sequences in all such files, with boxes of every class."""

    layout: Layout | None = None
    """In place of `suffixes`, `recognises` and `resembles`."""
    owns_suffixes: bool = False
    """Whether, when nothing is recognised, files with its suffixes go to `read`, which says what is wrong with them."""
    is_often_converted: bool = False
    """Whether its files commonly lie beside their conversion to another format, which is then read in their place."""
    needs_usual_names: bool = False
    """Whether a file must be recognised even if `source.annotations` names it, because `read` relies on its name."""
    default_split: Callable[[Collection[str]], Split | None] | None = None
    """From the sequences' names to the split that applies when the recipe gives none."""
    find_late_pixels: Callable[[str, Tree], Path] | None = None
    """For a format whose manifests can be built without the video: from a sequence's name to where its video is now."""
    current_files: Callable[[Collection[Path], Collection[str]], list[Path]] | None = None
    """From the files that were read earlier, and some sequences' names, to the files that would be read today.

    For a format in which file names tell this. Without it, a new file makes `changes.py` read the data set again.
    """
