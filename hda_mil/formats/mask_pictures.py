"""A picture that is a mask, read as one whole number for each pixel."""

from enum import Enum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from hda_mil.core.mask_values import COLOUR
from hda_mil.errors import InputError
from hda_mil.formats.pictures import check_size

Values = NDArray[np.integer]
"""Height × width."""

_WHITE = 255


class Palettes(Enum):
    """Which palettes give their grey levels in place of their indices. Programs that shrink PNGs make such palettes."""

    NONE = auto()
    BLACK_THEN_WHITE = auto()
    GREY = auto()


def read_mask_values(path: Path, as_grey: Palettes = Palettes.NONE) -> Values:
    """Grey levels, a palette's indices, or `COLOUR` plus a colour's 0xRRGGBB. One-bit masks give 0 and 255."""
    try:
        with Image.open(path) as image:
            check_size(image.size, str(path))
            if "exif" in image.info:
                ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "P" and _is_among(as_grey, image.getpalette() or []):
                return np.asarray(image.convert("L"))
            return _values(image)
    except InputError:
        raise
    except MemoryError as error:  # Pillow asks for as many bytes as a chunk of a PNG claims to have
        raise InputError(f"{path}: is damaged, or too large for the free memory. Save it again as a PNG.") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: is not a mask that can be read ({error}). Save it again as a PNG.") from error


def distinct(values: Values) -> list[int]:
    """In rising order."""
    if values.dtype == np.uint8:
        return np.flatnonzero(Image.fromarray(values).histogram()).tolist()
    return np.unique(values).tolist()


def _is_among(palettes: Palettes, colours: list[int]) -> bool:
    if palettes is Palettes.GREY:
        return colours[0::3] == colours[1::3] == colours[2::3]
    return palettes is Palettes.BLACK_THEN_WHITE and colours == [0, 0, 0, _WHITE, _WHITE, _WHITE]


def _values(image: Image.Image) -> Values:
    if image.mode in ("L", "P"):
        return np.asarray(image)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    if image.mode.startswith(("I", "F")):
        numbers = np.asarray(image)
        if not np.all((numbers >= 0) & (numbers < COLOUR) & (numbers == np.floor(numbers))):
            raise ValueError("its values are not whole numbers from 0 up")
        return numbers.astype(np.int32)
    return _from_colours(np.asarray(image.convert("RGBA")))


def _from_colours(pixels: NDArray[np.uint8]) -> Values:
    """What is transparent is 0. Where the rest is all black or all white, the mask is the opacity itself."""
    red, green, blue, opacity = np.moveaxis(pixels, 2, 0)
    values: Values = np.ascontiguousarray(red)
    is_grey = (red == green) & (green == blue)
    if not is_grey.all():
        colours = COLOUR + (red.astype(np.int32) << 16) + (green.astype(np.int32) << 8) + blue
        values = np.where(is_grey, red, colours)
    if opacity.min() == _WHITE:
        return values
    visible = values[opacity > 0]
    if np.all(visible == 0) or np.all(visible == _WHITE):
        return np.ascontiguousarray(opacity)
    return np.where(opacity > 0, values, 0)
