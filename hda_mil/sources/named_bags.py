"""One source of bags or several, each under a name of its own."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeGuard

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData
from hda_mil.sources.bag_files import load_bags

Source = str | os.PathLike[str] | pd.DataFrame | BagData
Sources = Source | Iterable[Source] | Mapping[str, Source]

UNNAMED = "bags"


def name_sources(given: Sources) -> dict[str, Source]:
    """A dict keeps its names, and files go by their stems. Any other source is `bags`, or `bags-2` in a list."""
    if isinstance(given, Mapping):
        if not all(isinstance(name, str) and name.strip() for name in given):
            raise InputError("The names of the data sets must be text, and not empty.")
        named = dict(given)
    elif isinstance(given, str | pd.DataFrame) or not isinstance(given, Iterable):
        named = {_file_names(given)[0] if is_path(given) else UNNAMED: given}
    else:
        named = _name_each(list(given))
    if not named:
        raise InputError("There are no bags to read. Give at least one file.")
    return named


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def read_source(source: Source, **choices: Any) -> BagData:
    """`choices` are those of `load_bags`, with None for one that was not made."""
    made = {name: value for name, value in choices.items() if value is not None}
    if not isinstance(source, BagData):
        return load_bags(source, **made)
    if made:
        raise InputError(f"These bags have been read already. Give {' and '.join(made)} to load_bags instead.")
    return source


def _name_each(sources: list[Source]) -> dict[str, Source]:
    """Sources that would share a name each take their next longer one, until all names differ."""
    choices = []
    for number, source in enumerate(sources, 1):
        names = _file_names(source) if is_path(source) else []
        choices.append([*names, f"{names[0] if names else UNNAMED}-{number}"])
    for position, names in enumerate(choices):
        if any(names[:-1] == earlier[:-1] for earlier in choices[:position]):
            choices[position] = names[-1:]  # the same path again, which no longer name would tell apart
    while True:
        counts = Counter(names[0] for names in choices)
        clashing = [names for names in choices if counts[names[0]] > 1 and len(names) > 1]
        if not clashing:
            return {names[0]: source for names, source in zip(choices, sources, strict=True)}
        for names in clashing:
            del names[0]


def _file_names(source: Any) -> list[str]:
    """From short to long, such as `fox`, `fox.mat` and `corel/fox.mat`."""
    path = Path(os.path.normpath(Path(source).absolute()))  # a link keeps its own name
    tails = [Path(*path.parts[-length:]).as_posix() for length in range(1, len(path.parts) + 1)]
    names = tails if path.is_dir() else [path.stem, *tails]
    return [name.encode(errors="backslashreplace").decode() for name in names]  # a name may hold bytes that are no text
