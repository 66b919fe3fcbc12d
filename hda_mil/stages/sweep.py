"""`sweep`: a run for each value of some recipe keys, and their comparison."""

import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.cache import borrowing_from
from hda_mil.features.kinds import feature_kind
from hda_mil.recipe import Recipe
from hda_mil.run.drawing import Drawer, Drawn
from hda_mil.run.feasibility import check_feature_kind, check_methods
from hda_mil.run.folder import RECORD, StrPath, data_folders
from hda_mil.run.ledger import Ledger, claimed
from hda_mil.run.variants import Variant, Vary, blamed_on_values, variants
from hda_mil.stages.build import store
from hda_mil.stages.compare import compare
from hda_mil.stages.evaluate import evaluate
from hda_mil.stages.features import extract_together
from hda_mil.stages.report import PAGE, write_report
from hda_mil.system.files import fingerprint

_MARKER = "sweep.json"


def sweep(
    data: StrPath,
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    vary: Vary,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> pd.DataFrame:
    """Make a run for each combination of values, and compare the runs. Every value is checked before any work.

    Parameters
    ----------
    data : path
        The folder of annotations and pictures or videos. It is never written.
    out : path
        It gets a subfolder for each run, such as `bags.size=20`, and the comparison. Runs that are there go on from
        where they stopped. Those of other values stay, and are not compared.
    recipe : Recipe, optional
        The settings that all runs share. By default, the paper's protocol.
    vary : dict, or list of str
        The values of each key, as in `{"bags.size": [10, 20]}`, or as in `["bags.size=10,20"]`.
    overwrite : bool, default False
        Allow runs with other manifests to be replaced, or a folder of other files to be used.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.
    progress : callable, optional
        Gets a line of text as each step begins. `print` will do.

    Returns
    -------
    DataFrame
        What `results.csv` in `out` holds: the results of all runs, with a column for each varied key.

    Examples
    --------
    >>> results = sweep("my-data", "runs/noise", vary={"bags.label_noise": [0, 0.2]})  # doctest: +SKIP
    """
    data, out, say = Path(data), Path(out), progress or (lambda line: None)
    wanted = {out / variant.name: variant for variant in variants(recipe or Recipe(), vary)}
    _check_room_for_comparison(out)
    say(f"Checking {len(wanted)} runs, and drawing their bags.")
    drawn = _draw_and_check(data, wanted, overwrite, jobs)

    protected = [folder for each in drawn.values() for folder in data_folders(data, each.contents)]
    with claimed(out, _MARKER, overwrite=overwrite, data_folders=protected):
        Ledger(out, _MARKER).save()
        # The runs that exist come first, so that none is added beside one that refuses these settings.
        for run in sorted(wanted, key=lambda run: not run.exists()):
            store(data, run, wanted[run].recipe, drawn.pop(run), overwrite=overwrite)
        say("Computing the features of all runs.")
        extract_together(list(wanted), jobs)
        for number, run in enumerate(wanted, 1):
            say(f"Evaluating run {number} of {len(wanted)}: {run.name} ({len(wanted) - number} more to come).")
            with blamed_on_values(wanted[run].values), borrowing_from(sorted(out.glob("*/cache"))):
                evaluate(run, jobs=jobs)
                write_report(run)
        say("Comparing the runs.")
        return compare(wanted, out, overwrite=True)  # the folder is this sweep's


def _check_room_for_comparison(out: Path) -> None:
    if (out / RECORD).exists():
        raise InputError(f"{out}: is a run. Choose another folder for the sweep.")
    for name in (PAGE, "results.csv"):
        Ledger(out, "compare.json").check_free(name)


def _draw_and_check(data: Path, wanted: dict[Path, Variant], overwrite: bool, jobs: int | None) -> dict[Path, Drawn]:
    drawer, drawn = Drawer(data, jobs), {}
    for run, (_, values, recipe) in wanted.items():
        with blamed_on_values(values):
            if overwrite or not (run / "features").is_dir():
                check_feature_kind(recipe)
            drawn[run] = drawer.draw(recipe, continuing=None if overwrite else run)
            check_methods(recipe.evaluate, drawn[run])
    _warn_of_equal_runs(wanted, drawn)
    return drawn


def _warn_of_equal_runs(wanted: dict[Path, Variant], drawn: dict[Path, Drawn]) -> None:
    """Such as those of `features.model` while the kind of features is not a network."""
    first_with: dict[str, str] = {}
    for run, (name, _, recipe) in wanted.items():
        features = feature_kind(recipe.features, recipe.bags.window).identity()
        work = fingerprint(drawn[run].contents.manifests, recipe.source.scale, features, recipe.evaluate.model_dump())
        if first_with.setdefault(work, name) != name:
            warnings.warn(
                f"{first_with[work]} and {name} have the same bags, features and methods. With the other settings "
                "as they are, the key changes nothing.",
                stacklevel=4,
            )
            return
