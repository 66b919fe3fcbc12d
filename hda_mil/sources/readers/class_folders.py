"""The class that each folder of pictures stands for."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Part
from hda_mil.sources.masks.names import says_only_pictures
from hda_mil.sources.readers.class_names import class_key, class_keys
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.tree import Tree, words

_NOT_SORTED = {"unknown", "unlabeled", "unlabelled", "unsorted", "unclassified"}


class FolderClass(NamedTuple):
    label: str
    part: Part | None


class _Route(NamedTuple):
    """The folders on the way from DATA to some pictures."""

    names: list[str]
    """Those that may be the class."""
    part: Part | None


def classes_by_folder(tree: Tree) -> dict[Path, FolderClass]:
    """Without the folders that have no class, such as a `test/` that holds its pictures itself."""
    wanted = class_keys(tree.settings.classes)
    paths = {folder: list(folder.parts[len(tree.root.parts) :]) for folder in tree.picture_folders}
    certain = wanted | _only_other_class(list(paths.values()), wanted)
    classes = _classes({folder: _route(names, certain) for folder, names in paths.items()}, wanted)
    if class_keys([found.label for found in classes.values()]) <= wanted:
        return _classes({folder: _joined_route(names, wanted) for folder, names in paths.items()}, wanted)
    return classes


def _classes(routes: dict[Path, _Route], wanted: set[str]) -> dict[Path, FolderClass]:
    """The classes are the names at one depth: where a wanted one is first found, or else where the routes first differ.

    A wanted class is also found further down, since one part may be nested more deeply than another.
    """
    levels = defaultdict(set)
    for names, _ in routes.values():
        for depth, name in enumerate(names):
            levels[depth].add(class_key(name))
    depths = [depth for depth, keys in levels.items() if len(keys) > 1]
    if not depths:
        return {}
    depth = next((each for each in depths if levels[each] & wanted), depths[0])
    classes = {}
    for folder, (names, part) in routes.items():
        if depth < len(names):
            label = next((name for name in names[depth:] if class_key(name) in wanted), names[depth])
            classes[folder] = FolderClass(label, part)
    return classes


def _only_other_class(paths: list[list[str]], wanted: set[str]) -> set[str]:
    """The one folder beside a wanted class is a class, even if it is called `valid`, `original` or `unknown`."""
    children = defaultdict(set)
    for names in paths:
        if names:
            children[tuple(names[:-1])].add(class_key(names[-1]))
    others = {key for keys in children.values() if keys & wanted for key in keys - wanted}
    return others if len(others) == 1 else set()


def _route(path: list[str], certain: set[str]) -> _Route:
    """Without the name that is the part, and those that only say "images". `certain` are the keys of known classes."""
    names = [name for name in path if class_key(name) in certain or not says_only_pictures(name)]
    known_class = [names.pop()] if names and class_key(names[-1]) in certain else []
    parts = [name for name in names if part_named(name)]
    fewest_words = min((len(words(name)) for name in parts), default=0)
    parts = [name for name in parts if len(words(name)) == fewest_words]  # `train`, rather than `test_tube`
    part = part_named("/".join(parts))
    names = [name for name in names if name not in parts] + known_class
    if class_keys(names) & (_NOT_SORTED - certain):
        return _Route([], part)
    return _Route(names, part)


def _joined_route(path: list[str], wanted: set[str]) -> _Route:
    """For names such as `train_defect`, which say both the part and the class."""
    if not path or not part_named(path[-1]):
        return _Route([], None)
    name = path[-1]
    label = "_".join(word for word in re.split(r"[\s_-]+", name) if not part_named(word))
    if class_key(name) in wanted:
        label = name
    return _Route([label] if label and not says_only_pictures(label) else [], part_named(name))
