"""The runs of a comparison, and the settings in which they differ."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from hda_mil.evaluation.stored import StoredStudy


class Run(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    """By keys such as "bags.size". The key "data" names the data."""
    study: StoredStudy


def differing_keys(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    first, *others = settings
    return [key for key, value in first.items() if any(other[key] != value for other in others)]


def value_text(value: Any) -> str:
    """A setting as `--set` takes it, or "default" for one that is left to the program."""
    if value is None:
        return "default"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def joined_results(runs: Sequence[Run]) -> pd.DataFrame:
    """The rows of each run's `results.csv`, after its name and a column for each setting that differs."""
    keys = differing_keys([run.settings for run in runs])
    about_runs = pd.DataFrame({"run": [run.name for run in runs]})
    for key in keys:
        values = [run.settings[key] for run in runs]
        are_numbers = all(type(value) in (int, float) for value in values)
        about_runs[key] = values if are_numbers else [value_text(value) for value in values]
    results = pd.concat([run.study.tables["results"].assign(run=run.name) for run in runs])
    return about_runs.merge(results, on="run")
