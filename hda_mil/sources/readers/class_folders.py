"""The class that each folder of pictures stands for."""

from pathlib import Path

from hda_mil.sources.masks.names import says_only_pictures
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.tree import Tree, words


def classes_by_folder(tree: Tree) -> dict[Path, str]:
    """Without the folders that have no class, such as a `test/` that holds its pictures itself.

    The classes are the names at one depth: where `source.classes` is found, or else where the paths first differ.
    """
    wanted = {name.casefold() for name in tree.settings.classes}
    paths = {folder: _possible_classes(folder, wanted, tree) for folder in tree.picture_folders}
    deepest = max(map(len, paths.values()), default=0)
    levels = [{names[i].casefold() for names in paths.values() if i < len(names)} for i in range(deepest)]
    depths = [i for i, names in enumerate(levels) if len(names) > 1]
    if not depths:
        return {}
    depth = next((i for i in depths if levels[i] & wanted), depths[0])
    return {folder: names[depth] for folder, names in paths.items() if depth < len(names)}


def _possible_classes(folder: Path, wanted: set[str], tree: Tree) -> list[str]:
    """The names on the way to a folder, but for the one that is its part and those that only say "images"."""
    names = list(folder.parts[len(tree.root.parts) :])
    parts = [name for name in names if part_named(name) and name.casefold() not in wanted]
    if parts:
        names.remove(min(parts, key=lambda name: len(words(name))))  # `train`, rather than `test_tube`
    return [name for name in names if name.casefold() in wanted or not says_only_pictures(name)]
