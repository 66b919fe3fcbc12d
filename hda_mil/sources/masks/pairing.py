"""Which pictures in DATA are masks, and which picture each belongs to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.masks import names
from hda_mil.sources.tree import PICTURES, Tree, inside

_LOSSY = (".jpg", ".jpeg")


class Pair(NamedTuple):
    picture: Path
    mask: Path | None
    """None for a picture that is known to be empty."""


def find_masks(tree: Tree) -> list[Path]:
    """Those in folders that are named for masks; else those whose own names say so; else PNGs beside their JPEGs."""
    files = [path for path in tree.annotation_files if path.suffix.lower() in PICTURES]
    in_folders = _in_mask_folders(files, tree)
    if in_folders and _pictures(in_folders, tree):
        return in_folders
    photos = {path.with_suffix("") for path in files if path.suffix.lower() in _LOSSY}
    with_affix = [path for path in files if names.has_mask_affix(path.stem)]
    twins = [path for path in files if path.suffix.lower() not in _LOSSY and path.with_suffix("") in photos]
    in_named_folder = files if tree.settings.annotations else []
    for masks in filter(None, (with_affix, twins, in_named_folder)):
        finder = _PictureFinder(masks, tree)
        if any(map(finder.candidates, masks)):
            return masks
    return []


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
            raise InputError(
                f"{candidates[0]}: has two masks, {tree.relative(other)} and {tree.relative(mask)}. Merge them into "
                "one, or name one folder of masks in source.annotations."
            )
    without_mask = [picture for picture in finder.pictures if picture not in mask_of]
    if any(tree.relative(mask.parent.parent).endswith("ground_truth") for mask in masks):
        # MVTec AD has masks only for its defects, and calls the other folders "good".
        without_mask = [picture for picture in without_mask if picture.parent.name != "good"]
    check_may_lack_masks(without_mask, tree)
    return [Pair(picture, mask_of.get(picture)) for picture in finder.pictures]


def no_picture(mask: Path) -> NotFoundError:
    return NotFoundError(
        f"{mask}: is a mask without a picture. Add the picture under the same name, or remove the mask. If the "
        "pictures are elsewhere, name their folder in source.images."
    )


def check_may_lack_masks(pictures: list[Path], tree: Tree) -> None:
    if pictures and tree.settings.unlisted != "empty":
        others = f", nor have {len(pictures) - 1} more pictures" if len(pictures) > 1 else ""
        raise InputError(
            f"{pictures[0]}: has no mask{others}. Add the mask or remove the picture. If pictures without a mask "
            'show no object, set source.unlisted = "empty".'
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
        self._is_one_folder = len({mask.parent for mask in masks}) == 1
        self._mask_words = _words_by_folder(masks, inside(tree.root, tree.settings.annotations or "."))
        picture_words = _words_by_folder(self.pictures, inside(tree.root, tree.settings.images or "."))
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
        return self._is_one_folder or {*ours} <= {*theirs} or {*theirs} <= {*ours}


def _words_by_folder(files: list[Path], top: Path) -> dict[Path, tuple[str, ...]]:
    folders = {path.parent for path in files}
    return {folder: names.other_words("/".join(folder.parts[len(top.parts) :])) for folder in folders}
