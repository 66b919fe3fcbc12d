"""A PRTools data set with the MIL toolbox's bag identifiers, as SciPy loads it."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagRule

_RULES: dict[str, BagRule] = {
    "presence": np.any,
    "first": lambda labels: labels[0],
    "majority": lambda labels: 2 * labels.sum() > len(labels),  # a tie is negative
}


def is_dataset(variable: Any) -> bool:
    return {"data", "nlab", "ident"} <= set(_fields(variable))


def identifiers(dataset: Any) -> dict[str, Any]:
    """What the data set records of each instance. `milbag` is its bag."""
    ident = dataset["ident"]
    return {name: ident.flat[0][name] for name in _fields(ident) if name != "ident"}


def instance_labels(dataset: Any) -> Array:
    classes, which = dataset["lablist"], 0
    if classes.dtype == object:  # several lists of labels; the last row says which is in use
        which = int(classes[-1, 1].item()) - 1
        classes = classes[which, 0]
    numbers = dataset["nlab"][:, which].astype(int)
    if numbers.min() < 1:
        raise ValueError("some instances have no label")
    return classes.ravel()[numbers - 1].astype(str)


def bag_rule(path: Path, dataset: Any) -> BagRule:
    """How a bag's label follows from its instances', as the toolbox's `labelset` reads the `combinerule`."""
    setting = _combinerule(dataset)
    if isinstance(setting, int | float) and setting >= 0:
        return lambda labels: _has_enough(labels, setting)
    if setting not in _RULES:
        raise InputError(f"{path}: its combinerule is {setting!r}. Set it to a number or one of {', '.join(_RULES)}.")
    return _RULES[setting]


def _has_enough(labels: Array, amount: float) -> bool:
    """`amount` is a share of the bag if it is below 1, and else a count. A lone instance decides its bag."""
    if len(labels) == 1:
        return bool(labels[0])
    return bool(labels.sum() >= (math.ceil(amount * len(labels)) if amount < 1 else amount))


def _combinerule(dataset: Any) -> Any:
    """It is at `user.mil.combinerule`, where some versions of PRTools repeat `user`."""
    value = dataset
    for name in ("user", "user", "mil", "combinerule"):
        if name in _fields(value) and np.size(value):
            value = np.ravel(value)[0][name]
        elif name != "user":
            return "presence"
    return np.ravel(value).tolist()[0] if np.size(value) else "presence"


def _fields(variable: Any) -> tuple[str, ...]:
    return np.asarray(variable).dtype.names or ()
