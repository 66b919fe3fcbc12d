"""`train`: a run or any bags to a model."""

import json
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Method, gather_methods, method_id
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.features.kinds import feature_kind
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.bag_data import BagData
from hda_mil.mil.targets import as_labels
from hda_mil.models.file import check_free
from hda_mil.models.frames import WholeFrames, tile_frames
from hda_mil.models.model import Model, PictureSettings
from hda_mil.models.tiling import Tiling
from hda_mil.models.training import Material, fit_model
from hda_mil.run.folder import RECORD, RunFolder, StrPath, features_file
from hda_mil.run.ledger import check_outside
from hda_mil.run.staleness import current_features, has_own_features
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sources.bag_files import load_bags
from hda_mil.sources.dataset import read_dataset


def train(
    source: StrPath | BagData | pd.DataFrame,
    method: str = "auto",
    out: StrPath | None = None,
    *,
    data: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    **columns: Any,
) -> Model:
    """Tune a method, fit it, and set its threshold, all on training data alone.

    Parameters
    ----------
    source : path, BagData or DataFrame
        A run folder that has its features, which gives a model for pictures. Or bags, as `load_bags` takes or gives
        them, which give a model for bags only.
    method : str, default "auto"
        An id or a printed name, of any built-in method but "supervised".
    out : path, optional
        The file to which the model is saved.
    data : path, optional
        Where a run's data is, if it has moved.
    overwrite : bool, default False
        Allow `out` to replace an earlier model. No other file is ever replaced.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.
    **columns
        For a bag file or a DataFrame: `positive`, `group`, `ignore` and `keep`, as for `load_bags`.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = train("runs/mine", "MI-SVM", "mine.model")  # doctest: +SKIP
    >>> train("slides.csv", positive="tumour").predict(load_bags("new.csv").bags)  # doctest: +SKIP
    """
    chosen = _method(method)
    out = None if out is None else Path(out)
    if out:
        check_free(out, overwrite=overwrite)
    columns = {name: value for name, value in columns.items() if value not in (None, ())}
    if columns and (isinstance(source, BagData) or _is_run(source)):
        raise InputError(f"--{next(iter(columns))} is for the columns of a bag file or a DataFrame. Leave it out.")

    if isinstance(source, str | PathLike) and _is_run(source):
        with RunFolder.open(source, data) as folder:
            _check_outside(out, folder.data_folders(data))
            material = _from_run(folder, data, jobs)
    elif data is not None:
        raise InputError("--data says where a run's data is, and these bags are not a run. Leave it out.")
    else:
        if isinstance(source, str | PathLike):
            _check_outside(out, [Path(source)])  # bags may be a folder
        material = _from_bags(source if isinstance(source, BagData) else load_bags(source, **columns))

    model = fit_model(chosen, material, jobs)
    if out:
        model.save(out, overwrite=overwrite)
    return model


def _method(spelling: str) -> Method:
    [method] = gather_methods([method_id(spelling)], None)
    if method.needs_instance_labels:
        raise InputError(f"{method.id} is a reference for studies, and makes no model. Choose another, such as auto.")
    return method


def _is_run(source: object) -> bool:
    return isinstance(source, str | PathLike) and any((Path(source) / name).exists() for name in (RECORD, "manifests"))


def _check_outside(out: Path | None, data_folders: list[Path]) -> None:
    if out:
        check_outside(out, set(map(Path.resolve, data_folders)))


def _from_bags(bags: BagData) -> Material:
    training = Training.of(bags)
    labels, _ = as_labels(bags.labels, training.bags)
    negative, positive = bags.classes or labels.tolist()
    return Material(training, (negative, positive), EvaluationSettings())


def _from_run(folder: RunFolder, data: StrPath | None, jobs: int | None) -> Material:
    which = _training_set(folder)
    current_features(folder)
    path = folder.path / features_file(which)
    material = Material(Training.of(load_bags(path)), (0, 1), folder.recipe.evaluate)
    if has_own_features(folder):
        warnings.warn(
            f"{folder.path}: its features came from your own function, which a model cannot hold. "
            "This model takes bags of those features, and no pictures.",
            stacklevel=3,
        )
        return material
    pictures = _picture_settings(folder, path)
    if scheme_for(folder.index.bags).takes_every_frame:  # its bags are whole frames already
        return material._replace(pictures=pictures)
    frames = _whole_frames(folder, which, material.data, pictures, data, jobs)
    return material._replace(pictures=pictures, frames=frames)


def _training_set(folder: RunFolder) -> SetId:
    """The first replicate's set that has all rates, or else its only training set."""
    by_role = {which.role: which for which in folder.index.sets() if which.replicate == 0}
    return by_role.get(Role.SELECTION) or by_role[Role.TRAINING]


def _picture_settings(folder: RunFolder, features: Path) -> PictureSettings:
    bags, source, settings = folder.index.bags, folder.index.source, folder.recipe.features
    made_by = read_arrays(features, skip="X").get("made_by")  # which the first release did not store
    identity = feature_kind(settings, bags.window).full_identity() if made_by is None else json.loads(made_by.item())
    settings = settings.model_copy(update={"precision": identity.get("precision", settings.precision)})
    return PictureSettings(bags.window, bags.grid_stride, source.scale, source.exclude, settings, identity)


def _whole_frames(
    folder: RunFolder,
    which: SetId,
    training: Training,
    pictures: PictureSettings,
    data: StrPath | None,
    jobs: int | None,
) -> WholeFrames:
    readers = folder.readers(data)
    folder.check_pixels(readers)
    dataset = read_dataset(folder.data(data), folder.index.source)
    by_name = {(name, str(frame.key)): frame for name, each in dataset.sequences.items() for frame in each.frames}
    first_rows = folder.manifests.load(which)[training.bags.starts]
    frames = [by_name[name] for name in zip(first_rows["sequence"], first_rows["frame"], strict=True)]
    tiling = Tiling(feature_kind(pictures.features, pictures.window), pictures.stride, pictures.scale, pictures.exclude)
    return tile_frames(frames, training.labels, readers, tiling, folder.index.bags, jobs)
