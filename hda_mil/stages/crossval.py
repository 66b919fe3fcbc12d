"""`crossval`: any bag file to cross-validated scores."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.crossval import cross_validate
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import gather_methods
from hda_mil.files import write
from hda_mil.folders import claimed_for
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.data_frames import read_frame, render_frame
from hda_mil.recipe import Recipe
from hda_mil.run_folder import StrPath
from hda_mil.sources.bag_files import load_bags

PAPER_METHODS = ("instance-margin", "bag-margin", "gamma-rule")


def crossval(
    bags: StrPath | BagData,
    methods: str | Iterable[str] = PAPER_METHODS,
    *,
    estimators: Mapping[str, Any] | None = None,
    kernels: str | Iterable[str] = ("linear", "poly", "rbf"),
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
    purpose = {"bags": data.checksum(), "folds": folds, "seed": seed, "kernels": list(settings.kernels)}
    folder = None if out is None else Path(out)
    with (
        claimed_for(folder, "crossval.json", purpose, r"results\.csv", overwrite=overwrite) if folder else nullcontext()
    ):
        if folder and not overwrite:
            _keep_earlier_results(folder / "results.csv", {method.id for method in chosen}, repeats)
        cache = Cache(folder and folder / "cache", purpose)
        grids = [method.candidates(settings.kernels) for method in chosen]
        results = cross_validate(data, grids, folds, range(1000 * seed, 1000 * seed + repeats), cache, jobs)
        if folder:
            write(folder / "results.csv", render_frame(results))
    return results


def _keep_earlier_results(path: Path, methods: set[str], repeats: int) -> None:
    earlier = read_frame(path).reindex(columns=["method", "repeat"]) if path.is_file() else None
    if earlier is not None and not (earlier.method.isin(methods) & (earlier["repeat"] < repeats)).all():
        raise InputError(
            f"{path}: has methods or repeats that this run would drop. Ask for them as well, which costs nothing, "
            "choose a new folder, or pass --overwrite."
        )
