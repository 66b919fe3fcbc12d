"""Signatures of pixels: enough to tell another video or picture from the same one encoded anew."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hda_mil.core.records import Frame, Size
from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels
from hda_mil.sources.pixels import FrameReader
from hda_mil.sources.thumbnails import Thumbnail, file_mark, read_thumbnail, thumbnail
from hda_mil.sources.tree import inside
from hda_mil.system.parallel import in_parallel

_SIDE = 9
_SIGNED_FRAMES = 6  # of a video
_SMALLEST_REGION = 48  # pixels a side, so that a cell of its thumbnail averages the noise of encoding away
_FRAME_TOLERANCE = 24  # grey levels in a cell; H.264 at CRF 42 costs up to 15
_STILL_TOLERANCE = 16  # with no close-up, so the cells are larger and steadier
_NOISE = 2  # grey levels that say nothing
_CURE = "Use the pixels that were annotated (they may be encoded anew), or build again with --overwrite."

_Levels = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{108}$")]
"""A thumbnail of 9 × 9 grey levels, in Base64."""
_Edge = Annotated[int, Field(ge=0)]
_Region = tuple[_Edge, _Edge, _Edge, _Edge]
"""Left, top, right and bottom."""


class FrameSignature(NamedTuple):
    frame: Annotated[int, Field(ge=0)]
    whole: _Levels
    region: _Region
    """Around a box that moves, where the same scene looks different at another time."""
    close_up: _Levels


class StillSignature(NamedTuple):
    mark: str
    """The `file_mark`. While it stays the same, the picture need not be decoded."""
    whole: _Levels


def sign_still(mark: str, picture: Thumbnail) -> StillSignature:
    return StillSignature(mark, _levels(picture))


def sign_video(reader: FrameReader, frames: Sequence[Frame]) -> list[FrameSignature]:
    """Signatures of a few frames. Damage ends the list, and is an error only once a bag needs such a frame."""
    regions = dict(_telling_regions(frames))
    signatures = []
    with suppress(InputError):
        for (frame, region), pixels in zip(regions.items(), reader.read(list(map(str, regions))), strict=True):
            signatures.append(FrameSignature(frame, _levels(pixels), region, _levels(_cut(pixels, region))))
    return signatures


def check_video(reader: FrameReader, signatures: Sequence[FrameSignature]) -> None:
    """Refuse another video, and the same one with its frames shifted."""
    frames = [str(signature.frame) for signature in signatures]
    distances = [_frame_distance(*pair) for pair in zip(signatures, reader.read(frames), strict=True)]
    for signature, distance in zip(signatures, distances, strict=True):
        if distance > _FRAME_TOLERANCE:
            raise InputError(
                f"{reader.path}: is not the video from which the manifests were made, or its frames have shifted: "
                f"frame {signature.frame} shows something else. {_CURE}"
            )
    if sum(distances) > _NOISE * len(distances):
        for step, when in ((-1, "early"), (1, "late")):
            if _fits_better_shifted(reader, signatures, distances, step):
                raise InputError(f"{reader.path}: its frames come {when}, compared with the manifests' video. {_CURE}")


def check_stills(folder: Path, sizes: Mapping[str, Size], signatures: Mapping[str, StillSignature]) -> None:
    """Refuse other pictures under the same names. One that is absent or unreadable is left to its reader."""

    def is_another(name: str) -> bool:
        picture = read_thumbnail(paths[name], sizes[name])
        return picture is not None and _distance(signatures[name].whole, picture) > _STILL_TOLERANCE

    paths = {name: inside(folder, name) for name in signatures if name in sizes}
    changed = [name for name, path in paths.items() if path.is_file() and file_mark(path) != signatures[name].mark]
    verdicts = in_parallel(is_another, changed, jobs=None, title="comparing pictures")
    others = [name for name, verdict in zip(changed, verdicts, strict=True) if verdict]
    if others:
        more = f", nor are {len(others) - 1} more in its folder" if len(others) > 1 else ""
        raise InputError(f"{paths[others[0]]}: is not the picture from which the manifests were made{more}. {_CURE}")


def _telling_regions(frames: Sequence[Frame]) -> Iterator[tuple[int, _Region]]:
    """From each stretch of the frames with boxes, the one whose largest box has moved most."""
    shown = [i for i, frame in enumerate(frames) if frame.annotations] or list(range(len(frames)))
    regions = {i: _around_largest_box(frames[i]) for i in shown}

    def movement(i: int) -> int:
        before = regions.get(i - 1, regions[i])
        return sum(abs(edge - earlier) for edge, earlier in zip(regions[i], before, strict=True))

    for stretch in np.array_split(shown, min(_SIGNED_FRAMES, len(shown))):
        chosen = max(stretch.tolist(), key=movement)
        yield int(frames[chosen].key), regions[chosen]


def _around_largest_box(frame: Frame) -> _Region:
    width, height = frame.size
    if not frame.annotations:
        return 0, 0, width, height
    box = max((found.box for found in frame.annotations), key=lambda box: box.width * box.height)
    left, right = _widened(box.x, box.width, width)
    top, bottom = _widened(box.y, box.height, height)
    return left, top, right, bottom


def _widened(start: float, length: float, limit: int) -> tuple[int, int]:
    """A span with a margin, so that it holds the object's outline, moved to lie between 0 and `limit`."""
    wider = min(limit, max(_SMALLEST_REGION, round(1.25 * length)))
    first = min(max(0, round(start + (length - wider) / 2)), limit - wider)
    return first, first + wider


def _fits_better_shifted(
    reader: FrameReader, signatures: Sequence[FrameSignature], distances: Sequence[float], step: int
) -> bool:
    """Slow movement changes a frame less than encoding may, but then a neighbour fits much better."""
    frames = [str(signature.frame + step) for signature in signatures if signature.frame + step >= 0]
    skipped = len(signatures) - len(frames)
    shifted: list[float] = []
    with suppress(InputError):  # the last frame has no next one
        for signature, pixels in zip(signatures[skipped:], reader.read(frames), strict=True):
            shifted.append(_frame_distance(signature, pixels))
    return sum(shifted) < sum(distances[skipped:][: len(shifted)]) / 2


def _frame_distance(signature: FrameSignature, pixels: Pixels) -> float:
    return max(_distance(signature.whole, pixels), _distance(signature.close_up, _cut(pixels, signature.region)))


def _cut(pixels: Pixels, region: _Region) -> Pixels:
    left, top, right, bottom = region
    part = pixels[top:bottom, left:right]
    return part if part.size else pixels


def _levels(picture: Pixels | Thumbnail) -> str:
    return b64encode(thumbnail(picture, _SIDE).tobytes()).decode()


def _distance(levels: str, picture: Pixels | Thumbnail) -> float:
    """The largest difference in a cell, in grey levels.

    Encoders mix up the ranges 16–235 and 0–255, so that much change of contrast and brightness is not counted.
    """
    then = np.frombuffer(b64decode(levels), np.uint8).astype(float)
    now = thumbnail(picture, _SIDE).ravel().astype(float)
    gain = np.clip((then.std() + 1) / (now.std() + 1), 219 / 255, 255 / 219)
    difference = (then - 128) - gain * (now - 128)
    offset = np.clip(np.median(difference), -20, 20)
    return float(np.abs(difference - offset).max())
