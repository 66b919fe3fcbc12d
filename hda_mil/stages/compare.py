"""`compare`: several evaluated runs to one table of results and one page."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hda_mil import __version__
from hda_mil.errors import InputError, NotFoundError
from hda_mil.evaluation.across_runs.runs import DATA, Run, joined_results
from hda_mil.evaluation.across_runs.sameness import data_numbers
from hda_mil.evaluation.stored import StoredStudy
from hda_mil.formats.data_frames import render_frame
from hda_mil.report.figure_names import ANSWER_FILE
from hda_mil.run.folder import RECORD, RunFolder, StrPath
from hda_mil.run.ledger import Ledger, claimed_for
from hda_mil.run.record import Entry
from hda_mil.run.staleness import current_results, has_own_features
from hda_mil.stages.report import PAGE, stored_study
from hda_mil.system.files import fingerprint

_MARKER = "compare.json"
_RESULTS = "results.csv"
_TABLES = ("results", "bag_scores", "window_scores")


class _Opened(NamedTuple):
    """All that a comparison needs of one run's folder."""

    settings: dict[str, Any]
    study: StoredStudy
    checksums: list[str]
    data_name: str
    data_folders: list[Path]


def compare(runs: Iterable[StrPath], out: StrPath, *, overwrite: bool = False) -> pd.DataFrame:
    """Say which method is best over several runs, and which of their settings matter. The runs are only read.

    Parameters
    ----------
    runs : list of paths
        Run folders that have been evaluated. Their data is not needed.
    out : path
        A folder for `report.html`, `results.csv`, `answer.txt`, and each figure and table. It may be the folder that
        holds the runs.
    overwrite : bool, default False
        Allow a comparison of other runs to be replaced, or `out` to hold other files.

    Returns
    -------
    DataFrame
        The rows of every run's `results.csv`, after the column `run` and a column for each setting that differs.

    Examples
    --------
    >>> results = compare(["runs/small", "runs/large"], "runs/sizes")  # doctest: +SKIP
    >>> results.groupby(["bags.size", "method", "level", "metric"]).value.mean()  # doctest: +SKIP
    """
    paths = [Path(runs)] if isinstance(runs, str | os.PathLike) else [Path(run) for run in runs]
    out = Path(out)
    if (out / RECORD).exists():
        raise InputError(f"{out}: is a run, with results of its own. Choose another folder for the comparison.")
    names = _names(paths)
    opened = [_open(path) for path in paths]
    compared = [
        Run(name, {DATA: data} | run.settings, run.study)
        for name, data, run in zip(names, _data_names(opened, names), opened, strict=True)
    ]
    results = joined_results(compared)

    made_from = [(run.name, run.settings) for run in compared], [run.checksums for run in opened], __version__
    places = [os.path.relpath(path.resolve(), out.resolve()) for path in paths]
    entry = Entry("compare", {"runs": places, "results": fingerprint(*made_from)})
    may_replace = overwrite or all(path.absolute().parent.resolve() == out.resolve() for path in paths)
    data_folders = [folder for run in opened for folder in run.data_folders]
    with claimed_for(out, _MARKER, {}, overwrite=may_replace, data_folders=data_folders) as (folder, change):
        if not may_replace:
            _check_drops_no_run(folder, places)
        if PAGE not in folder.outputs or not all(folder.is_current(name, entry.inputs) for name in folder.outputs):
            for name, content in _render(compared, results).items():
                change.write(name, content, entry)
            change.remove(name for name in folder.outputs if name not in change.written)
    return results


def _names(paths: Sequence[Path]) -> list[str]:
    """Each run's path from the folder that holds them all."""
    if not paths:
        raise InputError("There is no run to compare. Name the folders of some evaluated runs.")
    resolved = [path.resolve() for path in paths]
    for path, place in zip(paths, resolved, strict=True):
        if resolved.count(place) > 1:
            raise InputError(f"{path}: is given twice. Name each run once.")
    absolute = [Path(os.path.normpath(path.absolute())) for path in paths]  # a link keeps the name that it was given
    above = os.path.commonpath([path.parent for path in absolute])
    return [path.relative_to(above).as_posix() for path in absolute]


def _open(path: Path) -> _Opened:
    if not (path / RECORD).is_file():
        if inner := sorted(record.parent for record in path.glob(f"*/{RECORD}")):
            raise InputError(f"{path}: is not a run, but holds some. Name each of them, such as {inner[0]}.")
        raise NotFoundError(f"{path}: is not a run, since it has no {RECORD}. Name folders that `hda-mil run` made.")
    with RunFolder.open(path) as folder:
        checksums = current_results(folder)
        settings = folder.recipe.by_key()
        if has_own_features(folder):
            settings["features.kind"] = "function"
        data_name = Path(folder.record.data or "").name
        return _Opened(settings, stored_study(folder, _TABLES), checksums, data_name, folder.data_folders())


def _data_names(opened: Sequence[_Opened], names: Sequence[str]) -> list[str]:
    """The same data has the same name, wherever it lay. That is its folder's, unless other data has that too."""
    firsts = data_numbers([run.study.index for run in opened])
    folders = {first: opened[first].data_name for first in firsts}
    if all(folders.values()) and len(set(folders.values())) == len(folders):
        return [folders[first] for first in firsts]
    return [f"that of {names[first]}" for first in firsts]


def _check_drops_no_run(folder: Ledger, places: Sequence[str]) -> None:
    """`places` are the runs' paths from the folder."""
    earlier = folder.outputs.get(_RESULTS, Entry()).inputs.get("runs", [])
    if dropped := [place for place in earlier if place not in places]:
        raise InputError(
            f"{folder.path}: holds a comparison with other runs, such as {Path(dropped[0]).name}. Choose a new "
            "folder, or pass --overwrite."
        )


def _render(runs: Sequence[Run], results: pd.DataFrame) -> dict[str, bytes | str]:
    """The comparison's files, by their paths. One that is up to date needs no Matplotlib."""
    from hda_mil.evaluation.across_runs.findings import compute_comparison
    from hda_mil.report.comparison.content import comparison_answer, comparison_files

    comparison = compute_comparison(runs)
    answer = comparison_answer(comparison)
    page, files = comparison_files(comparison, answer)
    return files | {_RESULTS: render_frame(results), ANSWER_FILE: f"{answer}\n", PAGE: page}
