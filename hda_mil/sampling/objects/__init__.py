"""Where the objects are in a frame, and so which windows are positive and which negative."""

from hda_mil.core.records import Frame
from hda_mil.sampling.objects.base import Objects
from hda_mil.sampling.objects.boxes import BoxObjects
from hda_mil.sampling.objects.masks import MaskObjects
from hda_mil.sampling.settings import BagSettings


def objects_of(frame: Frame, settings: BagSettings) -> Objects:
    """By the frame's mask, which this reads, or by its boxes."""
    if frame.mask is not None and settings.regions != "boxes":
        return MaskObjects(frame, frame.mask, settings.window, settings.min_cover)
    return BoxObjects(frame, settings.window)
