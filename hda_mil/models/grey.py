"""Models whose training pictures had no colour.

In grey pictures the channels U and V hold only rounding errors, which a learner scales up like any other feature. A
tint of one level, such as a codec leaves, is then hundreds of standard deviations. So such a model sees new pictures
in grey.
"""

import cv2
import numpy as np

from hda_mil.features.rectangles import rectangles
from hda_mil.formats.pictures import Pixels
from hda_mil.mil.bags import Array
from hda_mil.models.model import PictureSettings

_IN_GREY = {1: 88 / 270, 2: 134 / 270}  # the values of the channels U and V
_TOLERANCE = 5e-5  # grey is within 3e-6 of them, and a tint of one level about 1e-3 away


def has_no_colour(X: Array, settings: PictureSettings) -> bool:
    """Whether these are the channel features of grey windows only."""
    if settings.features.kind != "channels":
        return False
    channels = rectangles(settings.features.layout, settings.window)[:, 0]
    return all(np.abs(X[:, channels == channel] - value).max() < _TOLERANCE for channel, value in _IN_GREY.items())


def in_grey(pixels: Pixels) -> Pixels:
    """Grey pixels stay as they are."""
    return np.asarray(cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB), np.uint8)
