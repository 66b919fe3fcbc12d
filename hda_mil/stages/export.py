"""`export`: a run's bags, for other tools."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from hda_mil.core.settings import suggest
from hda_mil.errors import InputError
from hda_mil.features.plan import Task, crops, plan_sets
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bags.arff import write_arff
from hda_mil.formats.bags.bag_csv import write_bag_csv
from hda_mil.formats.bags.matlab import write_mat
from hda_mil.formats.bags.sidecar import render_sidecar, sidecar_path
from hda_mil.formats.bags.torchmil import torchmil_files
from hda_mil.formats.export_formats import EXPORT_FORMATS
from hda_mil.formats.manifest import as_rows, columns
from hda_mil.formats.pictures import encode_png
from hda_mil.formats.table import render_rows
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.ledger import Change, claimed_for
from hda_mil.run.record import Entry
from hda_mil.run.staleness import current_features
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.sets import SetId
from hda_mil.sources.bag_files import load_bags
from hda_mil.sources.pixels import FrameReader
from hda_mil.system.files import fingerprint
from hda_mil.system.parallel import in_parallel

_CROPS_IN_FOLDER = 1000


def export(
    run: StrPath,
    format: str,
    out: StrPath,
    *,
    data: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> list[Path]:
    """Write a run's bags for other tools. The run is only read.

    Parameters
    ----------
    run : path
        A run folder.
    format : {"csv", "arff", "mat", "torchmil", "crops"}
        "crops" needs the frames, and the others need the features.
    out : path
        The folder to write to. It may hold several formats of the same run.
    data : path, optional
        Where the data is, if it has moved.
    overwrite : bool, default False
        Allow the export of another run to be replaced, or a folder of other files to be used.
    jobs : int, optional
        How many cores to use; by default all.

    Returns
    -------
    list of Path
        Each set's file or folder; for "crops", the index of all of them.

    Examples
    --------
    >>> export("runs/mine", "arff", "runs/mine-arff")  # doctest: +SKIP
    """
    if format not in EXPORT_FORMATS:
        raise InputError(f"Unknown format {format!r}. {suggest(format, EXPORT_FORMATS)}")
    out = Path(out)
    with RunFolder.open(run, data) as folder:
        purpose = {"manifests": fingerprint(folder.index.manifests)}
        claim = partial(claimed_for, out, "export.json", overwrite=overwrite, data_folders=folder.data_folders(data))
        if format == "crops":
            readers = folder.readers(data)
            folder.check_pixels(readers)
            with claim(purpose) as (_, change):
                return [out / _export_crops(folder, readers, change, jobs)]
        purpose["features"] = fingerprint(list(current_features(folder).values()))
        with claim(purpose) as (_, change):
            work = partial(_export_set, folder, format, change)
            return [out / name for name in in_parallel(work, list(folder.index.sets()), jobs=1, title="export")]


def _export_set(folder: RunFolder, format: str, change: Change, which: SetId) -> str:
    """Returns the name of the set's file or folder."""
    features = folder.path / features_file(which)
    if format == "torchmil":
        rows, data = folder.manifests.load(which), load_bags(features)
        corners = np.split(np.column_stack([rows["x"], rows["y"]]), np.cumsum([len(bag) for bag in data.bags[:-1]]))
        coords = list(map(scheme_for(folder.index.bags).coordinates, corners))
        for name, content in torchmil_files(data, corners, coords):
            change.write(which.file(f"/{name}"), content, Entry())
        return which.file("")
    name = which.file(f".{format}")
    if format == "mat":
        with change.writing(name, Entry()) as file:
            write_mat(file, read_arrays(features))
        return name
    data = load_bags(features)
    if sidecar := render_sidecar(data):
        change.write(sidecar_path(Path(name)).as_posix(), sidecar, Entry())
    with change.writing(name, Entry()) as file:
        (write_bag_csv if format == "csv" else write_arff)(file, data)
    return name


def _export_crops(folder: RunFolder, readers: dict[str, FrameReader], change: Change, jobs: int | None) -> str:
    """A window that several sets share is one file. Returns the name of the index, which is written last."""
    index = folder.index
    sets = list(index.sets())
    plan = plan_sets(map(folder.manifests.load, sets), readers)
    has_noise = index.bags.label_noise > 0
    names = columns(has_cover=index.bags.regions == "masks", has_noise=has_noise)

    def rows(which: SetId, numbers: list[int]) -> Iterator[tuple[object, ...]]:
        for row, number in zip(as_rows(folder.manifests.load(which)), numbers, strict=True):
            cells = row._replace(true_label=row.truth).cells() if has_noise else row.cells()
            yield _crop_file(number), which.replicate, which.name, *cells

    list(in_parallel(partial(_write_crops, change, index.bags.window), plan.tasks, jobs=jobs, title="crops"))
    with change.writing("index.csv", Entry()) as file:
        file.write(render_rows([("file", "replicate", "set", *names)]))
        for which, numbers in zip(sets, plan.rows, strict=True):
            file.write(render_rows(rows(which, numbers.tolist())))
    return "index.csv"


def _write_crops(change: Change, window: int, task: Task) -> None:
    every_crop = (crop for pixels, corners in task.decoded() for crop in crops(pixels, corners, window))
    for number, crop in enumerate(every_crop, task.first):
        change.write(_crop_file(number), encode_png(crop), Entry())


def _crop_file(number: int) -> str:
    return f"crops/{number // _CROPS_IN_FOLDER:03}/{number:06}.png"
