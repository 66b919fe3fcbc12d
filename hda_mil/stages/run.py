"""`run` and `demo`: the stages in a row."""

from pathlib import Path

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import METHODS
from hda_mil.recipe import Recipe
from hda_mil.run.folder import RunFolder, StrPath
from hda_mil.sources.readers.hda import SYNTHETIC_MARKER
from hda_mil.stages.build import build
from hda_mil.stages.evaluate import evaluate
from hda_mil.stages.features import extract_features
from hda_mil.stages.report import write_report
from hda_mil.system.deep import require_deep
from hda_mil.system.files import writing_folder


def run_study(
    data: StrPath,
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    manifests: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Build, extract features, evaluate and report. Each stage does only what is not yet done.

    Parameters
    ----------
    data, out, recipe, manifests, overwrite, jobs
        As for `build`.

    Returns
    -------
    DataFrame
        What `results.csv` holds. The report is `report.html` in `out`.

    Examples
    --------
    >>> results = run_study("my-data", "runs/mine", Recipe.load("my.toml"))  # doctest: +SKIP
    """
    for method in (METHODS[name] for name in (recipe or Recipe()).evaluate.methods):
        if method.needs_extra == "deep":
            require_deep(method.name)  # now, and not after the features
    build(data, out, recipe, manifests=manifests, overwrite=overwrite, jobs=jobs)
    with RunFolder.open(out):
        extract_features(out, jobs=jobs)
        results = evaluate(out, jobs=jobs)
        write_report(out)
    return results


def demo(out: StrPath, *, overwrite: bool = False, jobs: int | None = None) -> pd.DataFrame:
    """Run the whole study on a synthetic scene, which is written to `out/synthetic-data`.

    Parameters
    ----------
    out, overwrite, jobs
        As for `build`.

    Returns
    -------
    DataFrame
        What `results.csv` holds.

    Examples
    --------
    >>> results = demo("runs/demo")  # doctest: +SKIP
    """
    from hda_mil.sources.synthetic import TEST, TRAIN, write_scene

    scene = Path(out) / "synthetic-data"
    with RunFolder.create(out, overwrite=overwrite) as folder:
        if folder.outputs and not scene.is_dir() and not overwrite:
            raise InputError(f"{out}: holds another run. Choose a new folder, or pass --overwrite.")
        if not (scene / SYNTHETIC_MARKER).is_file():
            folder.check_free(scene.name)
            with writing_folder(scene) as partial:
                write_scene(partial)
        recipe = Recipe.model_validate({"source": {"train": TRAIN, "test": TEST}})
        return run_study(scene, out, recipe, overwrite=overwrite, jobs=jobs)
