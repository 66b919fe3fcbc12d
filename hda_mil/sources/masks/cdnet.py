"""CDnet's layout: each scene is a folder that holds `input/` and `groundtruth/`, with numbered frames."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from hda_mil.sources.masks.pairing import Pair, check_may_lack_masks, no_picture
from hda_mil.sources.tree import Tree, numbered_pictures, picture_number


class Scene(NamedTuple):
    name: str
    folder: Path
    """Of its pictures."""
    pairs: dict[int, Pair]
    """By the number that ends both names."""


def find_scenes(masks: list[Path], tree: Tree) -> list[Scene]:
    """The scenes, or none if the data is laid out in another way. Pictures beside `input/` are no frames."""
    inputs = {folder.parent: folder for folder in tree.picture_folders if folder.name.lower() == "input"}
    truths = {mask.parent.parent: mask.parent for mask in masks if mask.parent.name.lower() == "groundtruth"}
    if not inputs or not truths or not all(_are_frames(tree.pictures_by_folder[each]) for each in inputs.values()):
        return []
    for scene, folder in truths.items():
        if scene not in inputs:
            raise no_picture(next(mask for mask in masks if mask.parent == folder))

    name_counts = Counter(scene.name for scene in inputs)
    scenes = []
    for scene, folder in inputs.items():
        name = scene.name if name_counts[scene.name] == 1 else tree.relative(scene)
        if scene == tree.root:  # whose name would change when DATA is moved
            name = folder.name
        scenes.append(Scene(name, folder, _pairs(folder, truths.get(scene), tree)))
    return scenes


def _are_frames(pictures: list[Path]) -> bool:
    """Whether the names differ only in the number that ends them."""
    starts = {picture.stem.rstrip("0123456789").lower() for picture in pictures}
    return len(starts) == 1 and all(picture_number(picture) is not None for picture in pictures)


def _pairs(picture_folder: Path, mask_folder: Path | None, tree: Tree) -> dict[int, Pair]:
    pictures = numbered_pictures(picture_folder)
    masks = numbered_pictures(mask_folder) if mask_folder else {}
    if orphans := masks.keys() - pictures.keys():
        raise no_picture(masks[min(orphans)])
    check_may_lack_masks([picture for number, picture in pictures.items() if number not in masks], tree)
    return {number: Pair(pictures[number], masks.get(number)) for number in sorted(pictures)}
