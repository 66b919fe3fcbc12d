"""Compressed pictures to RGB arrays. A damaged one is an error, never grey pixels."""

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from hda_mil.errors import InputError
from hda_mil.records import Size

Pixels = NDArray[np.uint8]
"""Height × width × 3, in RGB order."""

MAX_PIXELS = 100_000_000
JPEG_START = b"\xff\xd8"
PNG_START = b"\x89PNG"


def decode(content: bytes, place: str) -> Pixels:
    """The pixels as they are stored. `place` names the picture in an error."""
    if content.startswith(JPEG_START):
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(content)
            check_size((width, height), place)
            return simplejpeg.decode_jpeg(content, colorspace="RGB", strict=True)
        except InputError:
            raise
        except (ValueError, KeyError) as error:  # KeyError: a sampling scheme that it has no name for
            raise InputError(f"{place}: the JPEG is damaged ({error}). Copy it again.") from error
    if content.startswith(PNG_START):
        check_size((int.from_bytes(content[16:20]), int.from_bytes(content[20:24])), place)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags) if content else None
    if pixels is None:
        raise InputError(f"{place}: the picture is damaged or in an unsupported format. Use JPEG or PNG.")
    return np.asarray(pixels, np.uint8)


def check_size(size: Size, place: str) -> None:
    if not 0 < size[0] * size[1] <= MAX_PIXELS:
        raise InputError(f"{place}: claims {size[0]}×{size[1]} pixels; the limit is 1 to {MAX_PIXELS:,} in all.")


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]
