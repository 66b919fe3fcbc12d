"""The one rule for every output folder: hda-mil replaces or deletes only what it wrote and can make again.

- A file that the record lists, with the checksum that it has now, is hda-mil's.
- A listed file that has been edited, or that came from the user's own code, is moved to `kept/` when it has to go.
- Any other file is the user's. If one stands where an output must go, the command is refused.
- Nothing is written inside DATA.
"""

import os
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from hda_mil.errors import InputError
from hda_mil.run.record import Entry, Inputs, read_record
from hda_mil.sources.tree import inside
from hda_mil.system.files import blamed_on, checksum, partial_name, write
from hda_mil.system.lock import locked

KEPT = "kept"


class Ledger:
    """An output folder and its record, which is the file named `marker`."""

    def __init__(self, path: Path, marker: str) -> None:
        self.path = path
        self.record = read_record(path / marker)
        self._marker = path / marker
        self._data_folders: set[Path] = set()
        for name, entry in self.record.pending.items():  # left by a crash
            if self.checksum_of(name) == entry.sha256:
                self.outputs[name] = entry
        self.record.pending = {}

    @property
    def outputs(self) -> dict[str, Entry]:
        return self.record.outputs

    def checksum_of(self, name: str) -> str | None:
        path = inside(self.path, name)
        return checksum(path) if path.is_file() else None

    def is_intact(self, name: str) -> bool:
        """Whether the file is there, as hda-mil wrote it."""
        entry = self.outputs.get(name)
        return entry is not None and entry.sha256 is not None and self.checksum_of(name) == entry.sha256

    def is_current(self, name: str, inputs: Inputs) -> bool:
        """Whether the file is intact, and was made from at least these inputs."""
        return name in self.outputs and inputs.items() <= self.outputs[name].inputs.items() and self.is_intact(name)

    def protect(self, data_folders: Iterable[Path]) -> None:
        """Refuse to write in these folders, into which a subfolder or a link may lead."""
        here = self.path.resolve()
        self._data_folders = {folder for folder in map(Path.resolve, data_folders) if not here.is_relative_to(folder)}

    def check_free(self, name: str) -> None:
        """Refuse if a file of the user's has this name."""
        if name not in self.outputs and os.path.lexists(self.path / name):
            raise InputError(
                f"{self.path / name}: is in the way, and hda-mil has no record of writing it. Move it, or choose "
                "another folder."
            )

    def check_outside_data(self, folder: Path) -> None:
        check_outside(folder, self._data_folders)

    @contextmanager
    def changing(self) -> Iterator["Change"]:
        """Collect new files and removals. They take effect together at the end, and not at all after an error."""
        change = Change(self)
        try:
            yield change
            self._apply(change)
        finally:
            for name in change.drafts:
                partial_name(self.path / name).unlink(missing_ok=True)

    def save(self) -> None:
        text = self.record.render()
        if not self._marker.is_file() or self._marker.read_text("utf-8") != text:
            write(self._marker, text)

    def _apply(self, change: "Change") -> None:
        staying = change.unchanged - set(change.removed)
        arriving = {name: entry for name, entry in change.written.items() if name not in staying}
        leaving = [name for name in [*change.removed, *arriving] if os.path.lexists(inside(self.path, name))]
        self._set_aside([name for name in dict.fromkeys(leaving) if self._must_keep(name, change)])
        for name in change.removed:
            inside(self.path, name).unlink(missing_ok=True)
            del self.outputs[name]

        if arriving:
            self.record.pending = arriving
            self.save()
            for name in arriving:
                partial_name(self.path / name).replace(self.path / name)
            self.record.pending = {}
        self.outputs.update(change.written)
        self.save()

    def _must_keep(self, name: str, change: "Change") -> bool:
        if name in change.kept or not self.is_intact(name):
            return True
        return self.outputs[name].irreplaceable and name not in change.carried_over

    def _set_aside(self, names: list[str]) -> None:
        if not names:
            return
        folder = next(path for number in count(1) if not os.path.lexists(path := self.path / KEPT / str(number)))
        self.check_outside_data(folder)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.path / name, folder / name)
        listed = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        warnings.warn(f"Moved {listed} to {folder}, since hda-mil could not make the same again.", stacklevel=2)


