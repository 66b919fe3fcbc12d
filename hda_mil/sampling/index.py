"""`index.json`: all that a folder of manifests needs in order to stand alone."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hda_mil.errors import InputError, NotFoundError
from hda_mil.files import check_text_size, check_version, checksum, fingerprint, read_json
from hda_mil.formats.manifest import parse_rendered, read_manifest, render_manifest
from hda_mil.records import FrameKey
from hda_mil.sampling.groups import episode_of_still, find_episodes
from hda_mil.sampling.settings import MAX_REPLICATES, BagSettings
from hda_mil.sampling.split import Frames, Split, copies_note
from hda_mil.sources.changes import check_annotations
from hda_mil.sources.copies import group_names
from hda_mil.sources.dataset import Dataset
from hda_mil.sources.origins import StillId
from hda_mil.sources.pixels import FrameReader, PixelSource, open_frames
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.signatures import FrameSignature, StillSignature, check_stills, check_video, sign_video

VERSION = 2
FILE_NAME = "index.json"
_SINCE_VERSION_2 = ("groups", "left_out", "video_signatures", "still_signatures")


class SetId(NamedTuple):
    """One set of one replicate."""

    replicate: int
    name: str
    rate: float | None

    def file(self, suffix: str) -> str:
        return f"replicate-{self.replicate:02}/{self.name}{suffix}"


class Index(BaseModel):
    model_config = ConfigDict(defer_build=True)

    seed: int
    replicates: int = Field(ge=1, le=MAX_REPLICATES)
    source: SourceSettings
    bags: BagSettings
    synthetic: bool
    pictures: dict[str, dict[str, list[str]]] | None
    """Each part's pictures by folder, where the split is not by whole sequences."""
    sequences: dict[str, PixelSource]
    episodes: dict[str, list[int]]
    """For each test video, the frames at which a track, or a run of empty frames, starts a new episode."""
    annotations: dict[str, str]
    """Each annotation file's SHA-256."""
    manifests: dict[str, str]
    """Each CSV's SHA-256."""
    groups: list[Annotated[list[StillId], Field(min_length=2)]] = []
    """The stills that were kept together as copies, or as frames of one video."""
    left_out: int = 0
    """How many stills were kept out of the test part because their group is in the training part."""
    video_signatures: dict[str, list[FrameSignature]] = {}
    """By sequence, of the videos that were at hand."""
    still_signatures: dict[str, dict[str, StillSignature]] = {}
    """By folder and file name."""

    @classmethod
    def describe(
        cls, dataset: Dataset, split: Split, bags: BagSettings, seed: int, replicates: int, manifests: dict[str, str]
    ) -> Self:
        index = cls.unsigned(dataset, split, bags, seed, replicates, manifests)
        for name, source in index.sequences.items():
            if not isinstance(source.size, dict):
                with suppress(InputError):  # manifests can be built before the video comes
                    reader = open_frames(dataset.root, name, source, index.source)
                    index.video_signatures[name] = sign_video(reader, dataset.sequences[name].frames)
        used = {frame[:2] for part in split for frames in part.values() for frame in frames}
        for (folder, name), signature in split.survey.signatures.items():
            if (folder, name) in used:
                index.still_signatures.setdefault(folder, {})[name] = signature
        return index

    @classmethod
    def unsigned(
        cls, dataset: Dataset, split: Split, bags: BagSettings, seed: int, replicates: int, manifests: dict[str, str]
    ) -> Self:
        """The index without its signatures, for which no frame is decoded."""
        used = [dataset.sequences[name] for name in sorted(split.train | split.test)]
        files = sorted({path.relative_to(dataset.root).as_posix() for each in used for path in each.annotation_files})
        sources = {
            each.name: PixelSource(
                pixels=each.pixels.relative_to(dataset.root).as_posix(), size=each.size, first_number=each.first_number
            )
            for each in used
        }
        whole = not split.left_out and all(
            len(frames) == len(dataset.sequences[name].frames) for part in split for name, frames in part.items()
        )
        named = {"train": tuple(split.train), "test": tuple(split.test)} if whole else {}
        return cls(
            seed=seed,
            replicates=replicates,
            source=dataset.settings.model_copy(update=named),
            bags=bags,
            synthetic=dataset.synthetic,
            pictures=None if whole else {part: _names(of_part) for part, of_part in split.parts.items()},
            sequences=sources,
            episodes={
                name: sorted({int(start) for start in find_episodes([frames]).values()})
                for name, frames in split.test.items()
                if isinstance(frames[0].key, int)
            },
            annotations={name: checksum(dataset.root / name) for name in files},
            manifests=manifests,
            groups=split.survey.groups,
            left_out=split.left_out,
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE_NAME
        if not path.is_file():
            raise NotFoundError(f"{path}: no such file, so there are no manifests here. Run `hda-mil build` first.")
        content = read_json(path)
        check_version(path, content.pop("format_version", None), VERSION)
        if content.pop("checksum", None) != fingerprint(content):
            raise InputError(f"{path}: was edited after it was made. Restore it, or build again.")
        try:
            index = cls.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{path}: is not an index of manifests: {error.errors()[0]['msg']}") from error
        if index.manifests.keys() != {each.file(".csv") for each in index.sets()}:
            raise InputError(f"{path}: lists other manifests than its settings make. Build again.")
        return index

    def render(self) -> str:
        """In version 1 if that can say it all, so that such an index has the same bytes in every release."""
        content = self.model_dump(mode="json", exclude={key for key in _SINCE_VERSION_2 if not getattr(self, key)})
        if self.bags.match_pixels:
            del content["bags"]["match_pixels"]
        version = 1 if self.bags.match_pixels and content.keys().isdisjoint(_SINCE_VERSION_2) else VERSION
        entries = {"format_version": version, **content, "checksum": fingerprint(content)}
        return re.sub(r"\n {3,}(?! )|\n  (?=[]}])", " ", json.dumps(entries, indent=1)) + "\n"  # two levels of lines

    @property
    def split_text(self) -> str:
        if self.pictures:
            train, test = (
                ", ".join(f"{len(names)} pictures in {folder}" for folder, names in self.pictures[part].items())
                for part in ("train", "test")
            )
        else:
            train, test = (", ".join(names or ()) for names in (self.source.train, self.source.test))
        return f"Training on {train}; testing on {test}. {copies_note(self.groups, self.left_out)}".strip()

    def episode_of(self, sequence: str, frame: str) -> FrameKey:
        """Of a test frame: a number within its video, or for a still a path that its whole group shares.

        `groups.unit_of` makes either a key among all sequences.
        """
        if sequence in self.episodes:
            return bisect_right(self.episodes[sequence], int(frame))
        return episode_of_still(sequence, frame, self._group_names.get((sequence, frame)))

    @cached_property
    def _group_names(self) -> dict[StillId, str]:
        return group_names(self.groups)

    def sets(self) -> Iterator[SetId]:
        for replicate in range(self.replicates):
            yield from (SetId(replicate, name, rate) for name, rate in self.bags.set_rates.items())

    def content(self, folder: Path, which: SetId) -> bytes:
        """A manifest's bytes as they were made, however it has been saved since, provided that it says the same."""
        path, expected = folder / which.file(".csv"), self.manifests[which.file(".csv")]
        check_text_size(path)
        if checksum(content := path.read_bytes()) == expected:
            return content
        rows = read_manifest(path).rows
        self._check_frames(path, ((row.sequence, row.frame) for row in rows))
        if checksum(content := render_manifest(rows)) != expected:
            raise InputError(f"{path}: was edited after it was made. Restore it, or build again.")
        return content

    def load(self, folder: Path, which: SetId) -> NDArray[Any]:
        """A manifest as records. Its checksum does not vouch for a stranger's, so it is checked as well."""
        path, content = folder / which.file(".csv"), self.content(folder, which)
        try:
            rows = parse_rendered(content)
        except ValueError as error:
            raise InputError(f"{path}: is not a manifest ({error}). Build again.") from error
        self._check_frames(path, zip(rows["sequence"], rows["frame"], strict=True))
        if not len(rows) or not all(0 <= rows[axis].min() <= rows[axis].max() < 2**20 for axis in "xy"):
            raise InputError(f"{path}: is empty, or has a window outside its frame. Run `hda-mil verify`.")
        return rows

    def _check_frames(self, path: Path, frames: Iterable[tuple[str, str]]) -> None:
        for sequence, frame in dict.fromkeys(frames):
            if sequence not in self.sequences or not self.sequences[sequence].size_of(frame):
                raise InputError(
                    f"{path}: names frame {frame!r} of sequence {sequence!r}, which {FILE_NAME} does not "
                    "know. Did a spreadsheet turn a name such as 02 into a number? Restore the file."
                )

    def check_annotations(self, root: Path) -> None:
        check_annotations(root, self.source, self.annotations, self.sequences)

    def check_pixels(self, readers: Mapping[str, FrameReader]) -> None:
        """Refuse other videos or pictures than those that were at hand at `build`. The same encoded anew will do."""
        for name, reader in readers.items():
            sizes = self.sequences[name].size
            if isinstance(sizes, dict):
                check_stills(reader.path, sizes, self.still_signatures.get(name, {}))
            elif self.video_signatures.get(name):
                check_video(reader, self.video_signatures[name])


def _names(part: Frames) -> dict[str, list[str]]:
    return {sequence: [str(frame.key) for frame in frames] for sequence, frames in part.items()}
