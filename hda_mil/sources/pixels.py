"""Reading a sequence's pixels from a video, a folder of frames or a folder of stills."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from hda_mil.core.records import Footage, Size, Stills, Video, scaled_size
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import Pixels, read_picture, size_of
from hda_mil.formats.video.files import open_video
from hda_mil.sources.annotation_formats import FORMATS
from hda_mil.sources.readers import reader
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.tree import Tree, inside, numbered_pictures

FrameKey = TypeVar("FrameKey", int, str)

_PASSING_COST = 0.1  # of a frame that is decoded on the way to another, where one that is used costs 1


class VideoSource(BaseModel):
    """Where a video is, and how large its frames must be."""

    model_config = ConfigDict(defer_build=True)

    pixels: str
    """A video file or a folder of numbered frames, relative to DATA."""
    size: Size
    """Before any scaling."""
    first_number: int | None = None
    """In a folder of frames, the number in the name of frame 0."""

    def size_of(self, frame: str) -> Size | None:
        """None for a name that is no frame's number."""
        return self.size if frame.isascii() and frame.isdigit() and len(frame) < 10 else None


class StillsSource(BaseModel):
    """Where some stills are, and how large each must be."""

    model_config = ConfigDict(defer_build=True)

    pixels: str
    """Their folder, relative to DATA."""
    size: dict[str, Size]
    """By file name, before any scaling."""
    first_number: None = None

    def size_of(self, frame: str) -> Size | None:
        """None for a picture that is not among them."""
        return self.size.get(frame)


PixelSource = VideoSource | StillsSource


def pixel_source(footage: Footage, root: Path) -> PixelSource:
    place = footage.pixels.relative_to(root).as_posix()
    match footage:
        case Video():
            return VideoSource(pixels=place, size=footage.size, first_number=footage.first_number)
        case Stills():
            return StillsSource(pixels=place, size=footage.sizes)
    raise TypeError(footage)


def reading_order(place: tuple[str, str]) -> tuple[str, int, str]:
    """Sorts pairs of sequence and frame as a reader needs them: frame 9 before frame 10."""
    sequence, frame = place
    return sequence, len(frame), frame


def decoding_runs(
    frames: Iterable[FrameKey], start_for: Callable[[FrameKey], object], length: int
) -> Iterator[list[FrameKey]]:
    """Runs with about the work of `length` frames. Frames that follow one key frame stay together."""
    run: list[FrameKey] = []
    passed = 0
    for start, group in groupby(frames, key=start_for):
        together = list(group)
        run.extend(together)
        if isinstance(start, int):  # a frame of a video
            passed += int(together[-1]) + 1 - start - len(together)
        if len(run) + _PASSING_COST * passed >= length:
            yield run
            run, passed = [], 0
    if run:
        yield run


def rescaled(pixels: Pixels, scale: float) -> Pixels:
    if scale == 1:
        return pixels
    method = cv2.INTER_LINEAR_EXACT if scale > 1 else cv2.INTER_AREA
    return np.asarray(cv2.resize(pixels, scaled_size(size_of(pixels), scale), interpolation=method), np.uint8)


class FrameReader(ABC):
    def __init__(self, path: Path, source: PixelSource, scale: float) -> None:
        self.path, self._source, self._scale = path, source, scale

    def read(self, frames: Sequence[str]) -> Iterator[Pixels]:
        """The frames that a manifest names, given in `reading_order`, at the scale of its windows."""
        for frame, pixels in zip(frames, self._decode(frames), strict=True):
            if (size := size_of(pixels)) != (expected := self._source.size_of(frame) or (0, 0)):
                raise InputError(
                    "{}, frame {}: is {}×{}, but the manifests were made for {}×{}. Use the frames that were "
                    "annotated, or build again.".format(self.path, frame, *size, *expected)
                )
            yield rescaled(pixels, self._scale)

    def stamp(self) -> object:
        """Changes whenever the frames may have. Hashing hours of video would take longer than new features."""
        return [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in map(Path.stat, self._files())]

    def start_for(self, frame: str) -> object:
        """Where decoding starts in order to reach `frame`. Frames with the same start are best read together."""
        return frame

    @abstractmethod
    def only(self, frames: Sequence[str]) -> "FrameReader":
        """A reader of these frames that is quick to send to another machine, and to start there."""

    @abstractmethod
    def _decode(self, frames: Sequence[str]) -> Iterator[Pixels]: ...

    @abstractmethod
    def _files(self) -> list[Path]: ...


class _VideoReader(FrameReader):
    def __init__(self, path: Path, source: PixelSource, scale: float) -> None:
        super().__init__(path, source, scale)
        self._video = open_video(path)

    def start_for(self, frame: str) -> object:
        return self._video.start_for(int(frame))

    def only(self, frames: Sequence[str]) -> FrameReader:
        part = copy(self)
        part._video = self._video.only(map(int, frames))
        return part

    def _decode(self, frames: Sequence[str]) -> Iterator[Pixels]:
        return self._video.read(map(int, frames))

    def _files(self) -> list[Path]:
        return [self.path]


class _FolderReader(FrameReader):
    """`pictures` are the files by the names that a manifest gives them."""

    def __init__(self, path: Path, source: PixelSource, scale: float, pictures: dict[str, Path]) -> None:
        super().__init__(path, source, scale)
        self._pictures = pictures

    def only(self, frames: Sequence[str]) -> FrameReader:
        sizes = {frame: size for frame in frames if (size := self._source.size_of(frame))}
        pictures = {frame: self._pictures[frame] for frame in frames if frame in self._pictures}
        return _FolderReader(self.path, StillsSource(pixels=self._source.pixels, size=sizes), self._scale, pictures)

    def _decode(self, frames: Sequence[str]) -> Iterator[Pixels]:
        for frame in frames:
            if frame not in self._pictures:
                raise NotFoundError(f"{self.path}: frame {frame} is not there. Put it back, or build again.")
            yield read_picture(self._pictures[frame], self._source.size_of(frame))

    def _files(self) -> list[Path]:
        return list(self._pictures.values())


def open_frames(root: Path, name: str, source: PixelSource, settings: SourceSettings) -> FrameReader:
    path = inside(root, source.pixels)
    if not path.exists() and settings.format in FORMATS:
        find_late_pixels = reader(settings.format).find_late_pixels
        if find_late_pixels is not None:
            path = find_late_pixels(name, Tree(root, settings.model_copy(update={"annotations": None})))
    if not path.exists():
        raise NotFoundError(f"{path}: no such video or folder. If the data has moved, pass its new place as --data.")
    if isinstance(source, StillsSource):
        return _FolderReader(path, source, settings.scale, _stills_present(path, source))
    if path.is_dir():
        return _FolderReader(path, source, settings.scale, _numbered_frames(path, source))
    return _VideoReader(path, source, settings.scale)


def _stills_present(folder: Path, source: StillsSource) -> dict[str, Path]:
    paths = {name: inside(folder, name) for name in source.size}
    return {name: path for name, path in paths.items() if path.is_file()}


def _numbered_frames(folder: Path, source: VideoSource) -> dict[str, Path]:
    numbered = numbered_pictures(folder)
    if source.first_number is None and 0 not in numbered:
        raise InputError(f"{folder}: has no picture numbered 0. Run `hda-mil build` again, now that it is there.")
    return {str(number - (source.first_number or 0)): picture for number, picture in numbered.items()}
