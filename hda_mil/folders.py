"""Output folders: one process at a time, and never over someone's other files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hda_mil.errors import InputError
from hda_mil.files import check_version, read_json, write

_VERSION = 1
_LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when a process dies. One thread may take it again."""
    lock = FileLock(str((folder / _LOCK).resolve()), timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{folder}: another hda-mil process is working here. Wait for it, or stop it.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(folder: Path, marker: str, *, overwrite: bool) -> Iterator[None]:
    """Make and lock a folder that is new, or empty but for hidden files, or ours because it holds `marker`."""
    if folder.is_dir() and not (folder / marker).is_file() and not overwrite:
        others = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        if others:
            raise InputError(
                f"{folder}: holds other files, such as {others[0]}. Choose a new folder, or pass --overwrite."
            )
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        yield


@contextmanager
def claimed_for(
    folder: Path, marker: str, purpose: dict[str, object], outputs: str, *, overwrite: bool
) -> Iterator[None]:
    """`claimed`, where the marker records the folder's purpose. Another purpose is refused or, with `overwrite`,
    loses its files, whose relative paths match the regular expression `outputs`."""
    with claimed(folder, marker, overwrite=overwrite):
        recorded = {}
        if (folder / marker).is_file():
            recorded = read_json(folder / marker)
            check_version(folder / marker, recorded.get("format_version"), _VERSION)
        if changed := [key for key, value in purpose.items() if recorded.get(key, value) != value]:
            if not overwrite:
                raise InputError(
                    f"{folder}: holds output for other {changed[0]}. Choose a new folder, or pass --overwrite."
                )
            recorded = {}
            for path in list(folder.rglob("*")):
                if re.fullmatch(outputs, path.relative_to(folder).as_posix()) and path.is_file():
                    path.unlink()
        write(folder / marker, json.dumps({"format_version": _VERSION, **recorded, **purpose}) + "\n")
        yield
