"""The results of a user's own estimators, which a later evaluation cannot compute and so carries over."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.formats.data_frames import read_frame
from hda_mil.run.folder import RunFolder
from hda_mil.run.record import Inputs
from hda_mil.run.staleness import RESULT_TABLES, results_inputs
from hda_mil.run.versions import Versions
from hda_mil.sampling.sets import SetId
from hda_mil.system.files import fingerprint


class OwnResults(NamedTuple):
    rows: dict[str, pd.DataFrame]
    """By table: the rows that still hold. It is empty if there are none."""
    versions: Versions
    complete: bool
    """Whether these are all the rows that would otherwise be lost."""


def protocol_inputs(settings: EvaluationSettings, features: Mapping[SetId, str]) -> Inputs:
    """All that a user's estimator depends on: the features and, if it has a grid, how its settings are chosen."""
    return {"features": fingerprint(list(features.values())), "selection": [settings.folds, settings.select]}


def own_results(
    run: RunFolder, settings: EvaluationSettings, features: Mapping[SetId, str], given_again: Collection[str]
) -> OwnResults:
    """The stored results of the user's estimators, other than those that are `given_again`."""
    entry = run.outputs.get("results.csv")
    if entry is None or not entry.irreplaceable:
        return OwnResults({}, {}, complete=False)

    before = entry.inputs
    if results_inputs(run.recipe.evaluate, features).items() <= before.items():
        before = protocol_inputs(run.recipe.evaluate, features) | before  # which version 1 did not record
    now = protocol_inputs(settings, features)
    intact = all(run.is_current(f"{table}.csv", entry.inputs) for table in RESULT_TABLES)
    if not intact or before.get("features") != now["features"]:
        return OwnResults({}, {}, complete=False)

    tables = {table: read_frame(run.path / f"{table}.csv") for table in RESULT_TABLES if table != "sets"}
    own = set(tables["results"].method) - METHODS.keys() - set(given_again)
    outdated = set()
    if before.get("selection") != now["selection"]:
        selection = tables["selection"]
        outdated = own & set(selection.method[selection.balanced_accuracy.notna()])
    valid = own - outdated
    if not valid:
        return OwnResults({}, {}, complete=not outdated)
    rows = {name: table[table.method.isin(valid)] for name, table in tables.items()}
    return OwnResults(rows, entry.versions, complete=not outdated)
