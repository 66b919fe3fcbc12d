"""Checks of a learner's parameters."""

from numbers import Integral, Real

import numpy as np

from hda_mil.errors import InputError


def check_positive(name: str, value: object, kind: type = Real) -> None:
    if not (isinstance(value, kind) and 0 < value < np.inf):  # type: ignore[operator]
        raise InputError(f"{name} must be a positive {'integer' if kind is Integral else 'number'}, not {value!r}.")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
