"""The files of a run, and the record of what each was made from."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from hda_mil.errors import InputError, NotFoundError
from hda_mil.files import check_version, checksum, read_json, write
from hda_mil.folders import claimed, locked
from hda_mil.recipe import Recipe
from hda_mil.sampling.index import Index
from hda_mil.sources.tree import inside

StrPath = str | PathLike[str]
Inputs = dict[str, Any]

VERSION = 1
RECORD = "run.json"
RECIPE = "recipe.toml"
STUDY, REPORT = "study", "report"  # the inputs that mark the results, and the report's files


class RunFolder:
    """An output counts only while `run.json` holds its checksum and the inputs that a stage has now."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.manifests = self.path / "manifests"
        self._record: dict[str, Any] = {"format_version": VERSION, "data": None, "outputs": {}}
        if (self.path / RECORD).is_file():
            record = read_json(self.path / RECORD)
            check_version(self.path / RECORD, record.get("format_version"), VERSION)
            if not _is_whole(record):
                raise InputError(f"{self.path / RECORD}: is damaged. Delete it, and build again with --overwrite.")
            self._record = record

    @classmethod
    @contextmanager
    def open(cls, path: StrPath) -> Iterator[Self]:
        """An existing run, for this process alone."""
        if not (Path(path) / RECORD).is_file():
            Index.read(Path(path) / "manifests")  # manifests alone will do
        with locked(Path(path)):
            yield cls(path)

    @classmethod
    @contextmanager
    def create(cls, path: StrPath, *, overwrite: bool) -> Iterator[Self]:
        """A new run or an existing one, but not a folder of other files."""
        with claimed(Path(path), RECORD, overwrite=overwrite):
            run = cls(path)
            run._save()
            yield run

    @cached_property
    def index(self) -> Index:
        return Index.read(self.manifests)

    @cached_property
    def recipe(self) -> Recipe:
        """`recipe.toml`, of which users may edit the tables that come after sampling."""
        path = self.path / RECIPE
        recipe = Recipe.load(path if path.is_file() else None)
        return recipe.sampled_as(self.index, path, "Undo the edit, or run `hda-mil build` with this recipe.")

    def save_recipe(self, recipe: Recipe) -> None:
        self.write(RECIPE, recipe.render(), {})
        self.recipe = recipe

    def data(self, moved_to: StrPath | None = None) -> Path:
        """DATA: the folder given now, or else the last one used."""
        if not (known := moved_to or self._record["data"]):
            raise NotFoundError(f"{self.path}: does not say where its data is. Pass --data.")
        if not Path(known).is_dir():
            raise NotFoundError(f"{known}: no such folder. If the data has moved, pass its new place as --data.")
        return Path(known).absolute()  # a cluster's workers have other working folders

    def remember_data(self, data: Path) -> None:
        self._record["data"] = str(data.resolve())
        self._save()

    @property
    def outputs(self) -> dict[str, Inputs]:
        """Each recorded file's name, with its `inputs` and `sha256`."""
        return self._record["outputs"]

    def is_intact(self, name: str) -> bool:
        path = inside(self.path, name)
        return name in self.outputs and path.is_file() and checksum(path) == self.outputs[name]["sha256"]

    def is_current(self, name: str, inputs: Inputs) -> bool:
        """Whether the file is as it was written, from at least these inputs."""
        recorded = self.outputs.get(name, {}).get("inputs", {})
        return all(recorded.get(key) == value for key, value in inputs.items()) and self.is_intact(name)

    def write(self, name: str, content: bytes | str, inputs: Inputs) -> None:
        write(self.path / name, content)
        self.record(name, inputs, checksum(self.path / name))

    def record(self, name: str, inputs: Inputs, sha256: str) -> None:
        self.outputs[name] = {"inputs": inputs, "sha256": sha256}
        self._save()

    def discard(self, names: list[str]) -> None:
        """Delete recorded outputs."""
        for name in names:
            inside(self.path, name).unlink(missing_ok=True)
            del self.outputs[name]
        self._save()

    def made_from(self, *inputs: str) -> list[str]:
        return [name for name, entry in self.outputs.items() if entry["inputs"].keys() & set(inputs)]

    def discard_made_from(self, *inputs: str) -> None:
        """Delete what has gone stale, so that nobody opens it and takes it for current."""
        if stale := self.made_from(*inputs):
            self.discard(stale)

    def _save(self) -> None:
        write(self.path / RECORD, json.dumps(self._record, sort_keys=True) + "\n")


def _is_whole(record: dict[str, Any]) -> bool:
    outputs = record.get("outputs")
    return (
        isinstance(record.get("data", 0), str | None)
        and isinstance(outputs, dict)
        and all(
            isinstance(each, dict) and isinstance(each.get("inputs"), dict) and "sha256" in each
            for each in outputs.values()
        )
    )
