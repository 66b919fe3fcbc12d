"""Objects to JSON and arrays, and back. Only the classes that the caller lists are ever built.

docs/formats.md describes the result. Nothing that is read is imported or called: a name only picks a listed class.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel
from sklearn.base import BaseEstimator

from hda_mil.errors import InputError
from hda_mil.formats.arrays import Arrays


class Flattener:
    """Collects the `arrays` and `objects` within values. Each is stored once, however many values share it."""

    def __init__(self, classes: Iterable[type]) -> None:
        self._classes = set(classes)
        self._seen: dict[int, tuple[Any, dict[str, Any]]] = {}
        self.arrays: Arrays = {}
        self.objects: list[dict[str, Any]] = []

    def flatten(self, value: Any) -> Any:
        """The value as JSON."""
        if isinstance(value, np.generic):
            return {"scalar": self._add_array(np.asarray(value))}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if type(value) is list:
            return list(map(self.flatten, value))
        if type(value) is tuple:
            return {"tuple": list(map(self.flatten, value))}
        if type(value) is dict:
            return {"dict": [[self.flatten(key), self.flatten(item)] for key, item in value.items()]}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._store(value)  # the value is held, so that its id is not used again
        return self._seen[id(value)][1]

    def _store(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            return {"array": self._add_array(value)}
        if type(value) not in self._classes:
            raise InputError(f"A model file cannot hold a {type(value).__name__}. Use one of the built-in methods.")
        state = {name: self.flatten(item) for name, item in _state(value).items()}
        self.objects.append({"class": type(value).__name__, "state": state})
        return {"object": len(self.objects) - 1}

    def _add_array(self, array: np.ndarray[Any, Any]) -> str:
        if array.dtype.hasobject:
            raise InputError("A model file cannot hold an array of Python objects. Use numbers or text.")
        name = f"array_{len(self.arrays)}"
        self.arrays[name] = array
        return name


def restore(objects: list[dict[str, Any]], arrays: Arrays, classes: Iterable[type]) -> Any:
    """The last of a `Flattener`'s objects. Each can refer only to those before it."""
    by_name = {each.__name__: each for each in classes}
    built: list[Any] = []

    def value_of(stored: Any) -> Any:
        match stored:
            case None | bool() | int() | float() | str():
                return stored
            case list():
                return list(map(value_of, stored))
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(map(value_of, items))
            case {"dict": pairs}:
                return {value_of(key): value_of(item) for key, item in pairs}
            case {"scalar": name}:
                return arrays[name][()]
            case {"array": name}:
                return arrays[name]
            case {"object": number}:
                return built[number]
        raise ValueError("it holds a value of an unknown kind")

    for stored in objects:
        if stored["class"] not in by_name:
            raise ValueError(f"it names the class {stored['class']!r}, which is no part of a model")
        state = {name: value_of(item) for name, item in stored["state"].items()}
        built.append(_build(by_name[stored["class"]], state))
    return built[-1]


def _state(value: Any) -> Mapping[str, Any]:
    if isinstance(value, BaseEstimator):
        return value.plain_state() if hasattr(value, "plain_state") else vars(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict()


def _build(chosen: Any, state: dict[str, Any]) -> Any:
    """What a later release has added to a class keeps its default."""
    if not issubclass(chosen, BaseEstimator):
        return chosen(**state)
    if methods := [name for name in state if callable(getattr(chosen, name, None))]:
        raise ValueError(f"it replaces {chosen.__name__}.{methods[0]}")
    estimator = chosen()
    if hasattr(estimator, "set_plain_state"):
        estimator.set_plain_state(state)
    else:
        vars(estimator).update(state)
    return estimator
