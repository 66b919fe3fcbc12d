"""Decoding a stretch of a video, with proof that each frame is the right one and is whole.

Packets are numbered in the order of the file. The decoder is given that number as the packet's time and hands it back
on the frame, so a frame that goes missing is noticed whatever the file's own timestamps are worth.
"""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import av
from av.container import InputContainer
from av.stream import Disposition

from hda_mil.errors import InputError
from hda_mil.formats.pictures import check_size, decode
from hda_mil.formats.video.skipping import in_between, is_unreferenced

Packet: TypeAlias = "av.Packet[Any]"

MAX_REORDERING = 17
"""A frame is shown at most so many frames before one that it is predicted from."""

_WORTH_SEEKING = 64  # packets
_WIPED = {"h264": bytes(16), "hevc": bytes(16), "mjpeg": bytes(16), "vp9": bytes(64)}
"""Runs of zeros that suggest damage. H.264 and HEVC escape them, and in VP9 they would be thousands of 0 decisions."""


class Key(NamedTuple):
    """A packet at which decoding can start, and how to know it after a seek."""

    packet: int
    time: int
    position: int
    size: int


class Stretch(NamedTuple):
    """The frames from one key frame up to the next."""

    first: int
    """The number of its first frame."""
    key: Key
    packets: Sequence[int]
    """Of each frame, in the order in which they are shown."""
    end: int
    """The first packet that it does not need."""


class DamageError(Exception):
    def __init__(self, frame: int) -> None:
        self.frame = frame


@contextmanager
def opened(path: Path) -> Iterator["Decoder"]:
    decoder = Decoder(path)
    try:
        yield decoder
    finally:
        decoder.container.close()


class Decoder:
    """An open video. One thread uses it at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()

    def _open(self) -> None:
        cure = "Copy it again, convert it, or extract its frames."
        try:
            self.container: InputContainer = av.open(self.path.absolute(), "r", container_options={"fflags": "+genpts"})
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: cannot be opened as a video ({error.strerror}). {cure}") from error
        videos = [each for each in self.container.streams.video if not each.disposition & Disposition.attached_pic]
        if not videos or videos[0].codec_context is None:
            self.container.close()
            raise InputError(f"{self.path}: holds no video that can be decoded. {cure}")
        self.stream = videos[0]
        self.codec = self.stream.codec_context
        if self.codec.width:
            check_size((self.codec.width, self.codec.height), str(self.path))
        # H.264 marks the frames that it conceals, and "explode" would refuse its sound streams that were trimmed.
        self.codec.options = {"err_detect": "crccheck" if self.codec.name == "h264" else "crccheck+explode"}
        self.codec.thread_count = 1  # with more, such marks get lost
        self._packets = self.demux()
        self._next = 0

    def demux(self) -> Iterator[Packet]:
        return (packet for packet in self.container.demux(self.stream) if packet.size)

    def frames(self, stretch: Stretch, wanted: Collection[int]) -> Iterator[av.VideoFrame]:
        """The stretch's frames with these numbers, in rising order.

        Each is held back until those that it may be predicted from have also come out whole.
        """
        needed = stretch.packets[: max(wanted) + 1 - stretch.first]
        kept = {needed[number - stretch.first] for number in wanted}
        last_needed = max(needed)
        end = min((packet for packet in stretch.packets if packet > last_needed), default=stretch.end)
        members = set(stretch.packets)
        spare = in_between(stretch.packets) - kept if self.codec.name == "h264" else set()
        skipped: set[int] = set()
        expected = (each for each in enumerate(needed, stretch.first) if each[1] not in skipped)
        number = stretch.first
        held: deque[tuple[int, av.VideoFrame]] = deque()
        try:
            for frame in self._decode(stretch.key, end, spare, skipped):
                is_first = number == stretch.first
                if is_first and frame.pts not in members:
                    continue  # it is shown before the key frame, and belongs to the stretch before
                if frame.is_corrupt or (is_first and stretch.first > 0 and not frame.key_frame):
                    raise DamageError(number)
                if due := next(expected, None):
                    number, packet = due
                    if frame.pts != packet:
                        raise DamageError(number)
                    if packet in kept:
                        held.append((number, frame))
                    number += 1
                delay = MAX_REORDERING if self.codec.has_b_frames else 0
                while held and held[0][0] + delay < number < stretch.first + len(needed):
                    yield held.popleft()[1]
        except (av.FFmpegError, InputError) as error:
            raise DamageError(number) from error
        if next(expected, None):
            raise DamageError(number)
        yield from (frame for _, frame in held)

    def decode(self, number: int, packet: Packet) -> list[av.VideoFrame]:
        """The frames that are ready after this packet. Each has the number of its own packet as `pts`."""
        self._check(packet)
        packet.pts = number
        packet.dts = None
        return self.codec.decode(packet)

    def _check(self, packet: Packet) -> None:
        """Look for the wiped bytes that FFmpeg would decode without complaint."""
        codec = self.codec.name
        if codec in _WIPED and _WIPED[codec] in bytes(packet).rstrip(b"\0"):  # zeros at the end may be padding
            if codec != "mjpeg":
                raise InputError(f"{self.path}: a packet holds a run of zeros that no encoder writes.")
            decode(bytes(packet), str(self.path))  # a flat picture may hold them too, so libjpeg is asked

    def _decode(self, key: Key, end: int, spare: set[int], skipped: set[int]) -> Iterator[av.VideoFrame]:
        """Of the `spare` packets, those that no frame refers to are not decoded, but added to `skipped`."""
        self._go_to(key)
        if self.codec.is_open:
            self.codec.flush_buffers()
        while self._next < end and (packet := next(self._packets, None)) is not None:
            number = self._next
            self._next += 1
            if number in spare and is_unreferenced(bytes(packet), self.codec.extradata):
                self._check(packet)
                skipped.add(number)
            else:
                yield from self.decode(number, packet)
        yield from self.codec.decode(None)

    def _go_to(self, key: Key) -> None:
        """Make the key's packet the next. Where seeking does not find it, count packets from the start."""
        is_near = 0 <= key.packet - self._next < _WORTH_SEEKING
        if not is_near and not self._seek(key):
            self.container.close()
            self._open()
        while self._next < key.packet:
            next(self._packets, None)
            self._next += 1

    def _seek(self, key: Key) -> bool:
        if key.packet == 0:
            return False
        for seconds_early in (0, 1):
            try:
                self.container.seek(key.time - int(seconds_early / (self.stream.time_base or 1)), stream=self.stream)
            except av.FFmpegError:
                return False
            packets = self.demux()
            for packet in packets:
                if (packet.pos, packet.size) == (key.position, key.size):
                    self._packets = chain([packet], packets)
                    self._next = key.packet
                    return True
                if (packet.pos or 0) > key.position:
                    break
        return False
