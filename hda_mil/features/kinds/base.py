"""What every kind of features provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hda_mil.features.plan import Integers
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.pictures import Pixels

Vectors = NDArray[np.float32]
"""Windows × features."""
FrameWindows = tuple[Pixels, Integers]
"""A frame, and the top left pixels (x, y) of some windows in it."""


class FeatureKind(ABC):
    """A way to turn each window into a vector. Making one is cheap, and it can be sent to another process."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Of the algorithm. Raise it with any change to the values, so that stored features are made again."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """Those whose versions the report names."""
    setting_names: ClassVar[tuple[str, ...]] = ()
    """The keys of the recipe's `[features]` table that it uses, besides `kind`."""
    is_slow: ClassVar[bool] = False
    """If so, each finished task is saved, and a stopped extraction goes on from there."""

    def __init__(self, settings: FeatureSettings, window: int) -> None:
        self.settings = settings
        self.window = window

    def identity(self) -> dict[str, Any]:
        """All that decides the values, besides the pixels. Features with another identity are out of date."""
        return {"kind": self.name, "version": self.version} | self._parameters()

    def full_identity(self) -> dict[str, Any]:
        """`identity`, with what is known only once the work can begin, such as the checksum of fetched weights."""
        return self.identity()

    def summary(self, identity: Mapping[str, Any]) -> str:
        """A sentence for the report, from the full identity with which the features were made."""
        return f"The features are of the kind {self.name}."

    def rectangles(self) -> NDArray[np.int32]:
        """For each feature: channel, x, y, width and height. It is empty if the features are not of rectangles."""
        return np.empty((0, 5), np.int32)

    @abstractmethod
    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        """A row for each window of each frame, in order."""

    def _parameters(self) -> dict[str, Any]:
        return self.settings.model_dump(include=set(self.setting_names))
