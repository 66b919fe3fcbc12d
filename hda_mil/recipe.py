"""A recipe: the settings of all stages, from TOML and from `table.key=value`."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Self

import tomlkit
from pydantic import Field, ValidationError

from hda_mil.core.settings import Settings
from hda_mil.errors import InputError
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.features.settings import FeatureSettings
from hda_mil.manifests.index import Index
from hda_mil.sampling.settings import MAX_REPLICATES, BagSettings
from hda_mil.sources.settings import SourceSettings
from hda_mil.system.files import read_text

SAMPLING_TABLES = ("seed", "replicates", "source", "bags")
"""The parts of a recipe that decide the manifests."""


class Recipe(Settings):
    """The settings of a study. docs/recipe.md lists them, with their defaults.

    Examples
    --------
    >>> recipe = Recipe().changed("replicates=2", "bags.train=20,20")
    >>> recipe.bags.train
    (20, 20)
    """

    seed: int = 0
    replicates: int = Field(default=5, ge=1, le=MAX_REPLICATES)
    source: SourceSettings = SourceSettings()
    bags: BagSettings = BagSettings()
    features: FeatureSettings = FeatureSettings()
    evaluate: EvaluationSettings = EvaluationSettings()

    @classmethod
    def load(
        cls, path: str | PathLike[str] | None = None, changes: Iterable[str] = (), *, varied: Mapping[str, Any] = {}
    ) -> Self:
        """The defaults, then the file, then each change, which is written as for `--set`, then a sweep's values."""
        try:
            content = tomllib.loads(read_text(Path(path))) if path else {}
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path}: is not valid TOML: {error}. Text needs quotes, a decimal a point, and a comment a #."
            ) from error
        return cls._checked(content, {"--set": dict(map(parse_change, changes)), "--vary": varied}, str(path or ""))

    @classmethod
    def of(cls, index: Index) -> Self:
        """The recipe with which some manifests were sampled."""
        return cls(**{table: getattr(index, table) for table in SAMPLING_TABLES})

    def changed(self, *changes: str) -> Self:
        """A copy with changes such as "bags.size=20"."""
        return self.with_values(dict(map(parse_change, changes)))

    def with_values(self, values: Mapping[str, Any], *, option: str = "--set") -> Self:
        """A copy with other values for keys such as "bags.size". An error says that they came from `option`."""
        return self._checked(self.model_dump(exclude_unset=True), {option: values}, "")

    def by_key(self, *, only_given: bool = False) -> dict[str, Any]:
        """The settings under keys such as "bags.size": all of them, or only those that were not left to default."""
        values: dict[str, Any] = {}
        for name, content in self.model_dump(mode="json", exclude_unset=only_given).items():
            if isinstance(content, dict):
                values |= {f"{name}.{key}": value for key, value in content.items()}
            else:
                values[name] = content
        return values

    def sampled_as(self, index: Index, place: object, cure: str) -> Self:
        """A copy with the sampling settings of existing manifests. No key that was given may contradict them."""
        used = self.of(index).by_key()
        for key, value in self.by_key(only_given=True).items():
            if key.partition(".")[0] in SAMPLING_TABLES and value not in ("auto", None, used[key]):
                raise InputError(f"{place}: the manifests were sampled with {key} = {used[key]}, not {value}. {cure}")
        return self.model_copy(update={table: getattr(index, table) for table in SAMPLING_TABLES})

    def render(self, *, brief: bool = False, without: Iterable[str] = ()) -> str:
        """TOML with every setting or, if `brief`, with those that differ from the defaults.

        `without` are keys such as "features.layout" to leave out.
        """
        content = self.model_dump(mode="json", exclude_none=True, exclude_defaults=brief)
        for key in without:
            table, _, name = key.partition(".")
            content.get(table, {}).pop(name, None)
        return tomlkit.dumps({key: value for key, value in content.items() if value != {}})

    @classmethod
    def _checked(cls, content: dict[str, Any], changes: Mapping[str, Mapping[str, Any]], file: str) -> Self:
        """`changes` are by the option that gave them."""
        for option, values in changes.items():
            for key, value in values.items():
                _set(content, key, value, option)
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(_explain(error, changes, file)) from error


def parse_change(change: str) -> tuple[str, Any]:
    """The key and the value of `table.key=value`. The value is TOML, a list without its brackets, or bare words."""
    key, equals, text = (part.strip() for part in change.partition("="))
    if not equals or not key:
        raise InputError(f"--set {change}: write it as table.key=value, for example bags.size=20.")
    if re.fullmatch(r"[1-9]\d*(\s*,\s*[1-9]\d*)+", text):  # other bare lists are split as text, so 02 stays 02
        text = f"[{text}]"
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key, text
    return key, text if isinstance(value, date) else value  # a folder may be called 2024-05-01


def _set(content: dict[str, Any], key: str, value: Any, option: str) -> None:
    *tables, name = key.split(".")
    for table in tables:
        content = content.setdefault(table, {})
        if not isinstance(content, dict):
            raise InputError(f"{option} {key}: {table} is a value, not a table.")
    content[name] = value


def _explain(error: ValidationError, changes: Mapping[str, Iterable[str]], file: str) -> str:
    """The first mistake, with where it was made: in the file, with an option, or in either."""
    mistake = error.errors()[0]
    key = ".".join(str(part) for part in mistake["loc"][:2])
    places = []
    if file and not any(key in keys for keys in changes.values()):
        places.append(file)
    places += [option for option, keys in changes.items() if any(changed.startswith(key) for changed in keys)]

    if mistake["type"] == "value_error":
        cause = str(mistake["ctx"]["error"])
    elif mistake["type"] in ("tuple_type", "missing", "too_long"):
        cause = f"needs a list of the right length, as in docs/recipe.md, not {mistake['input']!r}."
    else:
        cause = f"{mistake['msg']}, not {mistake['input']!r}."
    return ": ".join(part for part in (" or ".join(places), key, cause) if part)
