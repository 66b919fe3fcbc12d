"""YOLO's split: folders, or lists of pictures, under `train` and `val` in `data.yaml` or `obj.data`."""

import os
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from hda_mil.core.records import Part
from hda_mil.errors import InputError
from hda_mil.sources.readers.yolo_config import Config, Configs
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.text import check_is_text, is_blank, read_lines
from hda_mil.sources.tree import PICTURES, Tree
from hda_mil.system.files import head


class OwnSplit(NamedTuple):
    parts: dict[Path, Part]
    """By picture."""
    files: list[Path]
    """Those that say more than the folders' names do."""
    notes: list[str]


def read_split(labels: list[Path], configs: Configs, tree: Tree) -> OwnSplit:
    """Without a file that names both parts, lists such as `train.txt` and `val.txt` above the labels are the split."""
    one_of_each_folder = {path.parent: path for path in labels}.values()
    found = {config.path: config for path in one_of_each_folder for config in configs.above(path)}
    notes: list[str] = []
    places = {path: _places(config, tree, notes) for path, config in found.items()}
    places = {path: each for path, each in places.items() if each}
    if not places:
        folders = {folder for path in one_of_each_folder for folder in tree.folders_above(path)}
        lists = _loose_lists(folders, set(labels), tree)
        places = {lists[0][1]: lists} if _has_both_parts(lists) else {}
    split = OwnSplit({}, [], notes)
    for path, each in places.items():
        parts = _pictures_by_part(path, each, tree, notes)
        if any(split.parts.setdefault(picture, part) != part for picture, part in parts.items()):
            raise InputError(
                f"{path} and {next(iter(places))} split the pictures differently. Name one in source.annotations."
            )
        if any(part != part_named(tree.relative(picture.parent)) for picture, part in parts.items()):
            split.files.extend([path, *(place for _, place in each if place.is_file())])
    return split


def _has_both_parts(places: list[tuple[Part, Path]]) -> bool:
    return {part for part, _ in places} == {"train", "test"}


def _places(config: Config, tree: Tree, notes: list[str]) -> list[tuple[Part, Path]]:
    """The folders and lists that a file gives for its two parts; or none, if it lacks a part."""
    places, missing = [], []
    for key, value in config.entries.items():
        if part := part_named(key):
            for entry in filter(None, map(str, value if isinstance(value, list) else [value])):
                if place := _find(entry, config, tree):
                    places.append((part, place))
                else:
                    missing.append(entry)
    if _has_both_parts(places):
        return places
    if missing:
        notes.append(f"{config.path.name} splits the pictures by {missing[0]}, which is not there")
    return []


def _find(entry: str, config: Config, tree: Tree) -> Path | None:
    """The longest end of the path that exists in DATA. Its start is often that of another machine."""
    written = PureWindowsPath(str(config.entries.get("path", ""))) / entry
    names = [name for name in written.parts if name not in (written.anchor, "..")]
    for start in range(max(len(names), 1)):
        for folder in tree.folders_above(config.path):
            if os.path.exists(place := folder.joinpath(*names[start:])):  # noqa: PTH110 (False for a name too long)
                return place
    return None


def _loose_lists(folders: set[Path], labels: set[Path], tree: Tree) -> list[tuple[Part, Path]]:
    lists = []
    for path in tree.annotation_files:
        if path.suffix.lower() == ".txt" and path.parent in folders and path not in labels:
            start = head(path).replace(b"\0", b"").lower()  # so that a list in UTF-16 is refused, and not passed over
            if (part := part_named(path.stem)) and any(suffix.encode() in start for suffix in PICTURES):
                lists.append((part, path))
    return lists


def _pictures_by_part(path: Path, places: list[tuple[Part, Path]], tree: Tree, notes: list[str]) -> dict[Path, Part]:
    pictures: dict[Part, set[Path]] = {"train": set(), "test": set()}
    for part, place in places:
        pictures[part].update(_pictures(place, tree))
    for part, place in places:
        if not pictures[part] and place.is_file():
            check_is_text(place)
    if both := pictures["train"] & pictures["test"]:
        notes.append(f"{path.name} puts {len(both)} pictures in both parts; they are not held out for testing")
    if not pictures["train"] or pictures["test"] == both:
        notes.append(f"{path.name} leaves one part without pictures of its own, so its split is not used")
        return {}
    parts: dict[Path, Part] = dict.fromkeys(pictures["test"], "test")
    parts.update(dict.fromkeys(pictures["train"], "train"))
    return parts


def _pictures(place: Path, tree: Tree) -> list[Path]:
    """Those in and below a folder, or in a list."""
    if place.is_dir():
        folders = [folder for folder in tree.picture_folders if folder.is_relative_to(place)]
        return [path for folder in folders for path in tree.pictures_by_folder[folder]]
    if place.suffix.lower() in PICTURES:
        return [place]
    if is_blank(place):
        return []
    names = (f"{tree.relative(place.parent)}/{line}" if line.startswith("./") else line for line in read_lines(place))
    return list(filter(None, (tree.picture(name, place) for name in names)))
