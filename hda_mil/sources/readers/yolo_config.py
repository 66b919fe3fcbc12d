"""The files that describe a YOLO data set: `data.yaml`, `obj.data`, `obj.names` and `classes.txt`."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.text import check_is_text, read_lines
from hda_mil.sources.tree import Tree, lists_classes
from hda_mil.system.files import head, read_text

_YAML_KEY = re.compile(r"\b(names|train|kpt_shape)[\"']?\s*:")


class Config(NamedTuple):
    """One such file."""

    path: Path
    names: dict[str, str] | None
    """The classes, by number."""
    entries: dict[str, Any]
    """Its keys and values."""


class Classes(NamedTuple):
    """How to read the label files of one folder."""

    names: dict[str, str]
    has_keypoints: bool
    files: list[Path]

    @property
    def meaning(self) -> object:
        return tuple(self.names.items()), self.has_keypoints


class Configs:
    """Finds the files that apply to a label file, and reads each once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_folder: dict[Path, list[Config]] = {}
        self._named = _read_config(tree.named_file) if tree.named_file else None

    def above(self, label_file: Path) -> list[Config]:
        """The nearest first. A file that `source.annotations` names comes before all, and replaces its like."""
        found = [config for folder in self._tree.folders_above(label_file) for config in self._in_folder(folder)]
        if self._named:
            return [self._named, *(config for config in found if config.path.suffix != self._named.path.suffix)]
        return found

    def classes_of(self, label_file: Path) -> Classes:
        """By the nearest list, because labelImg writes one into every folder, each in its own order."""
        configs = self.above(label_file)
        lists = [config for config in configs if config.names is not None]
        if not lists:
            raise NotFoundError(
                f"{label_file.parent}: no obj.names, classes.txt or data.yaml names its classes. Add one."
            )
        nearest = lists[0]
        for other in lists:
            if other.path.parent == nearest.path.parent and other.names != nearest.names and nearest != self._named:
                raise InputError(
                    f"{nearest.path} and {other.path.name} differ. Name the right one in source.annotations."
                )
        poses = [config.path for config in configs if "kpt_shape" in config.entries]
        return Classes(nearest.names or {}, bool(poses), [nearest.path, *poses[:1]])

    def _in_folder(self, folder: Path) -> list[Config]:
        if folder not in self._by_folder:
            paths = sorted(path for path in folder.iterdir() if lists_classes(path) or path.suffix.lower() == ".data")
            visible = [path for path in paths if path.name[0] != "." and path.is_file()]
            self._by_folder[folder] = list(filter(None, map(_read_config, visible)))
        return self._by_folder[folder]


def _read_config(path: Path) -> Config | None:
    """None for a file that is about something else."""
    suffix = path.suffix.lower()
    if path.name.lower() in ("data.yaml", "data.yml", "dataset.yaml", "obj.data"):
        check_is_text(path)
    if suffix in (".yaml", ".yml"):
        return _read_yaml(path) if _YAML_KEY.search(read_text(path)) else None
    if suffix == ".data" and b"train" in head(path).lower():
        pairs = (line.split("=", 1) for line in read_lines(path) if "=" in line and not line.startswith("#"))
        return Config(path, None, {key.strip(): value.strip() for key, value in pairs})
    if lists_classes(path):
        return Config(path, {str(number): name for number, name in enumerate(read_lines(path))}, {})
    return None


def _read_yaml(path: Path) -> Config | None:
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # all text, so that the class `no` stays a word
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        return None
    names = content.get("names")
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if names is not None and not (isinstance(names, dict) and all(isinstance(name, str) for name in names.values())):
        raise InputError(f"{path}: needs `names`, a list of the classes.")
    return Config(path, names, content)
