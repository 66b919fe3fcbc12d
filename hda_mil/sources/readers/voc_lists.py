"""VOC's split: the lists of ids in `ImageSets`, beside the folder of annotations."""

import re
from collections import defaultdict
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.text import check_is_text, is_blank, read_lines
from hda_mil.sources.tree import PICTURES, Tree

_CLASS_FLAG = re.compile(r"\s+(-1|0|1)$")  # after each id in a list such as person_train.txt


def read_lists(paths: list[Path], tree: Tree) -> tuple[dict[Path, str], list[Path]]:
    """The name of the list that each annotation file is in, and the lists that were read."""
    tops = {}
    for folder, path in {path.parent: path for path in paths}.items():
        tops[folder] = next((top for top in tree.folders_above(path) if _child(top, "imagesets")), None)
    by_top = defaultdict(list)
    for path in paths:
        by_top[tops[path.parent]].append(path)
    splits: dict[Path, str] = {}
    lists = []
    for top, members in by_top.items():
        if top:
            own_lists = _choose_lists(top)
            splits |= _assign(own_lists, _by_id(members, top))
            lists += own_lists
    return splits, lists


def _child(folder: Path, name: str) -> Path | None:
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name and path.is_dir()), None)


def _choose_lists(top: Path) -> list[Path]:
    """The lists that name a part, without those that only repeat others."""
    image_sets = _child(top, "imagesets") or top
    lists: dict[str, Path] = {}
    for folder in filter(None, (_child(image_sets, "main"), image_sets, _child(image_sets, "segmentation"))):
        texts = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".txt" and path.name[0] != "."]
        lists = lists or {path.stem.lower(): path for path in texts if part_named(path.stem)}
    lists = {name: path for name, path in lists.items() if not _is_class_list(path, lists)}
    if "trainval" in lists:
        if any(name != "trainval" and part_named(name) == "train" for name in lists):
            del lists["trainval"]
        elif "test" in lists:
            lists.pop("val", None)
    filled = {part_named(name) for name, path in lists.items() if not is_blank(path)}
    for name, path in lists.items():
        if part_named(name) not in filled:  # an empty test.txt beside a full val.txt is usual, and harmless
            check_is_text(path)
    return list(lists.values())


def _is_class_list(path: Path, lists: dict[str, Path]) -> bool:
    repeats_a_list = any(path.stem.lower().endswith(f"_{name}") for name in lists)
    return repeats_a_list and (is_blank(path) or all(map(_CLASS_FLAG.search, read_lines(path))))


def _by_id(paths: list[Path], top: Path) -> dict[str, list[Path]]:
    """An id is a file's path without its suffix, from any of the folders above it."""
    by_id = defaultdict(list)
    for path in paths:
        parts = path.with_suffix("").relative_to(top).parts
        for start in range(len(parts)):
            by_id["/".join(parts[start:]).lower()].append(path)
    return by_id


def _assign(lists: list[Path], by_id: dict[str, list[Path]]) -> dict[Path, str]:
    splits: dict[Path, str] = {}
    for path in sorted(lists, key=lambda path: path.stem.lower() == "trainval"):
        for line in [] if is_blank(path) else read_lines(path):
            for member in _members(line, by_id):
                first = splits.setdefault(member, path.stem)
                is_val_in_trainval = path.stem.lower() == "trainval" and first.lower().startswith("val")
                if part_named(first) != part_named(path.stem) and not is_val_in_trainval:
                    raise InputError(f"{path}: {line} is in {first}.txt as well. Take it out of one.")
    return splits


def _members(line: str, by_id: dict[str, list[Path]]) -> list[Path]:
    """The annotation files that a line means. It may be a picture's path, or end in a class's flag."""
    line = line.lower().replace("\\", "/")
    for text in (line, _CLASS_FLAG.sub("", line)):
        text = text.strip('"')
        suffix = Path(text).suffix
        if text not in by_id and suffix in (*PICTURES, ".xml"):
            text = re.sub(r"^(.*/)?(jpegimages|images)/|^\./", "", text.removesuffix(suffix))
        if text in by_id:
            shallowest = min(len(path.parts) for path in by_id[text])  # `a` is not `night/a`, if both exist
            return [path for path in by_id[text] if len(path.parts) == shallowest]
    return []
