"""Finished work, filed under a fingerprint of everything that it depends on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import METHODS, Candidate
from hda_mil.formats.arrays import Arrays, read_arrays, save_arrays
from hda_mil.system.files import fingerprint, writing

_VERSION = "algorithm_version"  # the name under which a file records `Method.version`
_installed_version = cache(metadata.version)
_lenders: ContextVar[Sequence[Path]] = ContextVar("lenders", default=())


@contextmanager
def borrowing_from(folders: Sequence[Path]) -> Iterator[None]:
    """Within this, a cache copies what it lacks from the caches in these folders, if one has it."""
    token = _lenders.set(folders)
    try:
        yield
    finally:
        _lenders.reset(token)


class Cache:
    """Finished fits. `common_inputs` is what they all depend on, such as the versions of the libraries.

    Work with a user's own estimator is only held in memory, since we cannot tell when its code has changed.
    """

    def __init__(self, folder: Path | None, common_inputs: object) -> None:
        self._folder, self._common_inputs = folder, common_inputs
        self._held: dict[str, Arrays] = {}

    def get(self, candidates: list[Candidate], *inputs: object) -> Arrays | None:
        """What was stored for these candidates of one method and these inputs, or None."""
        key, path = self._place(candidates, inputs)
        if key not in self._held and path:
            if stored := _read(path):
                self._held[key] = stored
            else:
                self._borrow(path.name, candidates, inputs)
        return self._held.get(key)

    def put(self, arrays: Mapping[str, Any], candidates: list[Candidate], *inputs: object) -> None:
        key, path = self._place(candidates, inputs)
        self._held[key] = {name: np.asarray(value) for name, value in arrays.items()}
        if path:
            with writing(path) as file:
                save_arrays(file, {**arrays, _VERSION: candidates[0].method.version})

    def _borrow(self, name: str, candidates: list[Candidate], inputs: tuple[object, ...]) -> None:
        for folder in _lenders.get():
            if stored := _read(folder / name):
                self.put(stored, candidates, *inputs)
                return

    def _place(self, candidates: list[Candidate], inputs: object) -> tuple[str, Path | None]:
        """The key of some work, and its file if it has one."""
        method = candidates[0].method
        settings = [repr(each.settings) for each in candidates]
        versions = method.version, *map(_installed_version, method.libraries)
        key = fingerprint(method.id, versions, settings, self._common_inputs, inputs)
        if self._folder is None or METHODS.get(method.id) is not method:
            return key, None
        return key, self._folder / f"{method.id}-{key[:24]}.npz"


def _read(path: Path) -> Arrays | None:
    with suppress(FileNotFoundError, InputError):  # a damaged entry is simply made again
        return {name: array for name, array in read_arrays(path).items() if name != _VERSION}
    return None
