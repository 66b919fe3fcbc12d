"""`train`: a folder of data, a run or any bags to a model."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hda_mil.errors import InputError, NotFoundError
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import Method, gather_methods, method_id
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.formats.bag_data import BagData
from hda_mil.mil.targets import as_labels
from hda_mil.models.file import check_free
from hda_mil.models.model import Model
from hda_mil.models.training import Material, fit_model
from hda_mil.recipe import Recipe
from hda_mil.run.data_material import data_material
from hda_mil.run.folder import RECORD, RunFolder, StrPath
from hda_mil.run.ledger import check_outside
from hda_mil.run.material import run_material
from hda_mil.sources.bag_files import load_bags

_NEAR_CHANCE = 0.6


def train(
    source: StrPath | BagData | pd.DataFrame,
    method: str = "auto",
    out: StrPath | None = None,
    *,
    recipe: Recipe | None = None,
    data: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    **columns: Any,
) -> Model:
    """Tune a method, fit it, and set its threshold, all on training data alone.

    Parameters
    ----------
    source : path, BagData or DataFrame
        A folder of data as `build` takes it, or a run that has its features, which give a model for pictures. Or
        bags, as `load_bags` takes or gives them, which give a model for bags only.
    method : str, default "auto"
        An id or a printed name, of any built-in method but "supervised".
    out : path, optional
        The file to which the model is saved.
    recipe : Recipe, optional
        For a folder of data, the settings that `build` would take.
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
    >>> model = train("pictures", recipe=Recipe().changed("source.classes=defect"))  # doctest: +SKIP
    >>> model = train("runs/mine", "MI-SVM", "mine.model")  # doctest: +SKIP
    >>> train("slides.csv", positive="tumour").predict(load_bags("new.csv"))  # doctest: +SKIP
    """
    chosen = _method(method)
    out = None if out is None else Path(out)
    if out:
        check_free(out, overwrite=overwrite)
    columns = {name: value for name, value in columns.items() if value not in (None, ())}
    material = _material(source, out, recipe, data, columns, jobs)
    model = fit_model(chosen, material, jobs)
    if model.held_out and model.held_out.balanced_accuracy < _NEAR_CHANCE:
        warnings.warn(
            f"This model is hardly better than chance: its balanced accuracy on held-out training data is "
            f"{model.held_out.balanced_accuracy:.0%}. Try more data, another method or other features.",
            stacklevel=2,
        )
    if out:
        model.save(out, overwrite=overwrite)
    return model


def _material(
    source: StrPath | BagData | pd.DataFrame,
    out: Path | None,
    recipe: Recipe | None,
    data: StrPath | None,
    columns: dict[str, Any],
    jobs: int | None,
) -> Material:
    path = Path(source) if isinstance(source, str | PathLike) else None
    is_run = path is not None and _is_run(path)
    is_data = path is not None and path.is_dir() and not is_run and not _is_folder_of_bags(path)
    if path and not path.exists():
        raise NotFoundError(f"{path}: no such file or folder.")
    if columns and (is_run or is_data or isinstance(source, BagData)):
        raise InputError(
            f"--{next(iter(columns))} is for the columns of a bag file or a DataFrame. Leave it out. "
            "Of pictures, source.classes names the positive ones."
        )
    if recipe is not None and not is_data:
        raise InputError("--recipe and --set are for a folder of data, not for a run or bags. Leave them out.")
    if data is not None and not is_run:
        raise InputError("--data says where a run's data is, and this is not a run. Leave it out.")

    if path and is_run:
        with RunFolder.open(path, data) as folder:
            _check_outside(out, folder.data_folders(data))
            return run_material(folder, data, jobs)
    if path:
        _check_outside(out, [path])
    if path and is_data:
        return data_material(path, recipe or Recipe(), jobs)
    return _from_bags(source if isinstance(source, BagData) else load_bags(source, **columns))


def _method(spelling: str) -> Method:
    [method] = gather_methods([method_id(spelling)], None)
    if method.needs_instance_labels:
        raise InputError(f"{method.id} is a reference for studies, and makes no model. Choose another, such as auto.")
    return method


def _is_run(path: Path) -> bool:
    return (path / RECORD).exists() or (path / "manifests").exists()


def _is_folder_of_bags(path: Path) -> bool:
    return any(path.glob("features/*.npy"))


def _check_outside(out: Path | None, data_folders: list[Path]) -> None:
    if out:
        check_outside(out, set(map(Path.resolve, data_folders)))


def _from_bags(bags: BagData) -> Material:
    training = Training.of(bags)
    labels, _ = as_labels(bags.labels, training.bags)
    negative, positive = bags.classes or labels.tolist()
    if {negative, positive} == {"False", "True"}:  # as text, both would be true, and neither equal to a label
        negative, positive = negative == "True", positive == "True"
    headings = training.bags.column_names  # which bags have if each is a DataFrame
    names = tuple(str(name).strip() for name in headings) if headings else bags.feature_names
    return Material(training, (negative, positive), EvaluationSettings(), feature_names=names)
