"""Annotated pictures to sequences, one for each folder. Every format of stills ends here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Annotation, Footage, Frame, Part, Size, Stills
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import possible_sizes
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.tree import Tree

_OVERHANG = 2  # pixels by which a box that ends at the picture's edge may pass it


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
    video: str = ""
    """The video that it was taken from, if the file says so."""
    as_shown: bool = False
    """Whether the boxes are on the picture as its EXIF turns it, even if `size` is that of the stored pixels."""


def gather_stills(
    stills: Iterable[Still],
    tree: Tree,
    also_read: Iterable[Path] = (),
    parts: Mapping[Path, Part] | None = None,
    has_unlisted: bool = True,
) -> list[Footage]:
    """`parts` is a split that is given by picture. Without `has_unlisted`, other pictures are never taken as empty."""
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
    sequences = []
    for folder, found in sorted(by_folder.items()):
        files = list(dict.fromkeys([*(still.named_in for still in found.values()), *also_read]))
        unlisted = [path for path in tree.pictures_by_folder[folder] if has_unlisted and path not in found]
        if tree.settings.unlisted == "empty":
            found |= {path: Still(path.name, None, [], folder) for path in unlisted}
        sequences.append(_sequence(tree.relative(folder), folder, found, files, parts or {}))
        if unlisted and tree.settings.unlisted != "empty":
            sequences[-1].notes.insert(0, unlisted_note(len(unlisted), "pictures"))
    if absent:
        sequences[0].notes.append(f"{len(absent)} annotated pictures are not there, such as {absent[0].name}")
    return sequences


def _sequence(
    name: str, folder: Path, stills: dict[Path, Still], files: list[Path], given_parts: Mapping[Path, Part]
) -> Footage:
    sizes, notes = _annotated_sizes(stills)
    frames, parts, videos = [], {}, {}
    for path, size in sorted(sizes.items()):
        still = stills[path]
        annotations = [
            found._replace(box=found.box.scaled(*size)) if still.relative else found for found in still.annotations
        ]
        frames.append(Frame(name, path.name, size, tuple(annotations)))
        if part := given_parts.get(path) or part_named(still.split) or part_named(name):
            parts[path.name] = part
        if still.video:
            videos[path.name] = still.video
    by_name = {str(frame.key): frame.size for frame in frames}
    return Stills(
        name=name,
        frames=frames,
        pixels=folder,
        annotation_files=files,
        notes=notes,
        parts=parts,
        sizes=by_name,
        videos=videos,
    )


def _annotated_sizes(stills: dict[Path, Still]) -> tuple[dict[Path, Size], list[str]]:
    """The size of the pixels on which each picture's boxes were drawn, and notes on the pictures that have none.

    Of a photo that EXIF turns, a file may give the stored size. Then the boxes are on the stored pixels, unless some
    box fits only the turned ones: that shows a tool which drew on one and measured the other.
    """
    sizes, contradicted, unturned = {}, [], {}
    for path, still in sorted(stills.items()):
        shown, *stored = possible_sizes(path)
        stated = still.size if still.size and all(still.size) else shown
        if stated == shown or (stated in stored and still.as_shown):
            sizes[path] = shown
        elif stated in stored:
            sizes[path], unturned[path] = stated, shown
        else:
            contradicted.append("{} is {}×{}, not {}×{}".format(path.name, *shown, *stated))
    fit_turned = {path for path, shown in unturned.items() if stills[path].annotations and _fits(stills[path], shown)}
    only_turned = {path for path in fit_turned if not _fits(stills[path], sizes[path])}
    doubtful = sorted(fit_turned - only_turned) if only_turned else []
    sizes |= {path: unturned[path] for path in only_turned}
    for path in doubtful:
        del sizes[path]
    causes = {
        "contradict their annotated size": contradicted,
        "may have been annotated before or after their EXIF turned them": [path.name for path in doubtful],
    }
    notes = [
        f"{len(names)} pictures {cause} and are left out: {'; '.join(names[:5])}"
        for cause, names in causes.items()
        if names
    ]
    return sizes, notes


def _fits(still: Still, size: Size) -> bool:
    boxes = [found.box for found in still.annotations]
    return all(box.right <= size[0] + _OVERHANG and box.bottom <= size[1] + _OVERHANG for box in boxes)


def unlisted_note(count: int, what: str) -> str:
    return (
        f"{count} {what} are not in the annotations, so they are not known to be empty and are left out; if they "
        'were looked at, set source.unlisted = "empty"'
    )
