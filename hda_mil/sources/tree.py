"""The files in DATA, listed once, and the search for the pictures and videos that annotations name."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath, PureWindowsPath

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.settings import SourceSettings

PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
VIDEOS = {".seq", ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".asf", ".flv"}
VIDEOS |= {".mts", ".m2ts", ".m2t", ".ts", ".m2v", ".vob", ".mod", ".tod", ".3gp", ".3g2", ".ogv", ".mxf", ".dv"}
VIDEOS |= {".f4v", ".qt", ".divx", ".mjpg", ".mjpeg", ".y4m", ".h264", ".264", ".h265", ".265", ".hevc", ".dav"}
_MAX_FILES = 5_000_000
_OWN_OUTPUT = {"run.json", "crossval.json", "export.json", "sweep.json", "compare.json"}  # each marks such a folder
_PREDICTIONS = {"predict.json", "predictions.csv", "report.html", "heatmaps", "kept"}


def inside(root: Path, relative: str) -> Path:
    """A path from a manifest or recipe, which may come from a stranger and so must stay within `root`."""
    parts = PureWindowsPath(relative)  # the stricter reading: it knows drives and both slashes
    if parts.anchor or ".." in parts.parts or "\0" in relative:
        raise InputError(
            f"The path {relative!r} leaves {root}. Paths are relative to DATA; put a link there, or take as DATA "
            "a folder that holds everything."
        )
    if any(len(part.encode(errors="replace")) > 255 for part in parts.parts):
        raise InputError(f"{root}: the name {relative[:40]!r}… is too long to be a file's. Correct it.")
    return root / PurePosixPath(*parts.parts)


def lists_classes(path: Path) -> bool:
    return path.suffix.lower() in (".names", ".yaml", ".yml") or path.name.lower() == "classes.txt"


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", text.lower()))


def without_video_suffix(name: str) -> str:
    suffix = PureWindowsPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in VIDEOS else name


def picture_number(path: Path) -> int | None:
    """The last number in a picture's name."""
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else None


def numbered_pictures(folder: Path) -> dict[int, Path]:
    """A folder of extracted frames, by the last number in each name."""
    numbered: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in PICTURES or path.name[0] == "." or (number := picture_number(path)) is None:
            continue
        if (other := numbered.setdefault(number, path)) != path:
            raise InputError(f"{folder}: {other.name} and {path.name} have the same number. Keep one of them.")
    return numbered


def files_under(top: Path) -> list[Path]:
    """In order, through links, and without hidden files or this program's own output."""
    files: list[Path] = []
    for folder, subfolders, names in os.walk(top, followlinks=True):
        here = Path(folder)
        loops = here.is_symlink() and any(here.samefile(above) for above in here.parents)
        if loops or (here != top and _OWN_OUTPUT.intersection(names)):
            subfolders.clear()
            continue
        # Users may keep pictures beside their predictions, so the rest of such a folder is listed.
        own = _PREDICTIONS if here != top and "predict.json" in names else set()
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX")) and name not in own]
        files += [here / name for name in names if name[0] != "." and name not in own]
        if len(files) > _MAX_FILES:
            raise InputError(f"{top}: holds over {_MAX_FILES:,} files. Set source.annotations and source.images.")
    return sorted(files, key=os.fspath)


