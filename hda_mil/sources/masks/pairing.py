"""Which pictures in DATA are masks, and which picture each belongs to."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.mask_pictures import read_mask_values
from hda_mil.sources.masks import names
from hda_mil.sources.tree import PICTURES, Tree, inside

_LOSSY = (".jpg", ".jpeg")
_SAMPLED = 5  # files that are looked into, to tell masks from photographs
_PARTS = frozenset({"train", "val", "test"})
_MASK_SUFFIXES = PICTURES | {".gif"}


class Pair(NamedTuple):
    picture: Path
    mask: Path | None
    """None for a picture that is known to be empty."""


def find_masks(tree: Tree) -> list[Path]:
    """Those in folders that are named for masks; else those whose own names say so; else PNGs beside their JPEGs."""
    files = [path for path in tree.annotation_files if path.suffix.lower() in _MASK_SUFFIXES]
    in_folders = _in_mask_folders(files, tree)
    photos = {path.with_suffix("") for path in files if path.suffix.lower() in _LOSSY}
    with_affix = [path for path in files if names.has_mask_affix(path.stem)]
    twins = [path for path in files if path.suffix.lower() not in _LOSSY and path.with_suffix("") in photos]
    in_named_folder = files if tree.settings.annotations else []
    for masks in filter(None, (in_folders, with_affix, twins, in_named_folder, _below_mask_folders(files))):
        finder = _PictureFinder(masks, tree)
        if any(map(finder.candidates, masks)):
            return masks
    return in_folders if in_folders and _pictures(in_folders, tree) else []  # so that the reader names one


def has_masks(tree: Tree) -> bool:
    """Whether some files are named as masks and look like masks. Photographs of face masks do not."""
    masks = find_masks(tree)
    return any(map(_looks_like_a_mask, masks[:: len(masks) // _SAMPLED + 1]))


def _looks_like_a_mask(path: Path) -> bool:
    """Most of a mask's pixels have the value of their neighbour."""
    try:
        values = read_mask_values(path)
    except InputError:
        return True  # so that the reader names it
    return int(np.count_nonzero(values[:, 1:] == values[:, :-1])) >= values[:, 1:].size / 2


def pair_masks(masks: list[Path], tree: Tree) -> list[Pair]:
    """Every picture with its mask, in order."""
    finder = _PictureFinder(masks, tree)
    mask_of: dict[Path, Path] = {}
    for mask in masks:
        candidates = finder.candidates(mask)
        if not candidates:
            raise no_picture(mask)
        if len(candidates) > 1:
            first, second = map(tree.relative, candidates[:2])
            raise InputError(
                f"{mask}: may be the mask of {first} or of {second}. Lay the masks out as the pictures are, or name "
                "the pictures' folder in source.images."
            )
        if (other := mask_of.setdefault(candidates[0], mask)) != mask:
            raise _two_masks(candidates[0], other, mask, tree)
    without_mask = [picture for picture in finder.pictures if picture not in mask_of]
    _check_are_no_further_masks(without_mask, mask_of, tree)
    if any(tree.relative(mask.parent.parent).lower().endswith("ground_truth") for mask in masks):
        # MVTec AD has masks only for its defects, and calls the other folders "good".
        without_mask = [picture for picture in without_mask if picture.parent.name.lower() != "good"]
    check_may_lack_masks(without_mask, tree)
    return [Pair(picture, mask_of.get(picture)) for picture in finder.pictures]


def _check_are_no_further_masks(pictures: list[Path], mask_of: dict[Path, Path], tree: Tree) -> None:
    """`a_mask_1.png` beside `a_mask.png` is no picture that lacks its mask."""
    picture_of = {(mask.parent, mask.stem): picture for picture, mask in mask_of.items()}
    for path in pictures:
        stem = re.sub(r"[\W_]*\d+\)?$", "", path.stem)
        if names.has_mask_affix(stem) and (picture := picture_of.get((path.parent, stem))):
            raise _two_masks(picture, mask_of[picture], path, tree)


def _two_masks(picture: Path, first: Path, second: Path, tree: Tree) -> InputError:
    return InputError(
        f"{picture}: has two masks, {tree.relative(first)} and {tree.relative(second)}. Merge them into one, or name "
        "one folder of masks in source.annotations."
    )


