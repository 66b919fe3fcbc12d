"""`report`: results to `report.html`, with its figures and tables."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from hda_mil.errors import NotFoundError
from hda_mil.features.kinds import feature_kind
from hda_mil.formats.data_frames import read_frame
from hda_mil.formats.manifest import true_labels
from hda_mil.formats.pictures import Pixels
from hda_mil.report.figure_names import ANSWER_FILE, FRAME_FIGURES, figure_files
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.record import Entry
from hda_mil.run.staleness import RESULT_TABLES, current_results, files_of, has_own_features, report_inputs
from hda_mil.run.versions import merged_versions
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sources.pixels import FrameReader, reading_order

if TYPE_CHECKING:  # these load SciPy and Matplotlib, which a report that is up to date does not need
    from hda_mil.evaluation.stored import StoredStudy
    from hda_mil.report.page import Provenance
    from hda_mil.report.style import Rendered

PAGE = "report.html"


def write_report(run: StrPath, data: StrPath | None = None) -> Path:
    """Write a run's results as one page, with each figure and table beside it, unless they are up to date.

    Parameters
    ----------
    run : path
        A run folder that has been evaluated.
    data : path, optional
        Where the data is, if it has moved. Without the data, no new pictures of its frames are drawn.

    Returns
    -------
    Path
        That of `report.html`.

    Examples
    --------
    >>> write_report("runs/mine")  # doctest: +SKIP
    PosixPath('runs/mine/report.html')
    """
    with RunFolder.open(run, data) as folder:
        readers = _readers(folder, data)
        inputs = report_inputs(folder, readers)
        old = files_of(folder, "report")
        if PAGE not in old or not all(folder.is_current(name, inputs) for name in old):
            folder.check_pixels(readers)
            with folder.changing() as change:
                for name, content in _render(folder, readers).items():
                    change.write(name, content, Entry("report", inputs))
                change.remove(name for name in old if name not in change.written)
        return folder.path / PAGE


def answer(run: StrPath) -> str:
    """What a run found, in three sentences and one table: the best method, whether it beats chance, and what matters.

    Parameters
    ----------
    run : path
        A run folder that has been evaluated. It needs no report.

    Returns
    -------
    str
        The text that the report begins with, and keeps as `answer.txt`.

    Examples
    --------
    >>> print(answer("runs/mine"))  # doctest: +SKIP
    """
    with RunFolder.open(run) as folder:
        if folder.is_intact(ANSWER_FILE):  # a report is removed when the results change
            return (folder.path / ANSWER_FILE).read_text("utf-8").removesuffix("\n")
        current_results(folder)
        return _compute_answer(folder)


def _compute_answer(folder: RunFolder) -> str:
    from hda_mil.evaluation.grid.verdict import grid_verdict
    from hda_mil.evaluation.rates.verdict import rate_verdict
    from hda_mil.evaluation.stored import has_rates
    from hda_mil.report.grid.answer import grid_answer
    from hda_mil.report.rates.answer import rate_answer

    if has_rates(folder.index.sets()):
        return str(rate_answer(rate_verdict(stored_study(folder, ["bag_scores"]))))
    return str(grid_answer(grid_verdict(stored_study(folder, ["bag_scores", "window_scores"]))))


def _readers(folder: RunFolder, data: StrPath | None) -> dict[str, FrameReader]:
    try:
        return folder.readers(data)
    except NotFoundError:
        if data:
            raise
        return {}


def _render(folder: RunFolder, readers: Mapping[str, FrameReader]) -> dict[str, bytes | str]:
    """The report's files, by their paths in the run folder."""
    from hda_mil.evaluation.grid.findings import compute_grid_findings
    from hda_mil.evaluation.rates.findings import compute_rate_findings
    from hda_mil.evaluation.stored import has_rates
    from hda_mil.report.grid.content import grid_content
    from hda_mil.report.page import render_page, separate_files
    from hda_mil.report.rates.content import rate_content

    study = stored_study(folder)
    provenance = _provenance(folder)
    load_frames = partial(_load_frames, readers) if readers else None
    drawn_before = {} if readers else _stored_figures(folder, FRAME_FIGURES)
    if has_rates(folder.index.sets()):
        of_rates = compute_rate_findings(study)
        general = of_rates.general
        content = rate_content(of_rates, provenance.feature_kind, load_frames, drawn_before)
    else:
        of_grid = compute_grid_findings(study)
        general = of_grid.general
        content = grid_content(of_grid, load_frames, drawn_before)
    page = render_page(content, general, provenance)
    return separate_files(content) | {PAGE: page, ANSWER_FILE: f"{content.values['answer']}\n"}


def stored_study(folder: RunFolder, tables: Iterable[str] = RESULT_TABLES) -> "StoredStudy":
    from hda_mil.evaluation.stored import StoredStudy

    sets = list(folder.index.sets())
    test_manifests = [_manifest(folder, which) for which in sets if which.role is Role.TESTING]
    first_selection_set = next((which for which in sets if which.role is Role.SELECTION), sets[0])
    return StoredStudy(
        index=folder.index,
        tables={name: read_frame(folder.path / f"{name}.csv") for name in tables},
        test_windows=pd.concat(test_manifests, ignore_index=True),
        training_windows=_manifest(folder, first_selection_set),
    )


def _manifest(folder: RunFolder, which: SetId) -> pd.DataFrame:
    records = folder.manifests.load(which)
    rows = pd.DataFrame(records)
    return rows.assign(bag_label=true_labels(records), replicate=which.replicate, row=rows.index)


def _provenance(folder: RunFolder) -> "Provenance":
    from hda_mil.report.page import Provenance

    outputs = {name: entry for name, entry in sorted(folder.outputs.items()) if entry.stage in ("features", "evaluate")}
    versions = merged_versions(entry.versions for entry in outputs.values())
    settings = folder.recipe.features
    if has_own_features(folder):
        kind_name, used = "function", set()
        summary = "The features are the user’s own, and the recipe does not make them."
    else:
        kind = feature_kind(settings, folder.index.bags.window)
        kind_name, used = kind.name, {"kind", *kind.setting_names}
        summary = kind.summary(folder.outputs[features_file(next(folder.index.sets()))].inputs)
    return Provenance(
        recipe=folder.recipe.render(without=[f"features.{key}" for key in dict(settings) if key not in used]),
        feature_kind=kind_name,
        features=summary,
        versions={library: " and ".join(numbers) for library, numbers in versions.items()},
        checksums={
            **folder.index.annotations,
            **{f"manifests/{name}": sha256 for name, sha256 in folder.index.manifests.items()},
            **{name: str(entry.sha256) for name, entry in outputs.items()},
        },
    )


def _stored_figures(folder: RunFolder, names: Iterable[str]) -> dict[str, "Rendered"]:
    """Those that an earlier report left. They show the same results, since a report is removed when these change."""
    from hda_mil.report.style import Rendered

    figures = {}
    for name in names:
        png, pdf = figure_files(name)
        if folder.is_intact(png) and folder.is_intact(pdf):
            figures[name] = Rendered((folder.path / png).read_bytes(), (folder.path / pdf).read_bytes())
    return figures


def _load_frames(readers: Mapping[str, FrameReader], wanted: set[tuple[str, str]]) -> dict[tuple[str, str], Pixels]:
    frames: dict[tuple[str, str], Pixels] = {}
    for sequence, members in groupby(sorted(wanted, key=reading_order), key=lambda place: place[0]):
        places = list(members)
        frames |= zip(places, readers[sequence].read([frame for _, frame in places]), strict=True)
    return frames
