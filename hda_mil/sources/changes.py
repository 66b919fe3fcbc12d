"""Whether a data set's annotations are still those from which some manifests were made."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.readers import FORMATS, hda, mot, reader
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.text import is_text
from hda_mil.sources.tree import Tree, inside
from hda_mil.system.files import checksum


def check_annotations(
    root: Path, settings: SourceSettings, checksums: Mapping[str, str], sequences: Collection[str]
) -> None:
    """Refuse other annotations for these sequences. Absent ones are no obstacle: features need only pixels."""
    recorded = {inside(root, name): expected for name, expected in checksums.items()}
    for path, expected in recorded.items():
        if path.is_file() and checksum(path) != expected:
            raise InputError(
                f"{path}: is not the file from which the manifests were made (its SHA-256 differs). "
                "Use the original, or build again with --overwrite."
            )
    with suppress(NotFoundError):
        if added := sorted(set(_files_in_force(root, settings, recorded.keys(), sequences)) - recorded.keys()):
            raise InputError(
                f"{added[0]}: was added after the manifests were made, and changes their annotations. "
                "Move it away, or build again with --overwrite."
            )


def _files_in_force(
    root: Path, settings: SourceSettings, recorded: Collection[Path], sequences: Collection[str]
) -> list[Path]:
    """The files that would be read for these sequences today; or none, if no new file is in sight."""
    if settings.format == "hda":
        folders = {path.parent for path in recorded if path.parent.is_dir()}
        latest = hda.latest_revisions([*recorded, *(path for folder in folders for path in folder.iterdir())])
        return [path for camera, path in latest.items() if camera in sequences]
    if settings.format == "mot":
        return [each for path in recorded if mot.recognises(path) for each in mot.files_of(path)]
    if settings.format not in FORMATS or not _has_unrecorded(Tree(root, settings), recorded):
        return []
    dataset = read_dataset(root, settings)  # only the contents tell which sequence a file is about
    return [path for name, each in dataset.sequences.items() if name in sequences for path in each.annotation_files]


def _has_unrecorded(tree: Tree, recorded: Collection[Path]) -> bool:
    suffixes = {path.suffix.lower() for path in recorded}
    others = (path for path in tree.annotation_files if path.suffix.lower() in suffixes and path not in recorded)
    return any(reader(tree.settings.format).recognises(path) or not is_text(path) for path in others)
