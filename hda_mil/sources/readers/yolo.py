"""YOLO: a text file for each picture, with `class centre-x centre-y width height` in shares of its size."""

import math
import re
from pathlib import Path

import yaml

from hda_mil.errors import InputError, NotFoundError
from hda_mil.files import head, read_text
from hda_mil.geometry import Box
from hda_mil.records import Annotation, Footage
from hda_mil.sources.stills import Still, gather_stills
from hda_mil.sources.tree import Tree, lists_classes

_FIRST_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0)?([ \t]+[-\d.,e]+){4}")


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and bool(_FIRST_LINE.match(head(path)))


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    """An empty file is a picture that has no box."""
    names_file = _find_names(paths[0], tree)
    names, has_keypoints = _read_names(names_file)
    folders = {path.parent for path in paths}
    texts = [path for path in tree.annotation_files if path.suffix.lower() == ".txt"]
    pictures = {path: re.sub("(^|/)labels/", r"\1images/", tree.relative(path.with_suffix(""))) for path in texts}
    labels = [
        path
        for path in texts
        if (path.parent in folders or not head(path).strip()) and tree.picture(pictures[path], path)
    ]
    stills = (
        Still(pictures.get(path, path.stem), None, _annotations(path, names, has_keypoints), path, relative=True)
        for path in sorted({*paths, *labels})
    )
    return gather_stills(stills, tree, also_read=[names_file])


def _has_names(path: Path) -> bool:
    return lists_classes(path) and (path.suffix.lower() not in (".yaml", ".yml") or "names" in read_text(path))


def _find_names(label_file: Path, tree: Tree) -> Path:
    if tree.named_file and _has_names(tree.named_file):
        return tree.named_file
    for folder in label_file.parents[: len(label_file.parts) - len(tree.root.parts)]:
        found = sorted(filter(_has_names, folder.iterdir()))
        if len({tuple(_read_names(path)[0].items()) for path in found}) > 1:
            raise InputError(f"{found[0]} and {found[1].name} differ. Name the right one in source.annotations.")
        if found:
            return found[0]
    raise NotFoundError(f"{label_file.parent}: no obj.names, classes.txt or data.yaml names its classes. Add one.")


def _read_names(path: Path) -> tuple[dict[str, str], bool]:
    """The classes by number, and whether lines go on with keypoints."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return {str(i): name.strip() for i, name in enumerate(read_text(path).strip().split("\n"))}, False
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # all text, so that the class `no` stays a word
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML: {error}") from error
    names = content.get("names") if isinstance(content, dict) else None
    names = {str(i): name for i, name in enumerate(names)} if isinstance(names, list) else names
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f"{path}: needs `names`, a list of the classes.")
    return names, "kpt_shape" in content


def _annotations(path: Path, names: dict[str, str], has_keypoints: bool) -> list[Annotation]:
    found = []
    for number, line in enumerate(read_text(path).replace(",", ".").split("\n"), 1):
        if not line.strip():
            continue
        kind, *cells = line.split()
        try:
            values = list(map(float, cells[:4] if has_keypoints or len(cells) == 5 else cells))  # 5: with a score
        except ValueError:
            values = []
        if len(values) < 4 or len(values) % 2 or not math.isfinite(sum(values)) or max(map(abs, values)) > 2:
            raise InputError(f"{path}, line {number}: expected a class and four shares from 0 to 1, or a polygon.")
        if (label := names.get(kind.removesuffix(".0"))) is None:
            raise InputError(f"{path}, line {number}: class {kind} has no name; {len(names)} classes are named.")
        found.append(Annotation(label, Box.from_centre(*values) if len(values) == 4 else Box.around(values)))
    return found
