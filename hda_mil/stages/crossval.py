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
from hda_mil.sources.bag_files import load_bags

PAPER_METHODS = ("instance-margin", "bag-margin", "gamma-rule")
_RESULTS = "results.csv"


def crossval(
    bags: StrPath | BagData,
    methods: str | Iterable[str] = PAPER_METHODS,
    *,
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
    """Stratified folds over bags, which keep groups together. Kernel, C and width are chosen inside each fold.

    `estimators` are your own, by name. With `out`, the table goes to `results.csv` there, and a stopped run resumes.
    """
    if folds < 2 or not 1 <= repeats <= 1000 or not 0 <= seed <= 10**6:
        raise InputError("crossval needs 2 or more folds, 1 to 1,000 repeats, and a seed from 0 to a million.")
    lists = {
        name: given if isinstance(given, str) else ",".join(given)
        for name, given in (("methods", methods), ("kernels", kernels))
    }
    settings = Recipe().changed(*(f"evaluate.{name}={given}" for name, given in lists.items() if given)).evaluate
    chosen = gather_methods(settings.methods if lists["methods"] else (), estimators)
    data = Training.of(bags if isinstance(bags, BagData) else load_bags(bags))
    purpose = {"bags": data.checksum(), "folds": folds, "seed": seed, "kernels": list(settings.kernels), "scale": scale}
    grids = [method.candidates(settings.kernels, scale) for method in chosen]
    seeds = range(1000 * seed, 1000 * seed + repeats)
    versions = installed_versions(*FIT_LIBRARIES)
    if out is None:
        return cross_validate(data, grids, folds, seeds, Cache(None, None), jobs)

    with claimed_for(Path(out), "crossval.json", purpose, overwrite=overwrite) as (folder, change):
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


def _would_drop_results(folder: Ledger, methods: set[str], repeats: int) -> bool:
    if not folder.is_intact(_RESULTS):
        return False  # it is absent, or was edited and so will be kept
    earlier = read_frame(folder.path / _RESULTS)
    return not (earlier.method.isin(methods) & (earlier["repeat"] < repeats)).all()
