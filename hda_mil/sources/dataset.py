"""Reading a data set as the recipe asks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from hda_mil.core.geometry import Box
from hda_mil.core.records import ANY_CLASS, Footage, Frame, scaled_size
from hda_mil.errors import InputError
from hda_mil.formats.outlines.mask import OutlineMask
from hda_mil.sources.discovery import detect_format, find_annotations
from hda_mil.sources.grouping_tables import find_grouping_tables, with_grouping
from hda_mil.sources.readers import hda, reader
from hda_mil.sources.readers.class_names import class_key
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.tree import Tree

_FARTHEST = 1e7  # pixels


@dataclass(frozen=True)
class Dataset:
    """Sequences whose frames are scaled, and hold only boxes of the wanted classes."""

    root: Path
    settings: SourceSettings
    """With the format, and its default split where that applies, filled in."""
    sequences: dict[str, Footage]

    @property
    def synthetic(self) -> bool:
        return (self.root / hda.SYNTHETIC_MARKER).is_file()


def read_dataset(root: Path, settings: SourceSettings) -> Dataset:
    tree = Tree(root, settings)
    name = detect_format(tree) if settings.format == "auto" else settings.format
    paths = find_annotations(name, tree)
    sequences = sorted(reader(name).read(paths, tree), key=lambda footage: footage.name)
    if twice := [each for each, count in Counter(footage.name for footage in sequences).items() if count > 1]:
        raise InputError(f"{root}: has two sequences named {twice[0]!r}. Rename one, or set source.annotations.")
    if reader(name).layout:
        tables = [path for path in find_grouping_tables(tree) if path not in paths]
        sequences = with_grouping(sequences, tables, tree, keep_split=has_own_split(sequences))
    wanted = _wanted_labels(root, sequences, settings.classes)
    boxes = (found.box for footage in sequences for frame in footage.frames for found in frame.annotations)
    if not reader(name).layout and all(max(box) <= 1.5 for box in boxes):
        raise InputError(f"{paths[0]}: its boxes are in shares of the picture. Give them in pixels.")
    _note_frames_without_a_part(sequences, settings)
    with_masks = _has_outlines(sequences, wanted)
    prepared = {footage.name: _prepare(footage, wanted | {ANY_CLASS}, settings, with_masks) for footage in sequences}
    return Dataset(root, _filled_in(settings, name, prepared.keys()), prepared)


def _filled_in(settings: SourceSettings, format_name: str, sequences: Collection[str]) -> SourceSettings:
    """The settings with the format's name and, where the recipe gives no split, the format's own."""
    filled: dict[str, object] = {"format": format_name}
    default_split = reader(format_name).default_split
    if default_split is not None and not (settings.train or settings.test):
        split = default_split(sequences)
        if split is not None:
            filled |= {"train": split.train, "test": split.test}
    return settings.model_copy(update=filled)


def _note_frames_without_a_part(sequences: list[Footage], settings: SourceSettings) -> None:
    if has_own_split(sequences) and not (settings.train or settings.test):
        for footage in sequences:
            if count := len(footage.frames) - len(footage.parts):
                footage.notes.append(f"{count} frames are in neither part of the data's own split, and are left out")


def has_own_split(sequences: Iterable[Footage]) -> bool:
    return {part for footage in sequences for part in footage.parts.values()} == {"train", "test"}


def _wanted_labels(root: Path, sequences: list[Footage], classes: tuple[str, ...]) -> set[str]:
    labels = {found.label for footage in sequences for frame in footage.frames for found in frame.annotations}
    has_regions = all(frame.has_regions for footage in sequences for frame in footage.frames)
    key = _plain if has_regions else class_key
    present = set(map(key, labels - {ANY_CLASS}))
    for name in classes:
        if key(name) not in present:
            notes = "".join(f" In {footage.name}, {note}." for footage in sequences[:3] for note in footage.notes)
            what = "box" if has_regions else "picture"
            raise InputError(
                f"{root}: has no {what} of class {name!r}. Set source.classes to some of: "
                f"{', '.join(sorted(present)) or '(it has no boxes at all)'}.{notes}"
            )
    return {label for label in labels if key(label) in map(key, classes)}


def _plain(label: str) -> str:
    """The label without case or outer punctuation. Otherwise a picture of a `Person.` would be a negative bag."""
    if re.fullmatch(r"-\d+", label):  # -1 is not 1
        return label
    return re.sub(r"^[\W_]+|[\W_]+$", "", unicodedata.normalize("NFKC", label).casefold()) or label


def _has_outlines(sequences: list[Footage], labels: set[str]) -> bool:
    return any(
        found.outline is not None and found.label in labels and found.outline.says_more_than(found.box, frame.size)
        for footage in sequences
        for frame in footage.frames
        for found in frame.annotations
    )


def _prepare(footage: Footage, labels: set[str], settings: SourceSettings, with_masks: bool) -> Footage:
    def prepared(frame: Frame) -> Frame:
        if not frame.annotations and not with_masks and not settings.exclude and settings.scale == 1:
            return frame
        size = scaled_size(frame.size, settings.scale)
        factors = size[0] / frame.size[0], size[1] / frame.size[1]
        wanted = [found for found in frame.annotations if found.label in labels]
        for box in (found.box for found in wanted):
            if not (box.width >= 0 and box.height >= 0 and max(map(abs, box)) < _FARTHEST):
                raise InputError(
                    f"{footage.annotation_files[-1].parent}: in {footage.name}, frame {frame.key} has a box of "
                    f"negative or absurd size, {tuple(box)}. Correct it."
                )
        if with_masks:
            picture = f"{footage.name}, frame {frame.key}"
            frame = frame._replace(mask=OutlineMask(picture, frame.size, tuple(wanted)))
        wanted = [found if found.outline is None else found._replace(outline=None) for found in wanted]
        if settings.scale != 1:
            wanted = [found._replace(box=found.box.scaled(*factors)) for found in wanted]
        excluded = tuple(Box(*region).scaled(*factors) for region in settings.exclude)
        return frame._replace(size=size, annotations=tuple(wanted), excluded=excluded)

    return replace(footage, frames=list(map(prepared, footage.frames)))
