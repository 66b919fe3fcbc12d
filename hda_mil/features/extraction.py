"""Features for the windows of many sets at once, with each frame decoded once."""

import mmap
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from hda_mil.features.kinds.base import FeatureKind, Vectors
from hda_mil.features.kinds.function import check_one_width
from hda_mil.features.plan import Integers, Task
from hda_mil.features.resuming import FinishedTasks
from hda_mil.system.files import blamed_on
from hda_mil.system.parallel import in_parallel

_ROWS_MAPPED = 4096


class StoredVectors:
    """Every window's features, in a file and not in memory."""

    def __init__(self, file: IO[bytes], width: int) -> None:
        self._file = file
        self._width = width

    def take(self, rows: Integers) -> Vectors:
        """The features of the windows with these numbers."""
        matrix = np.empty((len(rows), self._width), np.float32)
        order = np.argsort(rows)
        for start in range(0, len(rows), _ROWS_MAPPED):  # a map holds on to every page that it has touched
            part = order[start : start + _ROWS_MAPPED]
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                matrix[part] = np.frombuffer(content, np.float32).reshape(-1, self._width)[rows[part]]
        return matrix


@contextmanager
def extracted(
    tasks: list[Task], kind: FeatureKind, *, jobs: int | None, scratch: Path, finished: FinishedTasks | None
) -> Iterator[StoredVectors]:
    """Describe every window of the tasks. The features wait in a nameless file in the folder `scratch`."""
    widths: set[int] = set()
    with blamed_on(scratch), tempfile.TemporaryFile(dir=scratch) as file:
        for matrix in _described(tasks, kind, jobs, finished):
            file.write(matrix.data)
            widths.add(matrix.shape[1])
        file.flush()
        check_one_width(widths)
        yield StoredVectors(file, widths.pop())


def _described(
    tasks: list[Task], kind: FeatureKind, jobs: int | None, finished: FinishedTasks | None
) -> Iterator[Vectors]:
    """Each task's vectors, in order: computed now, or as an earlier extraction left them."""
    done = {task.first for task in tasks if finished and finished.get(task) is not None}
    to_do = [task for task in tasks if task.first not in done]
    with closing(in_parallel(partial(_describe, kind), to_do, jobs=jobs, title="features", on="cluster")) as computed:
        for task in tasks:
            vectors = finished.get(task) if finished and task.first in done else next(computed)
            assert vectors is not None
            if finished and task.first not in done:
                finished.put(task, vectors)
            yield vectors


def _describe(kind: FeatureKind, task: Task) -> Vectors:
    return np.ascontiguousarray(kind.describe(task.decoded()))