class Change:
    """Files to write and to remove. New files wait under hidden names. Several threads may write at once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._folders: set[Path] = set()
        self.drafts: list[str] = []
        self.written: dict[str, Entry] = {}
        self.unchanged: set[str] = set()
        """Those of the written files that are there already, byte for byte."""
        self.removed: list[str] = []
        self.kept: set[str] = set()
        self.carried_over: set[str] = set()
        """Irreplaceable files that may be replaced, because their new content holds all that was the user's."""

    @contextmanager
    def writing(self, name: str, entry: Entry) -> Iterator[BinaryIO]:
        path = self._ledger.path / name
        if path.parent not in self._folders:
            self._ledger.check_outside_data(path.parent)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._folders.add(path.parent)
        self.drafts.append(name)
        with blamed_on(path), partial_name(path).open("wb") as file:
            yield file
        sha256 = checksum(partial_name(path))
        if self._ledger.checksum_of(name) == sha256:
            self.unchanged.add(name)
        else:
            self._ledger.check_free(name)
        self.written[name] = replace(entry, sha256=sha256)

    def write(self, name: str, content: bytes | str, entry: Entry) -> None:
        with self.writing(name, entry) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def alters_the_record(self) -> bool:
        """Whether a written file is new, or has other bytes than it had when hda-mil last wrote it."""
        before = self._ledger.outputs
        return any(name not in before or before[name].sha256 != entry.sha256 for name, entry in self.written.items())

    def remove(self, names: Iterable[str], *, keep: bool = False) -> None:
        """Take recorded files away. With `keep`, they go to `kept/` even if they are hda-mil's own."""
        names = list(names)
        self.removed = list(dict.fromkeys([*self.removed, *names]))
        if keep:
            self.kept.update(names)


@contextmanager
def claimed(folder: Path, marker: str, *, overwrite: bool, data_folders: Iterable[Path] = ()) -> Iterator[None]:
    """Make and lock an output folder. One that holds other files and no `marker` takes `overwrite`."""
    if not (folder / marker).is_file():
        check_outside(folder, set(map(Path.resolve, data_folders)))
        others = sorted(path.name for path in folder.glob("[!.]*"))
        if others and not overwrite:
            raise InputError(
                f"{folder}: holds other files, such as {others[0]}. Choose a new folder, or pass --overwrite."
            )
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        yield


@contextmanager
def claimed_for(
    folder: Path, marker: str, purpose: Inputs, *, overwrite: bool, data_folders: Iterable[Path] = ()
) -> Iterator[tuple[Ledger, Change]]:
    """A folder that is written in one change, such as an export. One of another purpose takes `overwrite`."""
    data_folders = list(data_folders)
    with claimed(folder, marker, overwrite=overwrite, data_folders=data_folders):
        ledger = Ledger(folder, marker)
        ledger.protect(data_folders)
        earlier = ledger.record.purpose
        differing = [key for key, value in purpose.items() if earlier.get(key, value) != value]
        if differing and not overwrite:
            raise InputError(
                f"{folder}: holds output for other {differing[0]}. Choose a new folder, or pass --overwrite."
            )
        ledger.save()
        with ledger.changing() as change:
            yield ledger, change
            if differing:
                change.remove(ledger.outputs.keys() - change.written.keys())
            ledger.record.purpose = purpose if differing else earlier | purpose


def check_outside(folder: Path, data_folders: set[Path]) -> None:
    """Refuse a folder within one of `data_folders`, whose links must have been resolved."""
    resolved = folder.resolve()
    if data := next((above for above in (resolved, *resolved.parents) if above in data_folders), None):
        raise InputError(f"{folder}: is part of the data in {data}, which is never written. Choose another folder.")
