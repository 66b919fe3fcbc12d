"""`export`: a run's bags, for other tools."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from hda_mil.errors import InputError
from hda_mil.features.plan import Task, crops
from hda_mil.files import fingerprint, write, writing, writing_folder
from hda_mil.folders import claimed_for
from hda_mil.formats.arff import write_arff
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_csv import write_bag_csv
from hda_mil.formats.manifest import Row, as_cells
from hda_mil.formats.matlab import write_mat
from hda_mil.formats.pictures import encode_png
from hda_mil.formats.sidecar import render_sidecar, sidecar_path
from hda_mil.formats.table import render_rows
from hda_mil.formats.torchmil import torchmil_files
from hda_mil.parallel import in_parallel
from hda_mil.run_folder import RunFolder, StrPath
from hda_mil.sampling.index import SetId
from hda_mil.settings import suggest
from hda_mil.sources.bag_files import load_bags
from hda_mil.stages.features import current_features, features_file, open_sequences, plan_sets

FORMATS = ("csv", "arff", "mat", "torchmil", "crops")
_SET = r"replicate-\d+/(training-([\d.]+|cl)|testing)"
_OUTPUTS = rf"index\.csv|crops/\d+/\d+\.png|{_SET}\.(csv|arff|mat)(\.json)?|{_SET}/\w+/\d+\.npy"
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
    """Write every set to `out`, and return each one's file or folder. "crops" needs frames, and no features."""
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. {suggest(format, FORMATS)}")
    out = Path(out)
    with RunFolder.open(run) as folder:
        purpose: dict[str, object] = {"manifests": fingerprint(folder.index.manifests)}
        if format == "crops":
            return [_export_crops(folder, folder.data(data), out, purpose, overwrite, jobs)]
        purpose["features"] = fingerprint(list(current_features(folder).values()))
        with claimed_for(out, "export.json", purpose, _OUTPUTS, overwrite=overwrite):
            work = partial(_export_set, folder, format, out)
            return list(in_parallel(work, list(folder.index.sets()), jobs=1, title="export"))


def _export_set(folder: RunFolder, format: str, out: Path, which: SetId) -> Path:
    features = folder.path / features_file(which)
    if format == "torchmil":
        rows, data = folder.index.load(folder.manifests, which), load_bags(features)
        corners = np.split(np.column_stack([rows["x"], rows["y"]]), np.cumsum([len(bag) for bag in data.bags[:-1]]))
        with writing_folder(path := out / which.file("")) as partial_folder:
            for name, content in torchmil_files(data, corners):
                write(partial_folder / name, content)
        return path
    with writing(path := out / which.file(f".{format}")) as file:
        if format == "mat":
            write_mat(file, read_arrays(features))
        else:
            (write_bag_csv if format == "csv" else write_arff)(file, data := load_bags(features))
            if sidecar := render_sidecar(data):
                write(sidecar_path(path), sidecar)  # before the file takes its name
    return path


def _export_crops(
    folder: RunFolder, root: Path, out: Path, purpose: dict[str, object], overwrite: bool, jobs: int | None
) -> Path:
    """A window that several sets share is one file. The index comes last, so a stopped export has none."""
    index = folder.index
    sets = list(index.sets())
    plan, _ = plan_sets(folder, sets, open_sequences(index, root))

    def rows(which: SetId, numbers: list[int]) -> Iterator[tuple[object, ...]]:
        for row, number in zip(index.load(folder.manifests, which).tolist(), numbers, strict=True):
            yield _crop_file(number), which.replicate, which.name, *as_cells(Row._make(row))

    with claimed_for(out, "export.json", purpose, _OUTPUTS, overwrite=overwrite):
        (out / "index.csv").unlink(missing_ok=True)
        list(in_parallel(partial(_write_crops, out, index.bags.window), plan.tasks, jobs=jobs, title="crops"))
        with writing(out / "index.csv") as file:
            file.write(render_rows([("file", "replicate", "set", *Row._fields)]))
            file.writelines(
                render_rows(rows(which, numbers.tolist())) for which, numbers in zip(sets, plan.rows, strict=True)
            )
    return out / "index.csv"


def _write_crops(out: Path, window: int, task: Task) -> None:
    every_crop = (crop for pixels, corners in task.decoded() for crop in crops(pixels, corners, window))
    for number, crop in enumerate(every_crop, task.first):
        write(out / _crop_file(number), encode_png(crop))


def _crop_file(number: int) -> str:
    return f"crops/{number // _CROPS_IN_FOLDER:03}/{number:06}.png"
