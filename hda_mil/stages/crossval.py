"""`crossval`: any bag file to cross-validated scores."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.crossval import cross_validate
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import gather_methods
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.data_frames import read_frame, render_frame
from hda_mil.recipe import Recipe
from hda_mil.run.folder import StrPath
from hda_mil.run.ledger import Ledger, claimed_for
from hda_mil.run.record import Entry
from hda_mil.run.versions import FIT_LIBRARIES, installed_versions
from hda_mil.sources.bag_files import Column, load_bags

PAPER_METHODS = ("instance-margin", "bag-margin", "gamma-rule")
_RESULTS = "results.csv"


def crossval(
    bags: StrPath | pd.DataFrame | BagData,
    methods: str | Iterable[str] = PAPER_METHODS,
    *,
    positive: str | None = None,
    group: Column | None = None,
    ignore: Column | Iterable[Column] | None = None,
    keep: Column | Iterable[Column] | None = None,
    estimators: Mapping[str, Any] | None = None,
    kernels: str | Iterable[str] = ("linear", "poly", "rbf"),
    scale: bool | Literal["auto"] = "auto",
    folds: int = 10,
    repeats: int = 10,
    seed: int = 0,
    out: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate learners on any bags. Kernel, C and width are chosen inside each training fold.

    Parameters
    ----------
    bags : path, DataFrame or BagData
        What `load_bags` takes, or what it gives. Groups are kept together, and the classes in proportion.
    methods : str or list of str, default the papers' three
        Ids or printed names, as a list or as "a,b".
    positive, group, ignore, keep : optional
        How to read a file or a DataFrame, as for `load_bags`.
    estimators : dict, optional
        Your own learners by name, as for `evaluate`.
    kernels : str or list of str, default all three
        Those of "linear", "poly" and "rbf" to choose among.
    scale : bool or "auto", default "auto"
        Whether to standardise the features. "auto" does, except for sparse ones.
    folds, repeats : int, default 10
        Each repeat draws its folds anew.
    seed : int, default 0
    out : path, optional
        A folder for `results.csv`. With it, a stopped run goes on where it stopped.
    overwrite : bool, default False
        Allow other results in `out` to be replaced.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.

    Returns
    -------
    DataFrame
        With the columns `repeat`, `method`, `level`, `metric` and `value`.

    Examples
    --------
    >>> results = crossval("musk1.csv", "MI-SVM,auto", repeats=2)  # doctest: +SKIP
    """
    if folds < 2 or not 1 <= repeats <= 1000 or not 0 <= seed <= 10**6:
        raise InputError("crossval needs 2 or more folds, 1 to 1,000 repeats, and a seed from 0 to a million.")
    names = methods if isinstance(methods, str) else list(methods)
    asked = {"evaluate.methods": names, "evaluate.kernels": kernels if isinstance(kernels, str) else list(kernels)}
    settings = Recipe().with_values({key: value for key, value in asked.items() if value}).evaluate
    chosen = gather_methods(settings.methods if names else (), estimators)
    data = Training.of(_loaded(bags, positive=positive, group=group, ignore=ignore, keep=keep))
    purpose = {"bags": data.checksum(), "folds": folds, "seed": seed, "kernels": list(settings.kernels), "scale": scale}
    grids = [method.candidates(settings.kernels, scale) for method in chosen]
    seeds = range(1000 * seed, 1000 * seed + repeats)
    versions = installed_versions(*FIT_LIBRARIES)
    if out is None:
        return cross_validate(data, grids, folds, seeds, Cache(None, None), jobs)

    source = [] if isinstance(bags, BagData | pd.DataFrame) else [Path(bags)]  # which may be a folder
    with claimed_for(Path(out), "crossval.json", purpose, overwrite=overwrite, data_folders=source) as (folder, change):
        folder.check_free(_RESULTS)
        if not _would_drop_results(folder, {method.id for method in chosen}, repeats):
            if folder.record.purpose == purpose:
                change.carried_over.add(_RESULTS)
        elif not overwrite:
            raise InputError(
                f"{folder.path / _RESULTS}: has methods or repeats that this run would drop. Ask for them as well, "
                "which costs nothing, choose a new folder, or pass --overwrite."
            )
        results = cross_validate(data, grids, folds, seeds, Cache(folder.path / "cache", [purpose, versions]), jobs)
        change.write(_RESULTS, render_frame(results), Entry(irreplaceable=bool(estimators), versions=versions))
    return results


def _loaded(bags: StrPath | pd.DataFrame | BagData, **choices: Any) -> BagData:
    given = {name: value for name, value in choices.items() if value is not None}
    if not isinstance(bags, BagData):
        return load_bags(bags, **given)
    if given:
        raise InputError(f"These bags have been read already. Give {' and '.join(given)} to load_bags instead.")
    return bags


def _would_drop_results(folder: Ledger, methods: set[str], repeats: int) -> bool:
    if not folder.is_intact(_RESULTS):
        return False  # it is absent, or was edited and so will be kept
    earlier = read_frame(folder.path / _RESULTS)
    return not (earlier.method.isin(methods) & (earlier["repeat"] < repeats)).all()
