"""`report`: results to `report.html`, with its figures and tables."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path

import pandas as pd

from hda_mil.errors import NotFoundError
from hda_mil.files import fingerprint
from hda_mil.formats.data_frames import read_frame
from hda_mil.formats.pictures import Pixels
from hda_mil.run_folder import REPORT, RunFolder, StrPath
from hda_mil.sampling.index import SetId
from hda_mil.sampling.settings import MIXED_TRAINING, TESTING
from hda_mil.sources.pixels import FrameReader, reading_order
from hda_mil.stages.evaluate import FILES, current_results
from hda_mil.stages.features import open_sequences

PAGE = "report.html"


def write_report(run: StrPath, data: StrPath | None = None) -> Path:
    """Write the report unless it is up to date, and return its path. Without frames, it leaves out their pictures."""
    with RunFolder.open(run) as folder:
        results = current_results(folder)
        readers = _readers(folder, data)
        stamps = [reader.stamp() for reader in readers.values()]
        inputs = {REPORT: fingerprint(results, folder.recipe.render(), stamps)}
        old = folder.made_from(REPORT)
        if PAGE not in old or not all(folder.is_current(name, inputs) for name in old):
            contents = _render(folder, readers)
            folder.discard(old)
            for name, content in contents.items():
                folder.write(name, content, inputs)
        return folder.path / PAGE


def _readers(folder: RunFolder, data: StrPath | None) -> dict[str, FrameReader]:
    try:
        return open_sequences(folder.index, folder.data(data))
    except NotFoundError:
        if data:
            raise
        return {}


def _render(folder: RunFolder, readers: Mapping[str, FrameReader]) -> dict[str, bytes | str]:
    from hda_mil.report.evidence import Evidence  # Matplotlib is slow to import
    from hda_mil.report.page import render_report

    def manifest(replicate: int, name: str) -> pd.DataFrame:
        rows = pd.DataFrame(index.load(folder.manifests, SetId(replicate, name, None)))
        return rows.assign(replicate=replicate, row=rows.index)

    index = folder.index
    evidence = Evidence(
        index,
        {name: read_frame(folder.path / f"{name}.csv") for name in FILES},
        pd.concat([manifest(replicate, TESTING) for replicate in range(index.replicates)], ignore_index=True),
        manifest(0, MIXED_TRAINING),
        partial(_load_frames, readers) if readers else None,
        own_features=False,
    )
    made = {name: entry["sha256"] for name, entry in sorted(folder.outputs.items()) if REPORT not in entry["inputs"]}
    checksums = index.annotations | {f"manifests/{name}": value for name, value in index.manifests.items()} | made
    figures, page = render_report(
        evidence, folder.recipe.render(), folder.outputs["results.csv"]["inputs"]["versions"], checksums
    )
    return figures | {PAGE: page}


def _load_frames(readers: Mapping[str, FrameReader], wanted: set[tuple[str, str]]) -> dict[tuple[str, str], Pixels]:
    frames: dict[tuple[str, str], Pixels] = {}
    for sequence, members in groupby(sorted(wanted, key=reading_order), key=lambda place: place[0]):
        places = list(members)
        frames |= zip(places, readers[sequence].read([frame for _, frame in places]), strict=True)
    return frames
