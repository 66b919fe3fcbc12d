"""Small grey versions of pictures, by which pixels are compared."""

import zlib
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from hda_mil.core.records import Size
from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels, read_picture

Thumbnail = NDArray[np.uint8]
"""A square of grey levels, whatever the picture's shape."""

SIDE = 64
_MARKED_BYTES = 4096


def thumbnail(pixels: Pixels | Thumbnail, side: int) -> Thumbnail:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    return np.asarray(Image.fromarray(grey).resize((side, side), Image.Resampling.BILINEAR))


def read_thumbnail(path: Path, size: Size) -> Thumbnail | None:
    """Of a still with the annotated `size`. None if it cannot be read, which is an error only once a bag needs it."""
    try:
        with Image.open(path) as image:
            if image.format in ("JPEG", "MPO"):
                return _jpeg_thumbnail(image, size)
        return thumbnail(read_picture(path, size), SIDE)
    except (InputError, OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _jpeg_thumbnail(image: Image.Image, size: Size) -> Thumbnail:
    """A JPEG can be decoded at down to an eighth of its size, which is several times faster."""
    stored_size = image.size
    draft = image.draft("L", (2 * SIDE, 2 * SIDE))
    region = draft[1] if draft else None  # without the padding of the last blocks
    stored = image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR, region)
    upright = ImageOps.exif_transpose(stored)
    is_on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    annotated_as_stored = is_on_its_side and stored_size == size != size[::-1]  # as in `read_picture`
    return np.asarray(stored if annotated_as_stored else upright)


def file_mark(path: Path) -> str:
    """Tells one file from another without reading it whole: its length, and a checksum of its middle."""
    length = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, length - _MARKED_BYTES) // 2)
        return f"{length}-{zlib.crc32(file.read(_MARKED_BYTES)):08x}"
