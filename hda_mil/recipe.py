"""A recipe: the settings of all stages, from TOML and from `table.key=value`."""

import re
import tomllib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import Field, ValidationError

from hda_mil.errors import InputError
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.features.settings import FeatureSettings
from hda_mil.files import read_text
from hda_mil.sampling.index import Index
from hda_mil.sampling.settings import MAX_REPLICATES, BagSettings
from hda_mil.settings import Settings
from hda_mil.sources.settings import SourceSettings

_SAMPLING_KEYS = ("seed", "replicates", "source", "bags")


class Recipe(Settings):
    seed: int = 0
    replicates: int = Field(default=5, ge=1, le=MAX_REPLICATES)
    source: SourceSettings = SourceSettings()
    bags: BagSettings = BagSettings()
    features: FeatureSettings = FeatureSettings()
    evaluate: EvaluationSettings = EvaluationSettings()

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, changes: Iterable[str] = ()) -> Self:
        """The defaults, then the file, then each change, which is written as for `--set`."""
        try:
            content = tomllib.loads(read_text(Path(path))) if path else {}
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path}: is not valid TOML: {error}. Text needs quotes, a decimal a point, and a comment a #."
            ) from error
        return cls._checked(content, list(changes), str(path or ""))

    def changed(self, *changes: str) -> Self:
        """A copy with changes such as "bags.size=20"."""
        return self._checked(self.model_dump(exclude_unset=True), list(changes), "")

    def sampled_as(self, index: Index, place: object, cure: str) -> Self:
        """With the sampling settings of existing manifests, which no key that was given may contradict."""
        theirs = index.model_dump()
        for table, given in self.model_dump(include=set(_SAMPLING_KEYS), exclude_unset=True).items():
            for key, value in given.items() if isinstance(given, dict) else [("", given)]:
                if value not in ("auto", None, used := theirs[table][key] if key else theirs[table]):
                    name = f"{table}.{key}" if key else table
                    raise InputError(f"{place}: the manifests were sampled with {name} = {used}, not {value}. {cure}")
        return self.model_copy(update={key: getattr(index, key) for key in _SAMPLING_KEYS})

    def render(self, *, brief: bool = False) -> str:
        """TOML with every setting or, if `brief`, with those that differ from the defaults."""
        content = self.model_dump(mode="json", exclude_none=True, exclude_defaults=brief)
        text = tomli_w.dumps({key: value for key, value in content.items() if value != {}})
        return re.sub(
            r",?\n *(?=\])|(?<=\[)\n +|(?<=,)(\n) +", lambda match: " " if match[1] else "", text
        )  # a list to a line

    @classmethod
    def _checked(cls, content: dict[str, Any], changes: list[str], origin: str) -> Self:
        changed_keys = {_apply(change, content) for change in changes}
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"][:2])
            by_set = any(changed.startswith(key) for changed in changed_keys)
            place = " or ".join(filter(None, ["" if key in changed_keys else origin, "--set" if by_set else ""]))
            if first["type"] == "value_error":
                cause = str(first["ctx"]["error"])
            elif first["type"] in ("tuple_type", "missing", "too_long"):
                cause = f"needs a list of the right length, as in docs/recipe.md, not {first['input']!r}."
            else:
                cause = f"{first['msg']}, not {first['input']!r}."
            raise InputError(": ".join(filter(None, [place, key, cause]))) from error


def _apply(change: str, content: dict[str, Any]) -> str:
    """Make one change in place, and return its key."""
    key, equals, text = (part.strip() for part in change.partition("="))
    if not equals or not key:
        raise InputError(f"--set {change}: write it as table.key=value, for example bags.size=20.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        value = text
    *tables, name = key.split(".")
    for table in tables:
        content = content.setdefault(table, {})
        if not isinstance(content, dict):
            raise InputError(f"--set {change}: {table} is a value, not a table.")
    content[name] = value
    return key
