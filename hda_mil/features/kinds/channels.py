"""The paper's features: the means of ten channels over 600 rectangles."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors
from hda_mil.features.rectangles import rectangles


class ChannelFeatures(FeatureKind):
    name = "channels"
    libraries = ("av", "numba", "simplejpeg")

    def rectangles(self) -> NDArray[np.int32]:
        return self._rectangles

    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        from hda_mil.features.integral import window_features  # Numba is slow to import

        return np.concatenate([window_features(*frame, self.window, self._rectangles) for frame in frames])

    def _parameters(self) -> dict[str, Any]:
        return {"layout": self.settings.layout}

    @cached_property
    def _rectangles(self) -> NDArray[np.int32]:
        return rectangles(self.settings.layout, self.window)
