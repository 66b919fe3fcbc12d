"""A run folder: its manifests, its recipe and the way to its data."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from hda_mil.errors import NotFoundError
from hda_mil.manifests.folder import ManifestFolder
from hda_mil.manifests.index import Index, read_index
from hda_mil.manifests.matching import check_annotations, check_pixels
from hda_mil.recipe import Recipe
from hda_mil.run.ledger import Ledger, claimed
from hda_mil.sampling.sets import SetId
from hda_mil.sources.pixels import FrameReader, open_frames
from hda_mil.sources.tree import inside
from hda_mil.system.files import fingerprint
from hda_mil.system.lock import locked

StrPath = str | PathLike[str]

RECORD = "run.json"
RECIPE = "recipe.toml"


class RunFolder(Ledger):
    def __init__(self, path: StrPath) -> None:
        super().__init__(Path(path), RECORD)
        self.manifests = ManifestFolder(self.path / "manifests")

    @classmethod
    @contextmanager
    def open(cls, path: StrPath, data: StrPath | None = None) -> Iterator[Self]:
        """An existing run, for this process alone. `data` is for data that has moved."""
        if not (Path(path) / RECORD).is_file():
            read_index(Path(path) / "manifests")  # manifests alone will do
        with locked(Path(path)):
            run = cls(path)
            run.protect(run.data_folders(data))
            yield run

    @classmethod
    @contextmanager
    def create(cls, path: StrPath, *, overwrite: bool, data_folders: Iterable[Path] = ()) -> Iterator[Self]:
        """A new run or an existing one, but not a folder of other files."""
        with claimed(Path(path), RECORD, overwrite=overwrite, data_folders=data_folders):
            run = cls(path)
            run.protect(data_folders)
            if not (run.path / RECORD).is_file():
                run.save()
            yield run

    @property
    def index(self) -> Index:
        return self.manifests.index

    @cached_property
    def recipe(self) -> Recipe:
        return read_recipe(self.path, self.index)

    def data(self, moved_to: StrPath | None = None) -> Path:
        """DATA: the folder given now, or else the last one used."""
        known = moved_to or self.record.data
        if not known:
            raise NotFoundError(f"{self.path}: does not say where its data is. Pass --data.")
        if not Path(known).is_dir():
            raise NotFoundError(f"{known}: no such folder. If the data has moved, pass its new place as --data.")
        return Path(known).absolute()  # a cluster's workers have other working folders

    def data_folders(self, moved_to: StrPath | None = None) -> list[Path]:
        """The folders that hold the data, or none if it is out of reach."""
        with suppress(NotFoundError):
            return data_folders(self.data(moved_to), self.index)
        return []

    def readers(self, moved_to: StrPath | None = None, only: Iterable[str] = ()) -> dict[str, FrameReader]:
        """A reader for each sequence, or `only` these. Data with other annotations than the manifests' is refused."""
        root, index = self.data(moved_to), self.index
        check_annotations(index, root)
        return {name: open_frames(root, name, index.sequences[name], index.source) for name in only or index.sequences}

    def readers_in_reach(self) -> dict[str, FrameReader]:
        """A reader for each sequence that is there: a run may be evaluated far from its video, or from some of it."""
        with suppress(NotFoundError):
            root = self.data()
            check_annotations(self.index, root)
            return _readers_in_reach(self.index, root)
        return {}

    def check_pixels(self, readers: Mapping[str, FrameReader]) -> None:
        """Refuse other pixels than the manifests'. Files that have not changed since they passed are not read again."""
        stamps = _stamps(readers)
        changed = {name: readers[name] for name in stamps if self.record.checked_pixels.get(name) != stamps[name]}
        check_pixels(self.index, changed)
        self.record.checked_pixels = self.record.checked_pixels | stamps

    def note_signed_pixels(self, index: Index, root: Path) -> None:
        """For an index whose signatures were just made from the data in `root`."""
        self.record.checked_pixels = _stamps(_readers_in_reach(index, root))


def _readers_in_reach(index: Index, root: Path) -> dict[str, FrameReader]:
    readers = {}
    for name, source in index.sequences.items():
        with suppress(NotFoundError):
            readers[name] = open_frames(root, name, source, index.source)
    return readers


def _stamps(readers: Mapping[str, FrameReader]) -> dict[str, str]:
    return {name: fingerprint(reader.stamp())[:16] for name, reader in readers.items()}


def read_recipe(run: Path, index: Index) -> Recipe:
    """A run's `recipe.toml`, of which users may edit the tables that come after sampling."""
    path = run / RECIPE
    recipe = Recipe.load(path if path.is_file() else None)
    return recipe.sampled_as(index, path, "Undo the edit, or run `hda-mil build` with this recipe.")


def features_file(which: SetId) -> str:
    return f"features/{which.file('.npz')}"


def data_folders(root: Path, index: Index) -> list[Path]:
    """DATA, and the folders of its files, to which links may lead."""
    annotations = {name.rpartition("/")[0] for name in index.annotations}
    pixels = [inside(root, source.pixels) for source in index.sequences.values()]
    return [
        root,
        *(inside(root, folder) for folder in annotations),
        *(path if path.is_dir() else path.parent for path in pixels),
    ]
