"""Features from a user's own function of the crops."""

from collections.abc import Callable, Iterable
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from hda_mil.errors import InputError
from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors
from hda_mil.features.plan import crops
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.pictures import Pixels

CropFunction = Callable[[Pixels], ArrayLike]
"""From one frame's crops, windows × height × width × 3 in RGB, to a vector for each."""


class FunctionFeatures(FeatureKind):
    """Nothing tells when a function's code has changed, so each use of it has an identity of its own."""

    name = "function"

    def __init__(self, settings: FeatureSettings, window: int, function: CropFunction) -> None:
        super().__init__(settings, window)
        self._function = function
        self._call = uuid4().hex

    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        matrices = [self._describe_crops(crops(*frame, self.window)) for frame in frames]
        check_one_width({matrix.shape[1] for matrix in matrices})
        return np.concatenate(matrices)

    def _describe_crops(self, of_frame: Pixels) -> Vectors:
        vectors = np.array(self._function(of_frame), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(of_frame) or not vectors.size or not np.isfinite(vectors).all():
            raise InputError(
                f"The feature function must give a vector of finite numbers for each crop; for {len(of_frame)} crops "
                f"it gave shape {vectors.shape}."
            )
        return vectors

    def _parameters(self) -> dict[str, Any]:
        return {"call": self._call} | settings_replaced(self.settings)


def settings_replaced(settings: FeatureSettings) -> dict[str, Any]:
    """The recipe's settings that the function stands in for. To edit them is to ask for other features."""
    return {"in place of": settings.model_dump(exclude_defaults=True)}


def check_one_width(widths: set[int]) -> None:
    if len(widths) > 1:
        raise InputError(f"The feature function gave vectors of {min(widths)} and of {max(widths)} numbers.")
