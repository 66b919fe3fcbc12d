"""Which files in DATA are annotations, and of which format."""

from collections import Counter
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.annotation_formats import FORMATS
from hda_mil.sources.readers import reader
from hda_mil.sources.readers.class_folders import classes_by_folder
from hda_mil.sources.text import check_is_text, is_blank
from hda_mil.sources.tree import Tree

_SAMPLED = 25  # files of each kind in each folder that are looked into to tell the format


def detect_format(tree: Tree) -> str:
    files = _candidates(tree)
    found = _folders_by_format(_sample(files), tree) or _folders_by_format(files, tree)
    found = {name: folders for name, folders in found.items() if not reader(name).is_often_converted} or found
    if len(found) > 1:
        listed = "; ".join(f"{name} in {folders}" for name, folders in found.items())
        raise InputError(f"{tree.root}: holds several formats: {listed}. Set source.format or source.annotations.")
    if found:
        return next(iter(found))
    for name in FORMATS:
        layout = reader(name).layout
        if layout and layout.is_in(tree, files):
            return name
    for name in FORMATS:
        if _owned_files(name, files):
            return name
    raise _nothing_found(f"annotations in a known format ({', '.join(FORMATS)})", tree)


def find_annotations(name: str, tree: Tree) -> list[Path]:
    """The files of a format, with those that are meant to be, so that its reader can say what is wrong with them."""
    if layout := reader(name).layout:
        return layout.find(tree)
    files = tree.annotation_files
    paths = list(filter(reader(name).recognises, files))
    if paths:
        wanted = {*paths, *_doubtful(name, paths, tree)}
        return [path for path in files if path in wanted]
    paths = _owned_files(name, files)
    if not paths and files == [tree.named_file] and not reader(name).needs_usual_names:
        paths = files
    if not paths:
        raise _nothing_found(f"{name} annotations", tree)
    return paths


def _candidates(tree: Tree) -> list[Path]:
    """The files that have the suffix of some format."""
    suffixes = {suffix for name in FORMATS for suffix in reader(name).suffixes}
    return [path for path in tree.annotation_files if path.suffix.lower() in suffixes]


def _owned_files(name: str, files: list[Path]) -> list[Path]:
    """The files that their suffix alone assigns to this format."""
    if not reader(name).owns_suffixes:
        return []
    return [path for path in files if path.suffix.lower() in reader(name).suffixes]


def _doubtful(name: str, recognised: list[Path], tree: Tree) -> list[Path]:
    """The files that no reader recognises, but that resemble those of this format."""
    known = set(recognised)
    suffixes = {path.suffix.lower() for path in recognised}
    if reader(name).owns_suffixes:
        suffixes = set(reader(name).suffixes)
    folders = {path.parent for path in recognised}
    file_names = {path.name for path in recognised}
    folder_names = {folder.name for folder in folders}
    parents = {folder.parent for folder in folders}

    def is_near(path: Path) -> bool:
        """As `val/labels/` is to `train/labels/`, and `labels/val/` to `labels/train/`."""
        return path.name in file_names or path.parent.name in folder_names or path.parent.parent in parents

    return [
        path
        for path in tree.annotation_files
        if path.suffix.lower() in suffixes
        and path not in known
        and not any(reader(other).recognises(path) for other in FORMATS)
        and reader(name).resembles(path, tree, is_near(path))
    ]


def _sample(files: list[Path]) -> list[Path]:
    seen: Counter[tuple[Path, str]] = Counter()
    sample = []
    for path in files:
        seen[path.parent, path.suffix] += 1
        if seen[path.parent, path.suffix] <= _SAMPLED:
            sample.append(path)
    return sample


def _folders_by_format(files: list[Path], tree: Tree) -> dict[str, str]:
    found = {name: list(filter(reader(name).recognises, files)) for name in FORMATS}
    return {
        name: ", ".join(dict.fromkeys(tree.relative(path.parent) for path in paths))
        for name, paths in found.items()
        if paths
    }


def _nothing_found(what: str, tree: Tree) -> NotFoundError:
    """The error names the files that might have been annotations. If one holds no text, that is the cause."""
    files = _candidates(tree)
    for path in sorted(files, key=is_blank):
        try:
            check_is_text(path)
        except InputError as error:
            return NotFoundError(f"{error} {tree.root} holds no {what} that can be read.")
    tried = f" These files are cut off or of another kind: {', '.join(map(tree.relative, files[:5]))}." if files else ""
    if classes_by_folder(tree):
        with_labels = 'If its folders of pictures are classes, set source.format = "labels".'
    else:
        with_labels = "Pictures that have only a label go in a folder for each class, or in a CSV of names and labels."
    return NotFoundError(
        f"{tree.named_file or tree.root}: holds no {what}.{tried} Name their place in source.annotations; "
        f"docs/your-data.md shows the layouts. {with_labels}"
    )
