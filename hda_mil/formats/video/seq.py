"""Norpix `.seq` video, in which HDA's frames come."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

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


class _Header(NamedTuple):
    """The fields that `_HEADER` packs, in order."""

    magic: int
    version: int
    width: int
    height: int
    bits_per_pixel: int
    bits_per_channel: int
    image_bytes: int
    image_format: int
    frame_count: int
    origin: int
    stride: int
    """From the start of one raw frame to the start of the next, in bytes."""


class SeqFile:
    """Random access to a video's frames. It holds no open file, so threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            top = file.read(_ALIGNED_START + 8)
        if len(top) < _HEADER_BYTES or int.from_bytes(top[:4], "little") != _MAGIC:
            raise InputError(f"{path}: has no Norpix header, so it is cut off or is not a .seq file.")
        header = _Header(*_HEADER.unpack_from(top))
        if header.frame_count > MAX_FRAMES:
            raise self._damaged(f"its header counts {header.frame_count:,} frames, over the limit of {MAX_FRAMES:,}")
        self._format = header.image_format
        self._count = header.frame_count
        self._start = _ALIGNED_START if header.version >= 5 else _HEADER_BYTES
        if self._format in _COMPRESSED:
            # The header's size is not used: each picture states its own, and in HDA's files the two differ.
            if top.startswith(_COMPRESSED[self._format], _HEADER_BYTES + _LENGTH_BYTES):
                self._start = _HEADER_BYTES
        else:
            self._shape = self._raw_shape(header)
            self._stride = header.stride

    def _raw_shape(self, header: _Header) -> tuple[int, int, int]:
        """The height, width and channels of uncompressed frames."""
        channels = _RAW.get(header.image_format)
        if channels is None or header.bits_per_pixel != 8 * channels:
            raise InputError(
                f"{self.path}: image format {header.image_format} at {header.bits_per_pixel} bits is not supported. "
                "Export it as JPEG, PNG, 8-bit grey or 24-bit BGR."
            )
        width, height = header.width, header.height
        check_size((width, height), str(self.path))
        if height * width * channels != header.image_bytes or header.image_bytes > header.stride:
            raise self._damaged(f"{width}×{height} pixels do not make the header's {header.image_bytes} bytes a frame")
        return height, width, channels

    def __len__(self) -> int:
        return self._count

    def check_whole(self) -> None:
        whole = len(self._whole_offsets)
        if whole < len(self):
            raise self._damaged(f"frame {whole} of the header's {len(self)} is not whole")

    def before_loss(self) -> "SeqFile":
        """The video up to its first lost frame, or all of it."""
        count = min(len(self), len(self._whole_offsets))
        part = copy(self)
        part._count = count
        return part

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
        self.check_whole()  # which finds the offsets here, once, and not in every task
        return self

    @property
    def size(self) -> Size:
        """Of frame 0, without a pass over the file."""
        with self.path.open("rb") as file:
            return size_of(self._read_frame(file, self._start, 0))

    @property
    def offsets(self) -> Sequence[int]:
        """Where each frame starts. A file that holds fewer frames than its header counts is refused."""
        self.check_whole()
        return self._whole_offsets

    @cached_property
    def _whole_offsets(self) -> Sequence[int]:
        if self._format in _COMPRESSED:
            return max((self._follow_records(trailer) for trailer in _TRAILERS), key=len)
        last = self.path.stat().st_size - int(np.prod(self._shape))
        return range(self._start, last + 1, self._stride)

    def _follow_records(self, trailer: int) -> Sequence[int]:
        """Where the whole frames start, supposing that `trailer` bytes follow each picture.

        The header does not give the trailer's length, so the caller tries each and keeps the one that reaches furthest.
        """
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
        height, width, _ = self._shape
        grey_or_rgb = grey_or_bgr[..., ::-1]
        return np.broadcast_to(grey_or_rgb, (height, width, 3)).copy()

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}. The video is cut off or damaged; copy it again.")


def write_seq(file: BinaryIO, size: Size, count: int, jpegs: Iterable[bytes]) -> None:
    """Write JPEG frames as HDA's cameras did."""
    width, height = size
    image_bytes = 3 * width * height
    header = _Header(
        magic=_MAGIC,
        version=3,
        width=width,
        height=height,
        bits_per_pixel=24,
        bits_per_channel=8,
        image_bytes=image_bytes,
        image_format=201,
        frame_count=count,
        origin=0,
        stride=image_bytes + 8,
    )
    file.write(_HEADER.pack(*header).ljust(_HEADER_BYTES, b"\0"))
    for jpeg in jpegs:
        file.write((_LENGTH_BYTES + len(jpeg)).to_bytes(_LENGTH_BYTES, "little") + jpeg + bytes(16))
