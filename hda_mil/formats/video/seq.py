"""Norpix `.seq` video, in which HDA's frames come."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hda_mil.core.records import MAX_FRAMES, Size
from hda_mil.errors import InputError
from hda_mil.formats.pictures import JPEG_START, PNG_START, Pixels, check_size, decode, size_of

_MAGIC = 0xFEED
_HEADER_BYTES = 1024
_ALIGNED_START = 8192  # from header version 5, frames may start on a disk sector
_HEADER = struct.Struct("<I24xI516x9I")
_LENGTH_BYTES = 4
_TRAILERS = (8, 16)
_COMPRESSED = {102: JPEG_START, 201: JPEG_START, 1: PNG_START, 2: PNG_START}  # format: how a picture starts
_RAW = {100: 1, 200: 3}  # format: bytes a pixel


class SeqFile:
    """Random access to a video's frames. It holds no open file, so threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            header = file.read(_ALIGNED_START + 8)
        if len(header) < _HEADER_BYTES or int.from_bytes(header[:4], "little") != _MAGIC:
            raise InputError(f"{path}: has no Norpix header, so it is cut off or is not a .seq file.")
        _, version, width, height, depth, _, image_bytes, self._format, count, _, stride = _HEADER.unpack_from(header)
        if count > MAX_FRAMES:
            raise self._damaged(f"its header counts {count:,} frames, over the limit of {MAX_FRAMES:,}")
        self._count: int = count
        self._start = _ALIGNED_START if version >= 5 else _HEADER_BYTES
        if self._format in _COMPRESSED:
            if header.startswith(_COMPRESSED[self._format], _HEADER_BYTES + _LENGTH_BYTES):
                self._start = _HEADER_BYTES
            return  # each picture states its own size, and HDA's headers state another
        if _RAW.get(self._format) != depth / 8:
            raise InputError(
                f"{path}: image format {self._format} at {depth} bits is not supported. "
                "Export it as JPEG, PNG, 8-bit grey or 24-bit BGR."
            )
        check_size((width, height), str(path))
        self._shape = (height, width, _RAW[self._format])
        if not height * width * _RAW[self._format] == image_bytes <= stride:
            raise self._damaged(f"{width}×{height} pixels do not make the header's {image_bytes} bytes a frame")
        self._stride: int = stride

    def __len__(self) -> int:
        return self._count

    def read(self, frames: Iterable[int]) -> Iterator[Pixels]:
        with self.path.open("rb") as file:
            for frame in frames:
                if not 0 <= frame < len(self):
                    raise self._damaged(f"has {len(self)} frames, so frame {frame} is missing")
                yield self._read_frame(file, self.offsets[frame], frame)

    def start_for(self, frame: int) -> int:
        """The frame at which decoding starts in order to reach `frame`."""
        return frame

    def only(self, frames: Iterable[int]) -> "SeqFile":
        """A video that reaches these frames without another pass over the file."""
        self.offsets  # noqa: B018 (found here, once, and not in every task)
        return self

    @property
    def size(self) -> Size:
        """Of frame 0, without a pass over the file."""
        with self.path.open("rb") as file:
            return size_of(self._read_frame(file, self._start, 0))

    @cached_property
    def offsets(self) -> Sequence[int]:
        """Where each frame starts. A file that holds fewer frames than its header counts is refused."""
        offsets: Sequence[int]
        if self._format in _COMPRESSED:
            offsets = max((self._follow_records(trailer) for trailer in _TRAILERS), key=len)
        else:
            last = self.path.stat().st_size - int(np.prod(self._shape))
            offsets = range(self._start, last + 1, self._stride)
        if len(offsets) < len(self):
            raise self._damaged(f"frame {len(offsets)} of the header's {len(self)} is not whole")
        return offsets

    def _follow_records(self, trailer: int) -> Sequence[int]:
        """The chain of whole records, if each ends in `trailer` bytes. The header does not say how many."""
        signature, end = _COMPRESSED[self._format], self.path.stat().st_size
        offsets = array("q")
        offset = self._start
        with self.path.open("rb", buffering=0) as file:
            while len(offsets) < len(self):
                file.seek(offset)
                head = file.read(_LENGTH_BYTES + len(signature))
                length = int.from_bytes(head[:_LENGTH_BYTES], "little")
                if head[_LENGTH_BYTES:] != signature or not len(head) < length <= end - offset:
                    break
                offsets.append(offset)
                offset += length + trailer
        return offsets

    def _read_frame(self, file: BinaryIO, offset: int, frame: int) -> Pixels:
        file.seek(offset)
        compressed = self._format in _COMPRESSED
        if compressed:
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little") - _LENGTH_BYTES
        else:
            length = int(np.prod(self._shape))
        if not 0 < length <= self.path.stat().st_size - file.tell():
            raise self._damaged(f"frame {frame} is not whole")
        content = file.read(length)
        if compressed:
            return decode(content, f"{self.path}, frame {frame}")
        grey_or_bgr = np.frombuffer(content, np.uint8).reshape(self._shape)
        return np.broadcast_to(grey_or_bgr[..., ::-1], (*self._shape[:2], 3)).copy()

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}. The video is cut off or damaged; copy it again.")


def write_seq(file: BinaryIO, size: Size, count: int, jpegs: Iterable[bytes]) -> None:
    """Write JPEG frames as HDA's cameras did."""
    image_bytes = 3 * size[0] * size[1]
    header = _HEADER.pack(_MAGIC, 3, *size, 24, 8, image_bytes, 201, count, 0, image_bytes + 8)
    file.write(header.ljust(_HEADER_BYTES, b"\0"))
    for jpeg in jpegs:
        file.write((_LENGTH_BYTES + len(jpeg)).to_bytes(_LENGTH_BYTES, "little") + jpeg + bytes(16))
