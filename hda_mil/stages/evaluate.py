"""`evaluate`: features to results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.grid.overview import compute_overview
from hda_mil.evaluation.methods import Method, gather_methods
from hda_mil.evaluation.rates.paper import paper_numbers
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.evaluation.stored import has_rates
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.data_frames import joined_frames, read_frame, render_frame
from hda_mil.recipe import Recipe
from hda_mil.report.grid.tables import scores_table, sets_table
from hda_mil.report.rates.paper_tables import table_1, table_2, table_3
from hda_mil.report.tables import TitledTable
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.own_results import own_results, protocol_inputs
from hda_mil.run.recipe_file import forget_given, store_recipe
from hda_mil.run.record import Entry
from hda_mil.run.staleness import RESULT_TABLES, algorithm_inputs, current_features, remove_report, results_inputs
from hda_mil.run.versions import FIT_LIBRARIES, installed_versions, merged_versions
from hda_mil.sampling.sets import Role, SetId


def evaluate(
    run: StrPath, *changes: str, estimators: Mapping[str, Any] | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """Choose each method's settings, train it on every set, and score it on the test set.

    Parameters
    ----------
    run : path
        A run folder that has its features.
    *changes : str
        Changes to the recipe's `[evaluate]` table, such as "methods=gamma-rule". They are kept in `recipe.toml`.
    estimators : dict, optional
        Your own learners by name. Each is an estimator, or a pair of an estimator and a grid of settings to tune.
        Their results stay through later evaluations, until an estimator of the same name replaces them.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.

    Returns
    -------
    DataFrame
        What `results.csv` holds: a row for each metric of each model.

    Examples
    --------
    >>> results = evaluate("runs/mine", "methods=mi-SVM,MI-SVM", "kernels=rbf")  # doctest: +SKIP
    """
    with RunFolder.open(run) as folder:
        recipe = folder.recipe.changed(*map(_own_table, changes))
        features = current_features(folder)
        inputs = results_inputs(recipe.evaluate, features) | algorithm_inputs(recipe.evaluate)
        if "results.csv" in folder.outputs:
            inputs["estimators"] = folder.outputs["results.csv"].inputs.get("estimators")
        if estimators or not all(folder.is_current(f"{table}.csv", inputs) for table in RESULT_TABLES):
            _write_results(folder, recipe.evaluate, features, estimators or {}, jobs)
        forget_given(folder, folder.recipe, recipe)
        store_recipe(folder, recipe, tables=("evaluate",))
        folder.save()
        return read_frame(folder.path / "results.csv")


def paper_tables(run: StrPath) -> list[TitledTable]:
    """The paper's Tables 1, 2 and 3 for a run. Grid bags have no rates, and get two: the sets and the scores.

    Parameters
    ----------
    run : path
        A run folder that has been evaluated.

    Returns
    -------
    list
        Each table prints as text, and has its `title`, and its `cells` as a DataFrame.

    Examples
    --------
    >>> print(*paper_tables("runs/mine"), sep="\\n\\n")  # doctest: +SKIP
    """
    results = read_frame(Path(run) / "results.csv")
    sets = read_frame(Path(run) / "sets.csv")
    if results.train_rate.isna().all():
        overview = compute_overview(sets, results)
        return [sets_table(overview), scores_table(overview)]
    numbers = paper_numbers(sets, results)
    return [table_1(numbers), table_2(numbers), table_3(numbers)]


def _own_table(change: str) -> str:
    table, dot, _ = change.partition("=")[0].strip().partition(".")
    if table in Recipe.model_fields and table != "evaluate":
        raise InputError(f"--set {change}: `evaluate` can change only its own table. Use `hda-mil run` for {table}.")
    return change if dot else f"evaluate.{change}"


def _write_results(
    folder: RunFolder,
    settings: EvaluationSettings,
    features: dict[SetId, str],
    estimators: Mapping[str, Any],
    jobs: int | None,
) -> None:
    methods = _trainable(gather_methods(settings.methods, estimators), folder)
    for table in RESULT_TABLES:
        folder.check_free(f"{table}.csv")
    folder.check_outside_data(folder.path / "cache")
    earlier = own_results(folder, settings, features, given_again=estimators)
    tables = _study(folder, settings, features, methods, jobs)
    for name, rows in earlier.rows.items():
        tables[name] = joined_frames(tables[name], rows)

    has_own = bool(estimators or earlier.rows)
    inputs = results_inputs(settings, features) | protocol_inputs(settings, features)
    inputs |= algorithm_inputs(settings) | {"estimators": uuid4().hex if has_own else None}
    libraries = (*FIT_LIBRARIES, *(library for method in methods for library in method.libraries))
    versions = merged_versions([installed_versions(*libraries), earlier.versions])
    with folder.changing() as change:
        for name in RESULT_TABLES:
            change.write(f"{name}.csv", render_frame(tables[name]), Entry("evaluate", inputs, has_own, versions))
        if earlier.complete:
            change.carried_over.update(change.written)
        remove_report(folder, change)


def _trainable(methods: list[Method], folder: RunFolder) -> list[Method]:
    """Without the methods that need instance labels, if the run has none."""
    first_set = next(folder.index.sets())
    if "instance_label" in read_arrays(folder.path / features_file(first_set), skip="X"):
        return methods
    trainable = [method for method in methods if not method.needs_instance_labels]
    if not trainable:
        raise InputError(
            f"{folder.path}: {methods[0].name} needs a label for each window, and these pictures have only a label "
            "each. Choose another method in evaluate.methods, such as MI-SVM, or build from boxes or masks."
        )
    return trainable


def _study(
    folder: RunFolder, settings: EvaluationSettings, features: dict[SetId, str], methods: list[Method], jobs: int | None
) -> dict[str, pd.DataFrame]:
    """The tables of results, by name."""
    from hda_mil.evaluation import results  # scikit-learn is slow to import
    from hda_mil.evaluation.cache import Cache
    from hda_mil.evaluation.study import FeatureFile, Study
    from hda_mil.sources.bag_files import load_bags

    files = {which: FeatureFile(folder.path.absolute() / features_file(which), sha) for which, sha in features.items()}
    study = Study(files, settings, Cache(folder.path / "cache", installed_versions(*FIT_LIBRARIES)), jobs)
    selections = study.select(methods)
    winners = list(study.winners(selections))
    every_fit = study.fit(winners + list(study.at_every_cost(selections)))
    fits, sweep = every_fit[: len(winners)], every_fit[len(winners) :]
    testing = {which.replicate: load_bags(file.path) for which, file in files.items() if which.role is Role.TESTING}
    with_hits = not has_rates(files)
    return {
        "sets": results.sets_table({which: file.path for which, file in files.items()}, with_hits=with_hits),
        "selection": results.selection_table(selections),
        "models": results.models_table(fits),
        "bag_scores": results.scores_table(fits, testing, "bag"),
        "window_scores": results.scores_table(fits, testing, "instance"),
        "sweep_scores": results.scores_table(sweep, testing, "bag"),
        "results": results.results_table(fits, testing, with_hits=with_hits),
    }
