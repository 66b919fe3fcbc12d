"""Annotated pictures to sequences, one for each folder. Every format of stills ends here."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import possible_sizes
from hda_mil.records import Annotation, Footage, Frame, Part, Size
from hda_mil.sources.tree import Tree, words


class Still(NamedTuple):
    """What an annotation file says of one picture."""

    name: str
    size: Size | None
    annotations: list[Annotation]
    named_in: Path
    split: str = ""
    """Text that may say train, val or test."""
    relative: bool = False
    """Whether the boxes are in shares of the picture's size."""


def part_named(path: str) -> Part | None:
    """By the last name in the path that says so."""
    for found in map(words, reversed(path.split("/"))):
        train = found & {"train", "training", "trainval"}
        test = found & {"val", "valid", "validation", "test", "testing"}
        if bool(train) != bool(test):
            return "train" if train else "test"
    return None


def gather_stills(stills: Iterable[Still], tree: Tree, also_read: Iterable[Path] = ()) -> list[Footage]:
    by_folder: defaultdict[Path, dict[Path, Still]] = defaultdict(dict)
    absent = []
    for still in stills:
        if (path := tree.picture(still.name, still.named_in)) is None:
            absent.append(still)
        elif (first := by_folder[path.parent].setdefault(path, still)) is not still:
            raise InputError(
                f"{path}: is annotated twice, in {tree.relative(first.named_in)} and {tree.relative(still.named_in)}. "
                "A picture may be used once, in one part. Remove one entry, or name one file in source.annotations."
            )
    if not by_folder:
        example = f", such as {absent[0].name!r} in {tree.relative(absent[0].named_in)}" if absent else ""
        raise NotFoundError(f"{tree.root}: holds no annotated picture{example}. Name their folder in source.images.")
    sequences = [_sequence(folder, found, tree, list(also_read)) for folder, found in sorted(by_folder.items())]
    if absent:
        sequences[0].notes.append(f"{len(absent)} annotated pictures are not there, such as {absent[0].name}")
    return sequences


def _sequence(folder: Path, stills: dict[Path, Still], tree: Tree, also_read: list[Path]) -> Footage:
    name = tree.relative(folder)
    files = list(dict.fromkeys([*(still.named_in for still in stills.values()), *also_read]))
    unlisted = [path for path in tree.pictures_by_folder[folder] if path not in stills]
    notes = []
    if tree.settings.unlisted == "empty":
        stills = stills | {path: Still(path.name, None, [], folder) for path in unlisted}
    elif unlisted:
        notes.append(unlisted_note(len(unlisted), "pictures"))
    frames, parts, contradicted = [], {}, []
    for path, still in sorted(stills.items()):
        sizes = possible_sizes(path)
        size = still.size if still.size and all(still.size) else sizes[0]
        if size not in sizes:
            contradicted.append("{} is {}×{}, not {}×{}".format(path.name, *sizes[0], *size))
            continue
        annotations = [
            found._replace(box=found.box.scaled(*size)) if still.relative else found for found in still.annotations
        ]
        frames.append(Frame(name, path.name, size, tuple(annotations)))
        if part := part_named(still.split) or part_named(name):
            parts[path.name] = part
    if contradicted:
        notes.append(
            f"{len(contradicted)} pictures contradict their annotated size and are left out: "
            + "; ".join(contradicted[:5])
        )
    return Footage(
        name, frames, folder, files, {str(frame.key): frame.size for frame in frames}, notes=notes, parts=parts
    )


def unlisted_note(count: int, what: str) -> str:
    return (
        f"{count} {what} are not in the annotations, so they are not known to be empty and are left out; if they "
        'were looked at, set source.unlisted = "empty"'
    )
