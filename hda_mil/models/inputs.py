"""What a model is pointed at: the files behind the paths, and their pictures in parts that can be read side by side."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import Pixels, read_picture
from hda_mil.formats.video.files import AnyVideo, open_video
from hda_mil.sources.pixels import decoding_runs
from hda_mil.sources.tree import PICTURES, VIDEOS, files_under

# Pictures that cannot be read. They are tried all the same, so that a folder's are named and not passed over.
_OTHER_PICTURES = {".heic", ".heif", ".avif", ".gif", ".jp2", ".jxl", ".jfif", ".dcm"}
# A JPEG's further pictures are previews and depth maps.
_MAY_HAVE_PAGES = {".tif", ".tiff", ".gif", ".png", ".webp"}


class Inputs(NamedTuple):
    bag_files: list[Path]
    footage: list[Path]
    """Pictures and videos."""


class Place(NamedTuple):
    """A picture, or a frame of a video."""

    file: Path
    frame: int | None = None

    def __str__(self) -> str:
        return str(self.file) if self.frame is None else f"{self.file}, frame {self.frame}"


class Skipped(NamedTuple):
    """A file of which some or all has no prediction."""

    file: Path
    reason: str
    """It names the file."""


def find_inputs(paths: Iterable[Path]) -> Inputs:
    """The files in the order given, each once. A folder stands for the pictures and videos in and below it."""
    bag_files, footage = [], []
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"{path}: no such file or folder.")
        if path.is_dir() and not any(path.glob("features/*.npy")):  # which would be torchmil's bags
            footage += _footage_under(path)
        elif path.is_file() and _is_footage(path):
            footage.append(path)
        else:
            bag_files.append(path)
    if not bag_files and not footage:
        raise InputError("There is nothing to predict. Give a picture, a video, a folder of them, or a bag file.")
    return Inputs(_each_once(bag_files), _each_once(footage))


def _each_once(files: list[Path]) -> list[Path]:
    """A file that was given by a relative and by an absolute path keeps the first of them."""
    by_place: dict[Path, Path] = {}
    for file in files:
        by_place.setdefault(file.absolute(), file)
    return list(by_place.values())


def _footage_under(folder: Path) -> list[Path]:
    found = list(filter(_is_footage, files_under(folder)))
    if not found:
        raise InputError(f"{folder}: holds no pictures or videos. If it holds bag files, name each of them.")
    return found


def _is_footage(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in PICTURES or suffix in _OTHER_PICTURES or suffix in VIDEOS


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEOS


class StillsPart(NamedTuple):
    """Some pictures."""

    files: Sequence[Path]

    def read(self) -> Iterator[tuple[Place, Pixels] | Skipped]:
        for file in self.files:
            try:
                yield Place(file), read_picture(file, None)
            except (InputError, OSError) as error:
                yield skipped_for(file, error)
                continue
            if _has_further_pages(file):
                problem = "has several pages or frames, and only the first has a prediction"
                yield Skipped(file, f"{file}: {problem}. Save each as a picture of its own.")


def _has_further_pages(file: Path) -> bool:
    """As a stack or an animation has. A second page of another size is a thumbnail, or a level of a pyramid."""
    if file.suffix.lower() not in _MAY_HAVE_PAGES:
        return False
    try:
        with Image.open(file) as image:
            size = image.size
            image.seek(1)
            return image.size == size
    except Exception:  # EOFError if there is one page; a damaged second one can fail in any way
        return False


class VideoPart(NamedTuple):
    """Some frames of a video, in rising order."""

    video: AnyVideo
    frames: Sequence[int]

    def read(self) -> Iterator[tuple[Place, Pixels] | Skipped]:
        """After a damaged frame, it goes on at the next frame that does not depend on it."""
        file, frames = self.video.path, self.frames
        while frames:
            done = 0
            try:
                for pixels in self.video.read(frames):
                    yield Place(file, frames[done]), pixels
                    done += 1
                return
            except (InputError, OSError) as error:
                yield skipped_for(file, error)
            damaged_start = self.video.start_for(frames[done])
            frames = [frame for frame in frames[done:] if self.video.start_for(frame) > damaged_start]


Part = StillsPart | VideoPart


class OpenedVideo(NamedTuple):
    video: "AnyVideo | None"
    """As far as its frames have certain numbers. None if it cannot be opened."""
    skipped: Skipped | None


def open_sound_frames(file: Path) -> OpenedVideo:
    sound = None
    try:
        video = open_video(file)
        sound = video.before_loss()
        video.check_whole()
    except (InputError, OSError) as error:
        return OpenedVideo(sound, skipped_for(file, error))
    return OpenedVideo(sound, None if len(sound) else Skipped(file, f"{file}: has no frames."))


def stills_parts(files: Sequence[Path], length: int) -> list[Part]:
    return [StillsPart(files[start : start + length]) for start in range(0, len(files), length)]


def video_parts(video: AnyVideo, frames: Iterable[int], length: int) -> list[Part]:
    return [VideoPart(video.only(run), run) for run in decoding_runs(frames, video.start_for, length)]


def skipped_for(file: Path, error: InputError | OSError) -> Skipped:
    return Skipped(file, f"{file}: {error.strerror}." if isinstance(error, OSError) else str(error))
