"""`report`: results to `report.html`, with its figures and tables."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path

import pandas as pd

from hda_mil.errors import NotFoundError
from hda_mil.formats.data_frames import read_frame
from hda_mil.formats.pictures import Pixels
from hda_mil.manifests.matching import check_pixels
from hda_mil.run.folder import RunFolder, StrPath
from hda_mil.run.record import Entry
from hda_mil.run.staleness import RESULT_TABLES, files_of, has_own_features, report_inputs
from hda_mil.run.versions import merged_versions
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sources.pixels import FrameReader, reading_order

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
            check_pixels(folder.index, readers)
            with folder.changing() as change:
                for name, content in _render(folder, readers).items():
                    change.write(name, content, Entry("report", inputs))
                change.remove(name for name in old if name not in change.written)
        return folder.path / PAGE


def _readers(folder: RunFolder, data: StrPath | None) -> dict[str, FrameReader]:
    try:
        return folder.readers(data)
    except NotFoundError:
        if data:
            raise
        return {}


def _render(folder: RunFolder, readers: Mapping[str, FrameReader]) -> dict[str, bytes | str]:
    from hda_mil.report.evidence import Evidence  # Matplotlib is slow to import
    from hda_mil.report.page import render_report
    from hda_mil.report.pictures import FRAME_FIGURES
    from hda_mil.report.style import Rendered

    def manifest(which: SetId) -> pd.DataFrame:
        rows = pd.DataFrame(folder.manifests.load(which))
        return rows.assign(replicate=which.replicate, row=rows.index)

    index, own_features = folder.index, has_own_features(folder)
    evidence = Evidence(
        index,
        {name: read_frame(folder.path / f"{name}.csv") for name in RESULT_TABLES},
        pd.concat([manifest(which) for which in index.sets() if which.role is Role.TESTING], ignore_index=True),
        manifest(next(which for which in index.sets() if which.role is Role.SELECTION)),
        partial(_load_frames, readers) if readers else None,
        own_features=own_features,
    )
    made = {name: entry for name, entry in sorted(folder.outputs.items()) if entry.stage in ("features", "evaluate")}
    checksums = index.annotations | {f"manifests/{name}": sha256 for name, sha256 in index.manifests.items()}
    checksums |= {name: str(entry.sha256) for name, entry in made.items()}
    versions = merged_versions(entry.versions for entry in made.values())
    # A report is removed when its results change, so figures that are still there show the same results.
    drawn_before = {}
    for name in () if readers else FRAME_FIGURES:
        files = [f"figures/{name}.png", f"figures/{name}.pdf"]
        if all(map(folder.is_intact, files)):
            drawn_before[name] = Rendered(*((folder.path / file).read_bytes() for file in files))
    figures, page = render_report(
        evidence,
        folder.recipe.render(without=["features"] if own_features else []),
        {library: " and ".join(numbers) for library, numbers in versions.items()},
        checksums,
        drawn_before,
    )
    return figures | {PAGE: page}


def _load_frames(readers: Mapping[str, FrameReader], wanted: set[tuple[str, str]]) -> dict[tuple[str, str], Pixels]:
    frames: dict[tuple[str, str], Pixels] = {}
    for sequence, members in groupby(sorted(wanted, key=reading_order), key=lambda place: place[0]):
        places = list(members)
        frames |= zip(places, readers[sequence].read([frame for _, frame in places]), strict=True)
    return frames
