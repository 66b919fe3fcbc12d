"""Compressed pictures to RGB arrays. A damaged one is an error, never grey pixels."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image

from hda_mil.core.records import Size
from hda_mil.errors import InputError

Pixels = NDArray[np.uint8]
"""Height × width × 3, in RGB order."""

MAX_PIXELS = 80_000_000
JPEG_START = b"\xff\xd8"
PNG_START = b"\x89PNG"
_NEARLY_BLACK = 16  # of 256 levels

_UPRIGHT: dict[int, Callable[[Pixels], Pixels]] = {  # by EXIF orientation
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels, -1),
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: np.rot90,
}


def possible_sizes(path: Path) -> list[Size]:
    """From the header: the size as a viewer shows the picture and, if EXIF turns it, the size as it is stored."""
    size, orientation = _header(path)
    return [(size[1], size[0]), size] if orientation >= 5 else [size]


def read_picture(path: Path, size: Size | None) -> Pixels:
    """Turned as its EXIF says, unless only the stored pixels have the annotated `size`."""
    _, orientation = _header(path)
    stored = decode(path.read_bytes(), str(path))
    upright = _UPRIGHT.get(orientation, np.asarray)(stored)
    return stored if size_of(stored) == size != size_of(upright) else np.ascontiguousarray(upright)


def _header(path: Path) -> tuple[Size, int]:
    try:
        with Image.open(path) as image:
            # Asking a PNG for EXIF that its header does not announce would decode it. OpenCV turns a TIFF itself.
            size, exif = image.size, image.getexif() if "exif" in image.info and image.format != "TIFF" else {}
            orientation = exif.get(ExifTags.Base.Orientation)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: is not a picture that can be read ({error}). Replace or remove it.") from error
    check_size(size, str(path))
    return size, orientation if orientation in _UPRIGHT else 1


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def decode(content: bytes, place: str) -> Pixels:
    """The pixels as they are stored. `place` names the picture in an error."""
    if content.startswith(JPEG_START):
        try:
            return _decode_jpeg(content, place)
        except InputError:
            # libjpeg tells only its first warning, so a harmless one can hide damage. Remove its cause and ask again.
            from hda_mil.formats.jpeg.quirks import without_quirks

            return _decode_jpeg(without_quirks(content), place)
    if content.startswith(PNG_START):
        check_size((int.from_bytes(content[16:20]), int.from_bytes(content[20:24])), place)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags) if content else None
    if pixels is None:
        raise InputError(f"{place}: the picture is damaged or in an unsupported format. Use JPEG or PNG.")
    if pixels.max() < _NEARLY_BLACK:
        _check_depth(content, place)
    return np.asarray(pixels, np.uint8)


def _check_depth(content: bytes, place: str) -> None:
    """Cameras often put 8 to 12 bits into a file of 16, and a picture alone cannot tell which value is white."""
    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if values is not None and values.dtype == np.uint16 and values.any():
        raise InputError(
            f"{place}: has 16 bits, but its values reach only {values.max():,} of 65,535, so it would be read as "
            "nearly black. Convert the pictures to 8 bits, with the same scale for all."
        )


def _decode_jpeg(content: bytes, place: str) -> Pixels:
    """Any warning of libjpeg's is an error."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(content)
        check_size((width, height), place)
        return simplejpeg.decode_jpeg(content, colorspace="RGB", strict=True)
    except InputError:
        raise
    except (ValueError, KeyError) as error:  # KeyError: a sampling scheme that it has no name for
        raise InputError(f"{place}: the JPEG is damaged ({error}). Copy it again.") from error


def check_size(size: Size, place: str) -> None:
    if not 0 < size[0] * size[1] <= MAX_PIXELS:
        raise InputError(f"{place}: claims {size[0]}×{size[1]} pixels; the limit is 1 to {MAX_PIXELS:,} in all.")


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]
