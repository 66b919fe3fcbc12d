"""`predict`: a model, and pictures, videos or bags, to a table, heat maps and a page."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from hda_mil.core.settings import suggest
from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.pictures import Pixels
from hda_mil.models.applying import tiling_of
from hda_mil.models.bag_predictions import predict_bag_file
from hda_mil.models.file import load_model, model_checksum
from hda_mil.models.footage import Footage
from hda_mil.models.highlights import HeatMaps, Highlights
from hda_mil.models.inputs import Inputs, Place, Skipped, find_inputs
from hda_mil.models.model import Model
from hda_mil.models.tiling import Tiling
from hda_mil.report.predictions.heat_maps import FOLDER, draw_heat_map, heat_map_name
from hda_mil.report.predictions.page import THUMBNAIL_SIDE, Drawings, render_page, summary_text
from hda_mil.report.predictions.table import PredictionTable, read_predictions
from hda_mil.run.folder import StrPath
from hda_mil.run.ledger import Change, claimed_for
from hda_mil.run.record import Entry
from hda_mil.system.files import fingerprint, partial_name

_RECORD = "predict.json"
_TABLE = "predictions.csv"
_PAGE = "report.html"
_COLUMN_KEYWORDS = ("group", "ignore", "keep")


@dataclass(frozen=True)
class Predictions:
    """What `predict` wrote, and what it skipped."""

    summary: str
    csv: Path
    report: Path
    heat_maps: list[Path] = field(repr=False)
    skipped: list[Skipped]

    def table(self) -> pd.DataFrame:
        """Read `predictions.csv`."""
        return read_predictions(self.csv)


def predict(
    model: StrPath | Model,
    paths: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    heat_maps: HeatMaps = "likeliest",
    overwrite: bool = False,
    jobs: int | None = None,
    **columns: Any,
) -> Predictions:
    """Apply a model, and write `predictions.csv`, heat maps and `report.html`.

    Parameters
    ----------
    model : path or Model
        As `train` saved or returned it.
    paths : path, or several
        Pictures, videos, folders of them, and bag files. Bags need no labels.
    out : path
        The folder to write to.
    heat_maps : {"likeliest", "all", "none"}, default "likeliest"
        The likeliest are up to 1,000 pictures or frames, with at most 50 from one video.
    overwrite : bool, default False
        Allow the predictions of another model or for other paths to be replaced, or a folder of other files to be used.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.
    **columns
        For bag files: `group`, `ignore` and `keep`, as for `load_bags`.

    Returns
    -------
    Predictions
        `table()` reads the rows. `csv`, `report` and `heat_maps` are the files, and `summary` is a sentence. `skipped`
        has the `file` and the `reason` for each picture or video that could not be scored, wholly or in part.

    Examples
    --------
    >>> done = predict("tiles.model", ["new-tiles", "belt.mp4"], "found")  # doctest: +SKIP
    >>> done.table().nlargest(5, "probability"), done.skipped  # doctest: +SKIP
    """
    if heat_maps not in get_args(HeatMaps):
        raise InputError(f"Unknown heat_maps {heat_maps!r}. {suggest(heat_maps, get_args(HeatMaps))}")
    if unknown := [keyword for keyword in columns if keyword not in _COLUMN_KEYWORDS]:
        raise TypeError(f"predict() got an unexpected keyword argument {unknown[0]!r}")
    if isinstance(paths, pd.DataFrame | BagData):
        raise InputError("predict takes paths. For bags in memory, use load_model(…).predict or predict_proba.")
    name = "the model" if isinstance(model, Model) else str(model)
    model = model if isinstance(model, Model) else load_model(model)
    given = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    out = Path(out)
    inputs = find_inputs(given)
    _check_apart(inputs, out)
    tiling = tiling_of(model, name) if inputs.footage else None
    bags = [bag for file in inputs.bag_files for bag in predict_bag_file(model, name, file, **columns)]

    purpose = {"paths": fingerprint(sorted({str(path.resolve()) for path in given})), "models": model_checksum(model)}
    with claimed_for(out, _RECORD, purpose, overwrite=overwrite, data_folders=inputs.bag_files) as (folder, change):
        folder.check_free(_TABLE)
        folder.check_free(_PAGE)
        _remove_drafts(out)
        footage = Footage(inputs.footage, jobs)
        highlights = Highlights(heat_maps if model.scores_instances else "none", footage.video_lengths, len(bags) + 1)
        with change.writing(_TABLE, Entry()) as file:
            table = PredictionTable(file, model.classes, with_bags=bool(bags))
            table.add(bags)
            if tiling:
                with closing(footage.predictions(model, tiling)) as predictions:
                    highlights.watch(table.adding(predictions))
        drawings = _draw(footage, highlights, tiling, change) if tiling else Drawings({}, {})
        change.write(_PAGE, render_page(model, Path(name).name, highlights, drawings, bags, footage.skipped), Entry())
        change.remove(folder.outputs.keys() - change.written.keys())

    drawn = [out / drawings.heat_maps[row] for row in sorted(drawings.heat_maps)]
    return Predictions(summary_text(highlights, bags), out / _TABLE, out / _PAGE, drawn, footage.skipped)


def _check_apart(inputs: Inputs, out: Path) -> None:
    """Otherwise the same command, given again, would take the heat maps for input."""
    resolved = out.resolve()
    for folder, file in {file.parent: file for file in inputs.footage}.items():
        if folder.resolve().is_relative_to(resolved):
            raise InputError(f"{out}: holds the input {file}. Choose a folder of its own for the output.")


def _remove_drafts(out: Path) -> None:
    """Those of a job that was killed. This one may draw other heat maps, and would not replace them."""
    for draft in (out / FOLDER).glob(partial_name(Path("[0-9]*-*.jpg")).name):
        draft.unlink()


def _draw(footage: Footage, highlights: Highlights, tiling: Tiling, change: Change) -> Drawings:
    """Write the heat maps, and draw the page's pictures."""
    for_files = {each.prediction.place: each for each in highlights.with_heat_map}
    for_page = {each.prediction.place: each for each in highlights.most_likely + highlights.least_likely}
    thumbnails: dict[int, bytes] = {}
    names: dict[int, str] = {}

    def draw(place: Place, pixels: Pixels) -> None:
        if each := for_files.get(place):
            names[each.row] = heat_map_name(each)
            change.write(names[each.row], draw_heat_map(pixels, each.prediction, tiling), Entry())
        if each := for_page.get(place):
            thumbnails[each.row] = draw_heat_map(pixels, each.prediction, tiling, THUMBNAIL_SIDE)

    footage.revisit(for_files | for_page, draw)
    return Drawings(thumbnails, names)
