"""The model file: arrays and a JSON header in a `.npz` file, with a version and a checksum, and no pickle."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np

from hda_mil import __version__, mil
from hda_mil.errors import InputError, NotFoundError
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.arrays import Arrays, read_arrays, save_arrays
from hda_mil.mil.auto.committee import Committee
from hda_mil.mil.auto.decision import Decision
from hda_mil.mil.auto.forest import Forest
from hda_mil.mil.auto.mixture import InstanceRatios
from hda_mil.mil.bags import Bags
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.fitted import CalibratedSVM, FittedSVM
from hda_mil.mil.svm.kernels import Kernel
from hda_mil.models.model import HeldOut, Model, PictureSettings
from hda_mil.models.plain import Flattener, restore
from hda_mil.models.shortlist import Shortlist
from hda_mil.models.sizes import BagSizes
from hda_mil.system.files import check_version, checksum, fingerprint, writing

VERSION = 1

# The names of these classes and of their fields are the format. To rename or remove one, raise VERSION, and upgrade
# older headers in `load_model`. A new field needs only a default.
CLASSES = (
    Model,
    PictureSettings,
    FeatureSettings,
    BagSizes,
    HeldOut,
    Shortlist,
    # The learners
    mil.ABMIL,
    mil.AutoMIL,
    mil.BagMarginSVM,
    mil.CLAM,
    mil.DSMIL,
    mil.GammaRule,
    mil.InstanceMarginSVM,
    mil.MILES,
    mil.MInD,
    mil.SetKernelSVM,
    mil.SingleInstanceSVM,
    mil.TransMIL,
    # Their parts
    Bags,
    CalibratedSVM,
    Committee,
    Decision,
    FittedSVM,
    Forest,
    InstanceRatios,
    Kernel,
    Scaler,
    Sigmoid,
)

_HEADER = "hda_mil_model"


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `train` saved. No code from the file is run, and neither the run nor the data is needed.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Model
        It predicts the same as the model that was saved.

    Raises
    ------
    InputError
        If the file is missing or damaged, is no model, or is from a later release.

    Examples
    --------
    >>> model = load_model("musk.model")  # doctest: +SKIP
    >>> model.predict_proba(load_bags("new.csv"))  # doctest: +SKIP
    """
    path = Path(path)
    if not path.exists():
        raise NotFoundError(f"{path}: no such file.")
    if not _is_model(path):
        raise InputError(f"{path}: is not a model, or is damaged or cut off. Give a file that `hda-mil train` wrote.")
    arrays = read_arrays(path, required=(_HEADER, "model_version", "checksum"))
    check_version(path, arrays["model_version"].tolist(), VERSION)
    if arrays.pop("checksum").tolist() != _checksum(arrays):
        raise InputError(f"{path}: is damaged: its checksum does not match. Copy it again, or train again.")
    try:
        model = restore(json.loads(arrays[_HEADER].tobytes())["objects"], arrays, CLASSES)
        _check_works(model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # parts that do not fit together can fail in any way
        raise InputError(f"{path}: is damaged ({error}). Copy it again, or train again.") from error
    return model


def save_model(model: Model, path: Path, *, overwrite: bool) -> None:
    check_free(path, overwrite=overwrite)
    arrays = _as_arrays(model)
    with writing(path) as file:
        save_arrays(file, arrays | {"checksum": _checksum(arrays)})


def model_checksum(model: Model) -> str:
    return _checksum(_as_arrays(model))


def _as_arrays(model: Model) -> Arrays:
    flattener = Flattener(CLASSES)
    flattener.flatten(model)
    header = json.dumps({"release": __version__, "objects": flattener.objects}, allow_nan=False)
    return {"model_version": np.array(VERSION), _HEADER: np.frombuffer(header.encode(), np.uint8)} | flattener.arrays


def check_free(path: Path, *, overwrite: bool) -> None:
    """Only a model is ever replaced, and only with `overwrite`."""
    if not os.path.lexists(path):
        return
    if not _is_model(path):
        raise InputError(f"{path}: is in the way, and is not a model, so it is never replaced. Choose another name.")
    if not overwrite:
        raise InputError(f"{path}: holds a model already. Choose another name, or pass --overwrite.")


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_HEADER}.npy" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def _checksum(arrays: Arrays) -> str:
    return fingerprint({name: (each.dtype.str, each.shape, checksum(each.tobytes())) for name, each in arrays.items()})


def _check_works(model: Model) -> None:
    """A model that cannot score a bag is refused now, and not in the middle of a job."""
    bag = np.zeros((2, model.n_features))
    model.predict([bag])
    if not np.isfinite(model.decision_function([bag])).all():
        raise ValueError("its scores are not numbers")
