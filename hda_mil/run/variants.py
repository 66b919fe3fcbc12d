"""The runs of a sweep: from `--vary KEY=A,B,C` to a recipe and a folder name for each combination of values."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from os import PathLike
from typing import Any, NamedTuple

from hda_mil.errors import InputError
from hda_mil.recipe import Recipe, parse_change
from hda_mil.system.files import checksum

MAX_RUNS = 200
_LONGEST_VALUE = 40  # characters in a folder's name
_LONGEST_NAME = 120
_EXAMPLE = "for example bags.size=10,20 or bags.train=[20,20],[75,75]"

Vary = Mapping[str, Iterable[Any]] | Iterable[str] | str
"""The values of each key, or text as `--vary` takes it."""


class Variant(NamedTuple):
    name: str
    """Of its folder."""
    values: dict[str, Any]
    """Of the varied keys."""
    recipe: Recipe


def variants(recipe: Recipe, vary: Vary) -> list[Variant]:
    """One for each combination of values. The last key changes fastest."""
    by_name: dict[str, Variant] = {}
    for values in _combinations(vary):
        with blamed_on_values(values):
            changed = recipe.with_values(values, option="--vary")
        settings = changed.by_key()
        name = _folder_name({key: settings[key] for key in values})
        if name in by_name:
            raise InputError(
                f"--vary: {_as_text(values)} is the same as {_as_text(by_name[name].values)}. Give it once."
            )
        by_name[name] = Variant(name, values, changed)
    return list(by_name.values())


def load_base(path: str | PathLike[str] | None, changes: Iterable[str], vary: Vary) -> Recipe:
    """`Recipe.load`, with the first values of the sweep, since the other settings may be valid only beside those."""
    first = _combinations(vary)[0]
    with blamed_on_values(first):
        return Recipe.load(path, changes, varied=first)


@contextmanager
def blamed_on_values(values: Mapping[str, Any]) -> Iterator[None]:
    """Say which run an error is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"With {_as_text(values)}: {error}") from error


def _combinations(vary: Vary) -> list[dict[str, Any]]:
    if isinstance(vary, str):
        vary = [vary]
    pairs = vary.items() if isinstance(vary, Mapping) else map(_parse, vary)
    by_key: dict[str, list[Any]] = {}
    for key, values in pairs:
        if key in by_key:
            raise InputError(f"--vary {key}: is given twice. List all its values in one place.")
        if key in Recipe.model_fields and key not in Recipe().by_key():
            raise InputError(f"--vary {key}: is a table. Name one of its keys, {_EXAMPLE}.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"--vary {key}: needs a list of values, not {values!r}.")
        # NumPy's numbers and arrays become plain ones.
        by_key[key] = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    count = math.prod(map(len, by_key.values()))
    if count < 2:
        raise InputError(f"--vary: a sweep needs two values or more, {_EXAMPLE}. For one, use `hda-mil run`.")
    if count > MAX_RUNS:
        raise InputError(f"--vary: these values make {count:,} runs, and the limit is {MAX_RUNS}. Give fewer.")
    return [dict(zip(by_key, values, strict=True)) for values in product(*by_key.values())]


def _parse(text: str) -> tuple[str, list[Any]]:
    key, equals, listed = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--vary {text}: write it as table.key=A,B, {_EXAMPLE}.")
    values = _split(listed)
    if values is None or not all(map(str.strip, values)):
        raise InputError(f"--vary {text}: has an empty value, or a bracket or quote without its pair; {_EXAMPLE}.")
    return key, [parse_change(f"{key}={value}")[1] for value in values]


def _split(text: str) -> list[str] | None:
    """At the commas outside brackets and quotes. None if one of those is left open."""
    values, depth = [""], 0
    for token in re.findall(r""""(?:\\.|[^"\\])*"|'[^']*'|.""", text, re.DOTALL):
        depth += (token == "[") - (token == "]")
        if depth < 0 or token == '"':
            return None
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return None if depth else values


def _as_text(values: Mapping[str, Any]) -> str:
    return " and ".join(f"{key} = {value!r}" for key, value in values.items())


def _folder_name(values: Mapping[str, Any]) -> str:
    """Such as "bags.size=20,seed=1". It does not depend on the order of the keys, or on the sweep's other values."""
    name = ",".join(f"{key}={_word(values[key])}" for key in sorted(values))
    return name if len(name) <= _LONGEST_NAME else _marked(name[:_LONGEST_NAME], values)


def _word(value: Any) -> str:
    """A value in characters that any file system takes, even one that ignores letter case."""
    items = value if isinstance(value, list) else [value]
    texts = [item if isinstance(item, str) else json.dumps(item) for item in items]
    word = "+".join(texts) or "none"
    if len(word) <= _LONGEST_VALUE and all(re.fullmatch(r"[a-z0-9._-]*[a-z0-9]", text) for text in texts):
        return word
    return _marked(re.sub(r"[^a-z0-9]+", "-", word.lower())[-_LONGEST_VALUE:].strip("-"), value)


def _marked(shortened: str, whole: object) -> str:
    """A checksum tells apart what was shortened to the same text."""
    return f"{shortened}~{checksum(json.dumps(whole, sort_keys=True).encode())[:8]}"
