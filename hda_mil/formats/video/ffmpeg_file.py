"""Ordinary video files, through PyAV. Frame n is the n-th frame that a player shows, counting from 0."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property, lru_cache
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from hda_mil.core.records import Size
from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels, size_of
from hda_mil.formats.video.decoder import DamageError, Decoder, Stretch, opened
from hda_mil.formats.video.index import VideoIndex, index_video, joined
from hda_mil.system.memory import keep_freed_memory

_CURE = "The video is cut off or damaged; copy it again, or extract the frames that were annotated."


class VideoFile:
    """Random access to a video's frames. It holds no open file, so threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        """A video that has lost frames has no length."""
        self.check_whole()
        return self._index.length

    def check_whole(self) -> None:
        if not self._index.is_whole:
            raise InputError(f"{self.path}: frame {self._index.length} or one soon after it is lost. {_CURE}")

    def before_loss(self) -> "VideoFile":
        """The video up to its first lost frame, or all of it."""
        part = copy(self)
        part._index = self._index._replace(is_whole=True)
        return part

    @property
    def size(self) -> Size:
        [first] = self.read([0])
        return size_of(first)

    def read(self, frames: Iterable[int]) -> Iterator[Pixels]:
        """Turned and mirrored as a player shows them. Rising order is the quickest."""
        keep_freed_memory()
        converter = VideoReformatter()
        matrix = None
        with opened(self.path) as decoder:
            for run in self._runs(frames):
                for frame in self._decode(decoder, run):
                    if matrix is None:
                        matrix = _display_matrix(frame)
                    yield _as_displayed(_rgb(frame, converter), matrix)

    def start_for(self, frame: int) -> int:
        """The frame at which decoding starts in order to reach `frame`."""
        return self._stretch_of(frame).first

    def only(self, frames: Iterable[int]) -> "VideoFile":
        """A video that reaches these frames without another pass over the file, and is small to send."""
        needed = {stretch.first: stretch for stretch in map(self._stretch_of, frames)}
        part = copy(self)
        part._index = self._index._replace(stretches=[needed[first] for first in sorted(needed)])
        return part

    @cached_property
    def _index(self) -> VideoIndex:
        status = self.path.stat()
        return _remembered_index(self.path.absolute(), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    def _stretch_of(self, frame: int) -> Stretch:
        stretches, length, is_whole = self._index
        if frame >= length and not is_whole:
            raise self._damaged(frame, length)
        if not 0 <= frame < length:
            raise InputError(f"{self.path}: has {length} frames, so frame {frame} is missing. {_CURE}")
        return stretches[bisect_right(stretches, frame, key=lambda stretch: stretch.first) - 1]

    def _runs(self, frames: Iterable[int]) -> Iterator[list[int]]:
        """Each run rises within one stretch."""
        run: list[int] = []
        for frame in frames:
            if run and not (run[-1] < frame < self._index.length and self.start_for(frame) <= run[0]):
                yield run
                run = []
            run.append(frame)
        if run:
            yield run

    def _decode(self, decoder: Decoder, run: list[int]) -> Iterator[av.VideoFrame]:
        stretch = self._stretch_of(run[0])
        done = 0
        while done < len(run):
            try:
                for frame in decoder.frames(stretch, run[done:]):
                    done += 1
                    yield frame
            except DamageError as damage:
                if damage.frame > stretch.first or stretch.first == 0:
                    raise self._damaged(run[done], damage.frame) from damage
                # Not every frame that a file calls a key frame can be decoded alone.
                stretch = joined([VideoFile(self.path)._stretch_of(stretch.first - 1), stretch])

    def _damaged(self, frame: int, damage: int) -> InputError:
        return InputError(f"{self.path}: frame {frame} cannot be decoded, for a fault near frame {damage}. {_CURE}")


@lru_cache(maxsize=16)
def _remembered_index(path: Path, stamp: tuple[int, ...]) -> VideoIndex:
    """The stages of one run each open the video, and need not each pass over it. `stamp` tells its versions apart."""
    return index_video(path)


def _rgb(frame: av.VideoFrame, converter: VideoReformatter) -> Pixels:
    """The same values as OpenCV gives. Above 8 bits, FFmpeg rounds BGR and RGB differently."""
    is_deep = frame.format.components[0].bits > 8
    converted = converter.reformat(frame, format="bgr24" if is_deep else "rgb24", interpolation="BICUBIC", threads=1)
    pixels = np.asarray(converted.to_ndarray(), np.uint8)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8) if is_deep else pixels


def _display_matrix(frame: av.VideoFrame) -> tuple[int, ...]:
    """(a, b, c, d), by which the stored pixel (x, y) is shown at (ax + cy, bx + dy), up to a scale and a shift."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1, 0, 0, 1
    return tuple(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].tolist())


def _as_displayed(pixels: Pixels, matrix: tuple[int, ...]) -> Pixels:
    """To the nearest quarter turn."""
    a, b, c, d = matrix
    rightwards, downwards = a, d
    if abs(b) > abs(a):
        pixels = np.asarray(cv2.transpose(pixels), np.uint8)
        rightwards, downwards = c, b
    if rightwards < 0:
        pixels = np.asarray(cv2.flip(pixels, 1), np.uint8)
    if downwards < 0:
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)
