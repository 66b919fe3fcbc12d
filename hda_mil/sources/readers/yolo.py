"""YOLO: a text file for each picture, with `class centre-x centre-y width height` or polygons, in shares of it."""

import math
import re
from pathlib import Path

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Footage
from hda_mil.errors import InputError
from hda_mil.formats.outlines.polygons import Polygons
from hda_mil.sources.readers import mot
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.readers.yolo_config import Classes, Configs
from hda_mil.sources.readers.yolo_split import read_split
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.text import is_text
from hda_mil.sources.tree import Tree, lists_classes
from hda_mil.system.files import head, read_text

_FIRST_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0)?([ \t]+[-\d.,e]+){4}")
_VISIBLE = 2  # a keypoint's flag, which no share of a picture reaches


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and not mot.recognises(path) and bool(_FIRST_LINE.match(head(path)))


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    """It is named like a picture. This takes in the empty files, which are pictures that have no box."""
    if lists_classes(path) or not (is_near or not is_text(path)):
        return False
    return tree.picture(_picture_name(path, tree), path) is not None


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    configs = Configs(tree)
    paths = _without_captions(paths, tree)
    classes = {folder: configs.classes_of(path) for folder, path in {path.parent: path for path in paths}.items()}
    stills = [
        Still(_picture_name(path, tree), None, _annotations(path, classes[path.parent]), path, relative=True)
        for path in paths
    ]
    split = read_split(paths, configs, tree)
    distinct = {each.meaning: each.files for each in reversed(classes.values())}
    also_read = sorted({*split.files, *(file for files in distinct.values() for file in files)})
    sequences = gather_stills(stills, tree, also_read, split.parts)
    sequences[0].notes.extend(split.notes)
    return sequences


def _picture_name(path: Path, tree: Tree) -> str:
    return re.sub("(^|/)labels/", r"\1images/", tree.relative(path.with_suffix("")))


def _without_captions(paths: list[Path], tree: Tree) -> list[Path]:
    """Text beside a picture whose labels are in another folder is no label file."""
    named = {_picture_name(path, tree) for path in paths if "labels" in tree.relative(path).split("/")}
    return [path for path in paths if tree.relative(path.with_suffix("")) not in named or recognises(path)]


def _annotations(path: Path, classes: Classes) -> list[Annotation]:
    found = []
    for number, line in enumerate(read_text(path).replace(",", ".").split("\n"), 1):
        if not line.strip():
            continue
        kind, *cells = line.split()
        try:
            values = list(map(float, cells[:4] if classes.has_keypoints or len(cells) == 5 else cells))  # 5: a score
        except ValueError:
            values = []
        if _VISIBLE in values[6::3]:
            raise InputError(f"{path}, line {number}: has keypoints. Add a data.yaml with their kpt_shape.")
        if len(values) < 4 or len(values) % 2 or not math.isfinite(sum(values)) or max(map(abs, values)) > 2:
            raise InputError(f"{path}, line {number}: expected a class and four shares from 0 to 1, or a polygon.")
        if (label := classes.names.get(kind.removesuffix(".0"))) is None:
            raise InputError(f"{path}, line {number}: class {kind} has no name; {len(classes.names)} are named.")
        if len(values) == 4:
            found.append(Annotation(label, Box.from_centre(*values)))
        else:
            found.append(Annotation(label, Box.around(values), outline=Polygons.of(path, [values], in_shares=True)))
    return found


READER = Reader(suffixes=(".txt",), recognises=recognises, resembles=resembles, read=read)
