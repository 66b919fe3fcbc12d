"""Features for the windows of many sets at once, with each frame decoded once."""

import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hda_mil.errors import InputError
from hda_mil.features.plan import Integers, Plan, Task, crops
from hda_mil.files import blamed_on
from hda_mil.formats.pictures import Pixels
from hda_mil.parallel import in_parallel

Describer = Callable[[Pixels, Integers], NDArray[np.float32]]
"""From a frame and its windows' top left pixels (x, y) to a row of features for each window."""
CropDescriber = Callable[[Pixels], ArrayLike]
"""From crops, windows × height × width × 3 in RGB, to a vector for each."""

_ROWS_MAPPED = 4096


@contextmanager
def extracted(
    plan: Plan, describe: Describer, *, jobs: int | None, scratch: Path
) -> Iterator[Callable[[int], NDArray[np.float32]]]:
    """A function from a set's number to its matrix. Features wait in a nameless file in `scratch`, not in memory."""
    widths: set[int] = set()
    with blamed_on(scratch), tempfile.TemporaryFile(dir=scratch) as file:
        for matrices in in_parallel(
            partial(_describe, describe), plan.tasks, jobs=jobs, title="features", on="cluster"
        ):
            file.writelines(matrix.data for matrix in matrices)
            widths |= {matrix.shape[1] for matrix in matrices}
        file.flush()
        if len(widths) > 1:
            raise InputError(f"The feature function gave vectors of {min(widths)} and of {max(widths)} numbers.")

        def matrix_of(number: int) -> NDArray[np.float32]:
            rows = plan.rows[number]
            matrix, order = np.empty((len(rows), max(widths)), np.float32), np.argsort(rows)
            for start in range(0, len(rows), _ROWS_MAPPED):  # a map holds on to every page that it has touched
                part = order[start : start + _ROWS_MAPPED]
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    matrix[part] = np.frombuffer(content, np.float32).reshape(-1, max(widths))[rows[part]]
            return matrix

        yield matrix_of


def describe_crops(describe: CropDescriber, window: int, pixels: Pixels, corners: Integers) -> NDArray[np.float32]:
    """A user's function, as a `Describer`."""
    features = np.ascontiguousarray(describe(crops(pixels, corners, window)), np.float32)
    if features.ndim != 2 or len(features) != len(corners) or not features.size or not np.isfinite(features).all():
        raise InputError(
            f"The feature function must give a vector of finite numbers for each crop; for {len(corners)} crops it "
            f"gave shape {features.shape}."
        )
    return features


def _describe(describe: Describer, task: Task) -> list[NDArray[np.float32]]:
    return [describe(pixels, corners) for pixels, corners in task.decoded()]
