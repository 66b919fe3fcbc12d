"""Ordinary video files, through OpenCV."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.pictures import Pixels, size_of
from hda_mil.formats.seq import SeqFile
from hda_mil.records import MAX_FRAMES, Size


class VideoFile:
    """Frames are reached by decoding from the start, because seeking may land on a neighbour."""

    random_access = False

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        with self._opened() as capture:
            count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
            if not 0 < count <= MAX_FRAMES:  # some containers do not say
                count = sum(1 for _ in iter(capture.grab, False))
        return count

    @property
    def size(self) -> Size:
        [first] = self.read([0])
        return size_of(first)

    def read(self, frames: Iterable[int]) -> Iterator[Pixels]:
        """The frames must come in rising order."""
        with self._opened() as capture:
            grabbed = 0
            for frame in frames:
                while grabbed <= frame and capture.grab():
                    grabbed += 1
                found, pixels = capture.retrieve() if grabbed == frame + 1 else (False, None)
                if not found or pixels is None:
                    raise InputError(f"{self.path}: frame {frame} cannot be decoded. The video is cut off or damaged.")
                yield np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        capture = cv2.VideoCapture(str(self.path.absolute()))
        try:
            if not capture.isOpened():
                raise InputError(f"{self.path}: OpenCV cannot open it. Convert the video, or extract its frames.")
            yield capture
        finally:
            capture.release()


def open_video(path: Path) -> SeqFile | VideoFile:
    return SeqFile(path) if path.suffix.lower() == ".seq" else VideoFile(path)
