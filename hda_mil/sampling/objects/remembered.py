"""Objects that are worked out once, though a frame serves many sets and replicates."""

from collections.abc import Sequence

import numpy as np

from hda_mil.core.records import Frame
from hda_mil.sampling.objects import objects_of
from hda_mil.sampling.objects.base import Objects
from hda_mil.sampling.objects.coverage import Coverage, Flags
from hda_mil.sampling.objects.lattice import LatticePlaces
from hda_mil.sampling.objects.masks import MaskObjects, covers_at
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.spacing import Point

_MOST_PIXELS = 100_000_000  # of all masks that are kept, at three bits each


class _Bits:
    """A table of flags in an eighth of its memory."""

    def __init__(self, flags: Flags) -> None:
        self._bytes = np.packbits(flags)
        self._shape = flags.shape
        self.size = flags.size

    def unpacked(self) -> Flags:
        return np.unpackbits(self._bytes, count=self.size).reshape(self._shape).view(np.bool_)


class PackedMask:
    """What placing windows needs of `MaskObjects`."""

    def __init__(self, objects: MaskObjects, frame: Frame, window: int) -> None:
        positive, negative = objects.positive_places(), objects.negative_places()
        self._positive = _Bits(positive.allowed)
        self._negative = _Bits(negative.allowed)
        self._clean = _Bits(objects.clean_pixels())
        self._step = positive.step
        self._frame_size = frame.size
        self._window = window
        self.pixel_count = self._clean.size

    def positive_places(self) -> LatticePlaces:
        return LatticePlaces(self._positive.unpacked(), self._step)

    def negative_places(self) -> LatticePlaces:
        return LatticePlaces(self._negative.unpacked(), self._step)

    def covers(self, corners: Sequence[Point]) -> list[float | None]:
        return covers_at(corners, Coverage(self._clean.unpacked(), self._frame_size, self._window))


class RememberedObjects:
    """`objects_of`, which reads each mask once while there is room. Boxes are quick enough without."""

    def __init__(self, settings: BagSettings) -> None:
        self._settings = settings
        self._masks: dict[Frame, PackedMask] = {}
        self._pixel_count = 0

    def of(self, frame: Frame) -> Objects | PackedMask:
        if frame in self._masks:
            return self._masks[frame]
        objects = objects_of(frame, self._settings)
        if not isinstance(objects, MaskObjects) or self._pixel_count >= _MOST_PIXELS:
            return objects
        self._masks[frame] = packed = PackedMask(objects, frame, self._settings.window)
        self._pixel_count += packed.pixel_count
        return packed
