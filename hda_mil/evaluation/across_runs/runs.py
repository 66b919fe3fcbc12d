"""The runs of a comparison, and the settings in which they differ."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from hda_mil.evaluation.stored import StoredStudy

DATA = "data"
RUN = "run"


class Run(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    """By keys such as "bags.size". The key `DATA` names the data."""
    study: StoredStudy


def differing_keys(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    first, *others = settings
    return [key for key, value in first.items() if any(other[key] != value for other in others)]


def value_text(value: Any) -> str:
    """A setting as `--set` takes it, or "default" for one that is left to the program."""
    if value is None:
        return "default"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def differing_settings(runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each run: its name, and a column of numbers or of text for each setting that differs."""
    table = pd.DataFrame({RUN: [run.name for run in runs]})
    for key in differing_keys([run.settings for run in runs]):
        values = [run.settings[key] for run in runs]
        table[key] = values if are_numbers(values) else [value_text(value) for value in values]
    return table


def joined_results(runs: Sequence[Run]) -> pd.DataFrame:
    """The rows of each run's `results.csv`, after the columns of `differing_settings`."""
    results = pd.concat([run.study.tables["results"].assign(**{RUN: run.name}) for run in runs])
    return differing_settings(runs).merge(results, on=RUN)
