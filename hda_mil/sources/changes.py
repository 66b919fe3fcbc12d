"""Whether a data set's annotations are still those from which some manifests were made."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.annotation_formats import FORMATS
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.grouping_tables import find_grouping_tables
from hda_mil.sources.readers import reader
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.text import is_text
from hda_mil.sources.tree import Tree, inside
from hda_mil.system.files import checksum


def check_annotations(
    root: Path, settings: SourceSettings, checksums: Mapping[str, str], sequences: Collection[str]
) -> None:
    """Refuse other annotations for these sequences. Missing files are allowed: features need only pixels."""
    recorded = {inside(root, name): expected for name, expected in checksums.items()}
    for path, expected in recorded.items():
        if path.is_file() and checksum(path) != expected:
            raise InputError(
                f"{path}: is not the file from which the manifests were made (its SHA-256 differs). "
                "Use the original, or build again with --overwrite."
            )
    with suppress(NotFoundError):
        current = _files_in_force(root, settings, recorded.keys(), sequences)
        added = sorted(set(current) - recorded.keys())
        if added:
            raise InputError(
                f"{added[0]}: was added after the manifests were made, and changes their annotations. "
                "Move it away, or build again with --overwrite."
            )


def _files_in_force(
    root: Path, settings: SourceSettings, recorded: Collection[Path], sequences: Collection[str]
) -> list[Path]:
    """The files that would be read for these sequences today. The list may be empty if no file is new."""
    if settings.format not in FORMATS:
        return []
    current_files = reader(settings.format).current_files
    if current_files is not None:
        return current_files(recorded, sequences)
    if not _has_unrecorded(Tree(root, settings), recorded):
        return []
    dataset = read_dataset(root, settings)  # only the contents tell which sequence a file is about
    return [path for name, each in dataset.sequences.items() if name in sequences for path in each.annotation_files]


def _has_unrecorded(tree: Tree, recorded: Collection[Path]) -> bool:
    if layout := reader(tree.settings.format).layout:
        return any(path not in recorded for path in layout.find(tree) + find_grouping_tables(tree))
    suffixes = {path.suffix.lower() for path in recorded}
    others = (path for path in tree.annotation_files if path.suffix.lower() in suffixes and path not in recorded)
    return any(reader(tree.settings.format).recognises(path) or not is_text(path) for path in others)
