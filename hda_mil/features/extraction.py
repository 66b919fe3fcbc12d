"""Features for the windows of many sets at once, with each frame decoded once."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hda_mil.errors import InputError
from hda_mil.features.plan import Integers, Plan, Task, crops
from hda_mil.formats.pictures import Pixels
from hda_mil.parallel import in_parallel

Describer = Callable[[Pixels, Integers], NDArray[np.float32]]
"""From a frame and its windows' top left pixels (x, y) to a row of features for each window."""
CropDescriber = Callable[[Pixels], ArrayLike]
"""From crops, windows × height × width × 3 in RGB, to a vector for each."""


def extract(plan: Plan, describe: Describer, *, jobs: int | None, scratch: Path) -> Iterator[NDArray[np.float32]]:
    """A matrix for each set. Features wait in a nameless file in `scratch`, so memory holds one set at a time."""
    shapes = []
    with tempfile.TemporaryFile(dir=scratch) as file:
        for matrices in in_parallel(partial(_describe, describe), plan.tasks, jobs=jobs, title="features"):
            file.writelines(matrix.data for matrix in matrices)
            shapes += [matrix.shape for matrix in matrices]
        file.flush()
        counts, widths = zip(*shapes, strict=True)
        if len(set(widths)) > 1:
            raise InputError(f"The feature function gave vectors of {min(widths)} and of {max(widths)} numbers.")
        for rows in plan.rows:
            yield np.asarray(np.memmap(file, np.float32, "r", shape=(sum(counts), widths[0]))[rows])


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
