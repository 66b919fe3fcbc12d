"""The annotation formats. A new one is a module with these three functions, and a line in `FORMATS`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from hda_mil.core.records import Footage
    from hda_mil.sources.tree import Tree

FORMATS = {
    "hda": "hda",
    "coco": "coco",
    "voc": "voc",
    "yolo": "yolo",
    "cvat": "cvat",
    "mot": "mot",
    "csv": "box_csv",
}


class Reader(Protocol):
    def recognises(self, path: Path) -> bool:
        """Whether a file is of this format, by its name and its first bytes."""

    def resembles(self, path: Path, tree: "Tree", is_near: bool) -> bool:
        """Whether a file that no reader recognises is meant to be of this format, so that `read` must judge it.

        It has the suffix of the recognised files, and `is_near` if it is placed or named like one of them.
        """

    def read(self, paths: list[Path], tree: "Tree") -> list["Footage"]:
        """The sequences in all such files, with boxes of every class."""


def reader(name: str) -> Reader:
    return import_module(f"{__name__}.{FORMATS[name]}")
