"""`compare`: several evaluated runs to one table of results and one page."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.across_runs.runs import Run, joined_results
from hda_mil.formats.data_frames import render_frame
from hda_mil.report.templating import template_environment
from hda_mil.run.folder import RECORD, RunFolder, StrPath
from hda_mil.run.ledger import claimed_for
from hda_mil.run.record import Entry
from hda_mil.run.staleness import current_results
from hda_mil.stages.report import PAGE, _stored_study

_MARKER = "compare.json"


def compare(runs: Iterable[StrPath], out: StrPath, *, overwrite: bool = False) -> pd.DataFrame:
    """Compare evaluated runs, and write `results.csv` and `report.html` in `out`."""
    paths = [Path(run) for run in runs]
    out = Path(out)
    if (out / RECORD).exists():
        raise InputError(f"{out}: is a run. Choose another folder for the comparison.")
    loaded = []
    data_folders = []
    for path, name in zip(paths, _names(paths), strict=True):
        with RunFolder.open(path) as folder:
            current_results(folder)
            loaded.append(Run(name, folder.recipe.by_key(), _stored_study(folder)))
            data_folders += folder.data_folders()
    results = joined_results(loaded)
    page = template_environment().get_template("comparison.html").render(names=[run.name for run in loaded])
    holds_the_runs = all(path.resolve().parent == out.resolve() for path in paths)
    with claimed_for(out, _MARKER, {}, overwrite=overwrite or holds_the_runs, data_folders=data_folders) as (_, change):
        change.write("results.csv", render_frame(results), Entry())
        change.write(PAGE, page, Entry())
    return results


def _names(paths: Sequence[Path]) -> list[str]:
    """Each run's path from the folder that holds them all."""
    absolute = [path.resolve() for path in paths]
    above = os.path.commonpath([path.parent for path in absolute])
    return [path.relative_to(above).as_posix() for path in absolute]