class Tree:
    """The files in DATA that the `[source]` settings allow. Each folder is listed once."""

    def __init__(self, root: Path, settings: SourceSettings) -> None:
        if not root.is_dir():
            raise NotFoundError(f"{root}: no such folder. DATA is the folder that holds the annotations.")
        self.root, self.settings = root, settings
        for key in ("annotations", "images"):
            if not (path := inside(root, getattr(settings, key) or ".")).exists():
                raise NotFoundError(
                    f"{path}: source.{key} names it, but it does not exist. Paths are relative to DATA."
                )
        self._listings: dict[Path, list[Path]] = {}

    @property
    def named_file(self) -> Path | None:
        """`source.annotations`, if it is a file."""
        path = inside(self.root, self.settings.annotations or ".")
        return path if path.is_file() else None

    @property
    def annotation_files(self) -> list[Path]:
        """The files under `source.annotations`. If that is a list of classes, the files beside and below it."""
        path = inside(self.root, self.settings.annotations or ".")
        return self._files_under(path.parent if self.named_file and lists_classes(path) else path)

    @property
    def pixel_files(self) -> list[Path]:
        return self._files_under(inside(self.root, self.settings.images or "."))

    @cached_property
    def pictures_by_folder(self) -> dict[Path, list[Path]]:
        by_folder: dict[Path, list[Path]] = {}
        for path in self.pixel_files:
            if path.suffix.lower() in PICTURES:
                by_folder.setdefault(path.parent, []).append(path)
        return by_folder

    @property
    def picture_folders(self) -> list[Path]:
        return list(self.pictures_by_folder)

    @cached_property
    def videos(self) -> list[Path]:
        return [path for path in self.pixel_files if path.suffix.lower() in VIDEOS]

    @cached_property
    def has_picture_0(self) -> bool:
        return any(picture_number(path) == 0 for path in chain.from_iterable(self.pictures_by_folder.values()))

    def folders_above(self, path: Path) -> list[Path]:
        """From the folder that holds `path` up to DATA."""
        return list(path.parents[: len(path.parts) - len(self.root.parts)])

    def relative(self, path: Path) -> str:
        return "/".join(path.parts[len(self.root.parts) :]) or "."

    def _files_under(self, top: Path) -> list[Path]:
        if top not in self._listings:
            self._listings[top] = [top] if top.is_file() else files_under(top)
        return self._listings[top]

    def has_picture(self, stem: str) -> bool:
        return stem.lower() in self._pictures_by_stem

    def picture(self, name: str, named_in: Path, among: Collection[Path] | None = None) -> Path | None:
        """The picture that an annotation file names, by any path or with any suffix. `among` limits the choice."""
        given = PureWindowsPath(name.lower())
        stem = given.stem if given.suffix in PICTURES else given.name
        found = [path for path in self._pictures_by_stem.get(stem, []) if among is None or path in among]
        found = self._in_folder(found, given.parent.parts)
        if not found:
            return None
        if len(found) == 1:
            return found[0]
        merits = [self._picture_merit(path, given, named_in) for path in found]
        return self._likeliest(found, merits, f"{named_in}: {name!r}")

    def _in_folder(self, pictures: list[Path], folder: tuple[str, ...]) -> list[Path]:
        """Those in the folder that the annotation names, or all of them if DATA has no such folder.

        The annotation's path may be from another machine, so the longest end of it that DATA has is used.
        """
        for start in range(len(folder)):
            end = folder[start:]
            if end in self._folder_ends:
                return [path for path in pictures if self._lower_parts(path.parent)[-len(end) :] == end]
        if folder and folder[-1] in self._folder_names:
            return [path for path in pictures if folder[-1] in self._lower_parts(path.parent)]
        return pictures

    def _picture_merit(self, path: Path, given: PureWindowsPath, named_in: Path) -> tuple[int, ...]:
        """How well a picture fits the path `given` in the file `named_in`. Earlier entries count for more."""
        same_end = len(given.parts)
        pairs_from_end = zip(reversed(self._lower_parts(path)), reversed(given.parts), strict=False)
        for position, (actual_part, given_part) in enumerate(pairs_from_end):
            if actual_part != given_part:
                same_end = position
                break
        folder = self.relative(path.parent)
        shared_words = words(folder) & words(f"{self.relative(named_in)} {given.parent}")
        is_under_images = "images" in folder.lower()
        is_exact_folder = self._lower_parts(path.parent) == given.parent.parts
        return same_end, len(shared_words), is_under_images, is_exact_folder

    def footage(self, name: str, named_in: Path, *, alone: bool) -> Path:
        """The video or folder of frames with this name, nearest to the annotation file `named_in`.

        `alone` says that the annotations have no other sequence, so that a video of any name will do.
        """
        found = self._footage_named(name)
        if not found and alone:
            everything = self.videos or self.picture_folders
            beside = [path for path in everything if named_in.parent in path.parents]
            found = beside or everything
        if not found:
            raise NotFoundError(
                f"{named_in}: there is no video or folder of frames named {name!r}. Put it in DATA, or name its "
                "place in source.images."
            )
        nearness = [len(os.path.commonpath([path, named_in])) for path in found]
        return self._likeliest(found, nearness, f"{named_in}: {name!r}")

    def _footage_named(self, name: str) -> list[Path]:
        """The videos with this name or, if there are none, the folders of frames that have it or whose parent has."""
        stem = without_video_suffix(PureWindowsPath(name.lower()).name)
        videos = [path for path in self.videos if path.stem.lower() == stem]
        if videos:
            return videos
        return [path for path in self.picture_folders if stem in (path.name.lower(), path.parent.name.lower())]

    def _lower_parts(self, path: Path) -> tuple[str, ...]:
        return tuple(self.relative(path).lower().split("/"))

    @cached_property
    def _folder_ends(self) -> set[tuple[str, ...]]:
        return {parts[i:] for parts in map(self._lower_parts, self.picture_folders) for i in range(len(parts))}

    @cached_property
    def _folder_names(self) -> set[str]:
        return {end[0] for end in self._folder_ends}

    @cached_property
    def _pictures_by_stem(self) -> dict[str, list[Path]]:
        by_stem = defaultdict(list)
        for path in chain.from_iterable(self.pictures_by_folder.values()):
            by_stem[path.stem.lower()].append(path)
        return by_stem

    def _likeliest(self, paths: list[Path], merits: Iterable[int | tuple[int, ...]], what: str) -> Path:
        """The path with the highest merit. A tie is an error."""
        ranked = sorted(zip(merits, paths, strict=True), reverse=True)
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            first, second = sorted(self.relative(path) for _, path in ranked[:2])
            raise InputError(f"{what} may be {first} or {second}. Name the right place in source.images.")
        return ranked[0][1]
