"""Reading a data set as the recipe asks."""

from dataclasses import dataclass, replace
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.records import Footage
from hda_mil.sources import hda
from hda_mil.sources.settings import SourceSettings


@dataclass(frozen=True)
class Dataset:
    """Sequences whose frames hold only boxes of the wanted classes."""

    root: Path
    settings: SourceSettings
    """With the format, and the data's own split, filled in."""
    sequences: dict[str, Footage]

    @property
    def synthetic(self) -> bool:
        return (self.root / hda.SYNTHETIC_MARKER).is_file()


def read_dataset(root: Path, settings: SourceSettings) -> Dataset:
    if not root.is_dir():
        raise NotFoundError(f"{root}: no such folder. DATA is the folder that holds the annotations.")
    folder = root / (settings.annotations or hda.ANNOTATIONS)
    if not (files := hda.annotation_files(folder)):
        raise NotFoundError(f"{folder}: holds no camNN.txt. Name the annotations' folder in source.annotations.")
    video = root / (settings.images or hda.VIDEO)
    sequences = [hda.read_camera(camera, path, video) for camera, path in files.items()]
    filled: dict[str, object] = {"format": "hda"}
    if files.keys() & {*hda.PAPER_TRAIN, *hda.PAPER_TEST} and not (settings.train or settings.test):
        filled |= {"train": hda.PAPER_TRAIN, "test": hda.PAPER_TEST}
    wanted = _wanted_labels(root, sequences, settings.classes)
    kept = {footage.name: _keep(footage, wanted) for footage in sequences}
    return Dataset(root, settings.model_copy(update=filled), kept)


def _wanted_labels(root: Path, sequences: list[Footage], classes: tuple[str, ...]) -> set[str]:
    labels = {found.label for footage in sequences for frame in footage.frames for found in frame.annotations}
    present = {label.casefold() for label in labels}
    for name in classes:
        if name.casefold() not in present:
            raise InputError(
                f"{root}: has no box of class {name!r}. Set source.classes to some of: "
                f"{', '.join(sorted(present)) or '(it has no boxes at all)'}."
            )
    return {label for label in labels if label.casefold() in map(str.casefold, classes)}


def _keep(footage: Footage, labels: set[str]) -> Footage:
    frames = [
        frame._replace(annotations=tuple(found for found in frame.annotations if found.label in labels))
        if frame.annotations
        else frame
        for frame in footage.frames
    ]
    return replace(footage, frames=frames)
