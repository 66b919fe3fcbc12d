"""`evaluate`: features to results."""

from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from hda_mil import __version__
from hda_mil.errors import InputError
from hda_mil.evaluation.methods import Method, gather_methods
from hda_mil.evaluation.tables import Table, table_1, table_2, table_3
from hda_mil.files import fingerprint
from hda_mil.formats.data_frames import read_frame, render_frame
from hda_mil.recipe import Recipe
from hda_mil.run_folder import REPORT, STUDY, Inputs, RunFolder, StrPath
from hda_mil.sampling.index import SetId
from hda_mil.sampling.settings import TESTING
from hda_mil.stages.features import current_features, features_file

FILES = ("sets", "selection", "models", "bag_scores", "window_scores", "sweep_scores", "results")
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy", "simplejpeg")


def evaluate(
    run: StrPath, *changes: str, estimators: Mapping[str, Any] | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """Select, train and score every method, and return what `results.csv` holds.

    `changes` such as "methods=gamma-rule" alter the recipe's `[evaluate]` table, and are kept in it.
    `estimators` join the study under their names. Each is an estimator, or (estimator, grid of settings to tune).
    """
    with RunFolder.open(run) as folder:
        recipe = folder.recipe.changed(*map(_own_table, changes))
        features = current_features(folder)
        methods = gather_methods(recipe.evaluate.methods, estimators)
        inputs = _inputs(recipe, features) | {"release": __version__, "estimators": uuid4().hex if estimators else None}
        if not all(folder.is_current(f"{name}.csv", inputs) for name in FILES):
            versions = {"hda-mil": __version__} | {name: metadata.version(name) for name in _LIBRARIES}
            for name, table in zip(FILES, _study(folder, recipe, features, methods, jobs), strict=True):
                folder.discard_made_from(REPORT)  # only now, so that a study that fails leaves the old report
                folder.write(f"{name}.csv", render_frame(table), inputs | {"versions": versions})
        folder.save_recipe(recipe)
        return read_frame(folder.path / "results.csv")


def current_results(folder: RunFolder) -> list[str]:
    """The checksums of the results, which must be up to date and all from one evaluation."""
    inputs = _inputs(folder.recipe, current_features(folder))
    inputs["estimators"] = folder.outputs.get("results.csv", {}).get("inputs", {}).get("estimators")
    for name in (f"{name}.csv" for name in reversed(FILES)):
        if not folder.is_current(name, inputs):
            raise InputError(
                f"{folder.path / name}: is missing, or it or what it was made from has changed. "
                f"Run `hda-mil evaluate {folder.path}` first."
            )
    return [folder.outputs[f"{name}.csv"]["sha256"] for name in FILES]


def paper_tables(run: StrPath) -> list[Table]:
    """Tables 1, 2 and 3 of an evaluated run. Each prints as text, and has its `cells` as a DataFrame."""
    results = read_frame(Path(run) / "results.csv")
    return [table_1(read_frame(Path(run) / "sets.csv")), table_2(results), table_3(results)]


def _inputs(recipe: Recipe, features: dict[SetId, str]) -> Inputs:
    settings = recipe.evaluate.model_dump(mode="json")
    return {STUDY: fingerprint(settings, [(*which, sha) for which, sha in features.items()])}


def _own_table(change: str) -> str:
    table, dot, _ = change.partition("=")[0].strip().partition(".")
    if table in Recipe.model_fields and table != "evaluate":
        raise InputError(f"--set {change}: `evaluate` can change only its own table. Use `hda-mil run` for {table}.")
    return change if dot else f"evaluate.{change}"


def _study(
    folder: RunFolder, recipe: Recipe, features: dict[SetId, str], methods: list[Method], jobs: int | None
) -> Iterator[pd.DataFrame]:
    """The tables that `FILES` names."""
    from hda_mil.evaluation import results  # scikit-learn is slow to import
    from hda_mil.evaluation.cache import Cache
    from hda_mil.evaluation.study import FeatureFile, Study
    from hda_mil.sources.bag_files import load_bags

    files = {which: FeatureFile(folder.path.absolute() / features_file(which), sha) for which, sha in features.items()}
    study = Study(files, recipe.evaluate, Cache(folder.path / "cache"), jobs)
    selections = study.select(methods)
    winners = list(study.winners(selections))
    every_fit = study.fit(winners + list(study.sweep(selections)))
    fits, sweep = every_fit[: len(winners)], every_fit[len(winners) :]
    testing = {which.replicate: load_bags(file.path) for which, file in files.items() if which.name == TESTING}
    yield results.sets_table({which: file.path for which, file in files.items()})
    yield results.selection_table(selections)
    yield results.models_table(fits)
    yield results.scores_table(fits, testing, "bag")
    yield results.scores_table(fits, testing, "instance")
    yield results.scores_table(sweep, testing, "bag")
    yield results.results_table(fits, testing)
