"""Reading the manifests that an index lists."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.formats.manifest import Records, parse_manifest, restore_manifest
from hda_mil.manifests.index import FILE_NAME, Index, read_index
from hda_mil.sampling.sets import SetId
from hda_mil.system.files import check_text_size, checksum

_FARTHEST = 2**20  # pixels from a frame's corner


class ManifestFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def index(self) -> Index:
        return read_index(self.path)

    def file(self, which: SetId) -> Path:
        return self.path / which.file(".csv")

    def check(self, which: SetId) -> None:
        """Refuse a manifest that says something else than when it was made."""
        self._content(which)

    def load(self, which: SetId) -> Records:
        """A manifest's rows. Its checksum does not vouch for a stranger's, so they are checked as well."""
        path = self.file(which)
        rows = self._parsed(path, self._content(which))
        if not len(rows) or not all(0 <= rows[axis].min() <= rows[axis].max() < _FARTHEST for axis in "xy"):
            raise InputError(f"{path}: is empty, or has a window outside its frame. Run `hda-mil verify`.")
        return rows

    def _content(self, which: SetId) -> bytes:
        """A manifest's bytes as they were made, however it has been saved since."""
        path, expected = self.file(which), self.index.manifests[which.file(".csv")]
        check_text_size(path)
        content = path.read_bytes()
        if checksum(content) == expected:
            return content
        content, _ = restore_manifest(path)
        if checksum(content) != expected:
            self._parsed(path, content)  # which may tell what the edit was
            raise InputError(f"{path}: was edited after it was made. Restore it, or build again.")
        return content

    def _parsed(self, path: Path, content: bytes) -> Records:
        try:
            rows = parse_manifest(content)
        except ValueError as error:
            raise InputError(f"{path}: is not a manifest ({error}). Build again.") from error
        self._check_frames(path, zip(rows["sequence"], rows["frame"], strict=True))
        return rows

    def _check_frames(self, path: Path, frames: Iterable[tuple[str, str]]) -> None:
        sequences = self.index.sequences
        for sequence, frame in dict.fromkeys(frames):
            if sequence not in sequences or not sequences[sequence].size_of(frame):
                raise InputError(
                    f"{path}: names frame {frame!r} of sequence {sequence!r}, which {FILE_NAME} does not "
                    "know. Did a spreadsheet turn a name such as 02 into a number? Restore the file."
                )
