"""The paper's features: the means of ten channels over 600 rectangles."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors
from hda_mil.features.rectangles import rectangles
from hda_mil.system.memory import keep_freed_memory


class ChannelFeatures(FeatureKind):
    name = "channels"
    setting_names = ("layout",)
    libraries = ("av", "numba", "simplejpeg")

    def rectangles(self) -> NDArray[np.int32]:
        return self._rectangles

    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        from hda_mil.features.integral import window_features  # Numba is slow to import

        keep_freed_memory()
        return np.concatenate([window_features(*frame, self.window, self._rectangles) for frame in frames])

    def summary(self, identity: Mapping[str, Any]) -> str:
        return "The features are integral channel features: means of colour and gradients over 600 rectangles."

    @cached_property
    def _rectangles(self) -> NDArray[np.int32]:
        return rectangles(self.settings.layout, self.window)