def no_picture(mask: Path) -> NotFoundError:
    return NotFoundError(
        f"{mask}: is a mask without a picture. Add the picture under the same name, or remove the mask. If the "
        "pictures are elsewhere, name their folder in source.images."
    )


def check_may_lack_masks(pictures: list[Path], tree: Tree) -> None:
    if pictures and tree.settings.unlisted != "empty":
        others = f", nor have {len(pictures) - 1} more pictures" if len(pictures) > 1 else ""
        raise InputError(
            f"{pictures[0]}: has no mask{others}. Add the mask or remove the picture, or name the folder of the "
            'pictures that have masks in source.images. If the others show no object, set source.unlisted = "empty".'
        )


def _in_mask_folders(files: Iterable[Path], tree: Tree) -> list[Path]:
    @cache
    def holds_masks(folder: Path) -> bool:
        """The nearest name that says either decides: `segmentation/images` holds pictures."""
        for name in reversed(tree.relative(folder).split("/")):
            if names.says_masks(name) or names.says_only_pictures(name):
                return names.says_masks(name)
        return False

    return [path for path in files if holds_masks(path.parent)]


def _below_mask_folders(files: list[Path]) -> list[Path]:
    """Any name decides, as in `masks/img`, but not one that all files have, as in `crack_segmentation/train`."""
    folders = {path.parent for path in files}
    shared = len(Path(os.path.commonpath(folders)).parts) if folders else 0
    of_masks = {folder for folder in folders if any(map(names.says_masks, folder.parts[shared:]))}
    return [path for path in files if path.parent in of_masks]


def _pictures(masks: Collection[Path], tree: Tree) -> list[Path]:
    """All but the masks, and but other folders of masks that `source.annotations` passes over."""
    excluded = set(masks)
    files = [path for path in tree.pixel_files if path.suffix.lower() in PICTURES and path not in excluded]
    if tree.settings.annotations and not tree.settings.images:
        excluded.update(_in_mask_folders(files, tree))
    return [path for path in files if path not in excluded]


class _PictureFinder:
    def __init__(self, masks: list[Path], tree: Tree) -> None:
        self.pictures = _pictures(masks, tree)
        self._mask_words = _words_by_folder(masks, inside(tree.root, tree.settings.annotations or "."))
        picture_words = _words_by_folder(self.pictures, inside(tree.root, tree.settings.images or "."))
        has_mirror = not {*self._mask_words.values()}.isdisjoint(picture_words.values())
        self._serves_any_folder = len(self._mask_words) == 1 and not has_mirror
        self._by_stem: dict[str, dict[tuple[str, ...], list[Path]]] = defaultdict(lambda: defaultdict(list))
        for picture in self.pictures:
            self._by_stem[picture.stem.lower()][picture_words[picture.parent]].append(picture)
        whole_stems = set(self._by_stem)
        for picture in self.pictures:
            if (stem := names.without_picture_affix(picture.stem)) not in whole_stems:
                self._by_stem[stem][picture_words[picture.parent]].append(picture)

    def candidates(self, mask: Path) -> list[Path]:
        """The pictures of the mask's name whose folders are most like its own."""
        words = self._mask_words[mask.parent]
        for stem in names.picture_stems(mask.stem):
            by_words = self._by_stem.get(stem, {})
            if words in by_words:
                return by_words[words]
            differences = {theirs: len({*words} ^ {*theirs}) for theirs in by_words if self._may_match(words, theirs)}
            if differences:
                least = min(differences.values())
                return [path for theirs in differences if differences[theirs] == least for path in by_words[theirs]]
        return []

    def _may_match(self, ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
        """`ground_truth/crack` may hold the masks of `test/crack`, but `masks/train` not those of `images/test`."""
        if {*ours} <= {*theirs} or {*theirs} <= {*ours}:
            return True
        our_parts, their_parts = _PARTS.intersection(ours), _PARTS.intersection(theirs)
        return self._serves_any_folder and (not our_parts or not their_parts or our_parts == their_parts)


def _words_by_folder(files: list[Path], top: Path) -> dict[Path, tuple[str, ...]]:
    folders = {path.parent for path in files}
    return {folder: names.other_words("/".join(folder.parts[len(top.parts) :])) for folder in folders}
