"""Whether a data set's annotations are still those from which some manifests were made."""

from collections.abc import Mapping
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.files import checksum
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.tree import inside


def check_annotations(root: Path, settings: SourceSettings, checksums: Mapping[str, str]) -> None:
    """Refuse other annotations. Absent ones are no obstacle: features need only pixels."""
    for name, expected in checksums.items():
        if (path := inside(root, name)).is_file() and checksum(path) != expected:
            raise InputError(
                f"{path}: is not the file from which the manifests were made (its SHA-256 differs). "
                "Use the original, or build again with --overwrite."
            )
