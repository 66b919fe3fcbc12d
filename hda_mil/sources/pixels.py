"""A sequence's pixels, whatever holds them."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Protocol

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import Pixels
from hda_mil.formats.seq import SeqFile
from hda_mil.sources.hda import HOW_TO_GET_VIDEO


class FrameReader(Protocol):
    @property
    def path(self) -> Path: ...

    def read(self, frames: Iterable[str]) -> Iterator[Pixels]:
        """The frames that a manifest names, which come in order."""

    def stamp(self, frames: Iterable[str]) -> object:
        """Something small that changes whenever these frames may have changed."""


def inside(root: Path, relative: str) -> Path:
    """A path from a manifest or recipe, which may come from a stranger and so must stay within `root`."""
    parts = PureWindowsPath(relative)  # the stricter reading: it knows drives and both slashes
    if parts.anchor or ".." in parts.parts or "\0" in relative:
        raise InputError(
            f"The path {relative!r} leaves {root}. Paths are relative to DATA; put a link there, or take as DATA "
            "a folder that holds everything."
        )
    return root / PurePosixPath(*parts.parts)


def file_stamp(path: Path) -> tuple[int, int, int]:
    """Hashing hours of video would take longer than making the features again."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class SeqReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = SeqFile(path)

    def read(self, frames: Iterable[str]) -> Iterator[Pixels]:
        return self._file.read(map(int, frames))

    def stamp(self, frames: Iterable[str]) -> object:
        return file_stamp(self.path)


def open_frames(root: Path, relative: str) -> FrameReader:
    path = inside(root, relative)
    if not path.is_file():
        raise NotFoundError(f"{path}: no such video. {HOW_TO_GET_VIDEO}")
    return SeqReader(path)
