"""Finished tasks of a slow extraction, kept so that a stopped one goes on where it stopped."""

from contextlib import suppress
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.features.kinds.base import Vectors
from hda_mil.features.plan import Task
from hda_mil.formats.arrays import read_arrays, save_arrays
from hda_mil.system.files import checksum, fingerprint, writing


class FinishedTasks:
    """`inputs` is all that the vectors depend on besides the task: the kind of features, and the pixels."""

    def __init__(self, folder: Path, inputs: object) -> None:
        self._folder = folder
        self._inputs = fingerprint(inputs)

    def get(self, task: Task) -> Vectors | None:
        with suppress(FileNotFoundError, InputError):  # a damaged file is simply made again
            return read_arrays(self._file(task), required=["X"])["X"]
        return None

    def put(self, task: Task, vectors: Vectors) -> None:
        with writing(self._file(task)) as file:
            save_arrays(file, {"X": vectors})

    def forget(self, tasks: list[Task]) -> None:
        for task in tasks:
            self._file(task).unlink(missing_ok=True)

    def _file(self, task: Task) -> Path:
        windows = [checksum(corners.tobytes()) for corners in task.corners]
        key = fingerprint(self._inputs, task.sequence, task.frames, windows)
        return self._folder / f"features-{key[:24]}.npz"
