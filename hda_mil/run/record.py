"""The JSON file in which an output folder lists the files that hda-mil wrote there."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from hda_mil.errors import InputError
from hda_mil.run.upgrades import upgrade_version_1
from hda_mil.system.files import check_version, read_json

VERSION = 2
Inputs = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """How one file was made."""

    stage: str = ""
    inputs: Inputs = field(default_factory=dict)
    """All that the file depends on. It is out of date once one of these differs."""
    irreplaceable: bool = False
    """Whether it came from the user's own code, so that hda-mil cannot make it again."""
    versions: dict[str, list[str]] = field(default_factory=dict)
    """Of the libraries that made it."""
    sha256: str | None = None


class _InputsReadBack(BaseModel):
    """Most inputs are only compared, so any value will do. These are read again, and must be of their type."""

    model_config = ConfigDict(defer_build=True)

    runs: list[str] = []
    bags: dict[str, str] = {}


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)

    outputs: dict[str, Entry]
    """By path within the folder."""
    pending: dict[str, Entry] = {}
    """Files that are about to take their names. They are listed first, so that a crash leaves none unlisted."""
    data: str | None = None
    """For a run, where DATA was last found."""
    checked_pixels: dict[str, str] = {}
    """For a run, by sequence: the stamp of the files that are known to match the manifests' signatures."""
    given: dict[str, Any] | None = None
    """For a run whose recipe.toml hda-mil wrote, the settings that the last `build` was given by name."""
    has_older_edits: bool = False
    """Whether recipe.toml was edited under version 1, which did not record what `build` was given."""
    purpose: dict[str, Any] = {}
    """For an export or a cross-validation, what it is of."""

    def render(self) -> str:
        content = self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps({"format_version": VERSION, **content}, sort_keys=True) + "\n"


def read_record(path: Path) -> Record:
    """The record at `path`, in today's format whatever its version, or an empty one if there is none."""
    if not path.is_file():
        return Record(outputs={})
    content = read_json(path)
    version = content.pop("format_version", None)
    check_version(path, version, VERSION)
    damaged = InputError(f"{path}: is damaged. Restore it, or choose a new folder.")
    try:
        record = Record.model_validate(upgrade_version_1(path, content) if version == 1 else content)
        for entry in [*record.outputs.values(), *record.pending.values()]:
            _InputsReadBack.model_validate(entry.inputs)
    except (ValidationError, KeyError, TypeError, AttributeError) as error:
        raise damaged from error
    return record
