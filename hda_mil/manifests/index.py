"""`index.json`: all that a folder of manifests needs in order to stand alone."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hda_mil.errors import InputError, NotFoundError
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.sets import SetId
from hda_mil.sampling.settings import MAX_REPLICATES, BagSettings
from hda_mil.sources.copies.origins import StillId
from hda_mil.sources.pixels import PixelSource
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.signatures import FrameSignature, StillSignature
from hda_mil.system.files import check_version, fingerprint, read_json

VERSION = 2
FILE_NAME = "index.json"

# What version 2 added. Each is written only where it is not the default.
_NEW_KEYS = ("groups", "left_out", "video_signatures", "still_signatures", "split_by_replicate")
_NEW_SETTINGS = {
    "source": ("mask_object", "mask_ignore"),
    "bags": ("scheme", "regions", "min_cover", "stride", "label_noise", "test_size", "infer_groups"),
}
_REGIONS_IN_VERSION_1 = "boxes"  # whereas a recipe's default is "auto"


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
    """For each video that is tested on, the frames at which a track, or a run of empty frames, starts a new episode."""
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
    split_by_replicate: bool = False
    """Whether each replicate draws its own split. Then only its manifests say which frames are in which part."""

    def sets(self) -> Iterator[SetId]:
        scheme = scheme_for(self.bags)
        for replicate in range(self.replicates):
            yield from scheme.sets(replicate)


def read_index(folder: Path) -> Index:
    path = folder / FILE_NAME
    if not path.is_file():
        raise NotFoundError(f"{path}: no such file, so there are no manifests here. Run `hda-mil build` first.")
    content = read_json(path)
    check_version(path, content.pop("format_version", None), VERSION)
    if content.pop("checksum", None) != fingerprint(content):
        raise InputError(f"{path}: was edited after it was made. Restore it, or build again.")
    if isinstance(content.get("bags"), dict):
        content["bags"].setdefault("regions", _REGIONS_IN_VERSION_1)
    try:
        index = Index.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: is not an index of manifests: {error.errors()[0]['msg']}") from error
    if index.manifests.keys() != {which.file(".csv") for which in index.sets()}:
        raise InputError(f"{path}: lists other manifests than its settings make. Build again.")
    return index


def render_index(index: Index) -> str:
    """In version 1 if that can say it all, so that such an index has the same bytes in every release."""
    content = index.model_dump(mode="json")
    not_default = index.model_dump(exclude_defaults=True)
    not_default["bags"].pop("regions", None)
    if index.bags.regions != _REGIONS_IN_VERSION_1:
        not_default["bags"]["regions"] = index.bags.regions
    tables: list[tuple[dict[str, Any], dict[str, Any], tuple[str, ...]]] = [(content, not_default, _NEW_KEYS)]
    tables += [(content[name], not_default[name], keys) for name, keys in _NEW_SETTINGS.items()]
    version = 1
    for table, used, keys in tables:
        for key in keys:
            if key in used:
                version = VERSION
            else:
                del table[key]
    text = json.dumps({"format_version": version, **content, "checksum": fingerprint(content)}, indent=1)
    line_breaks_below_second_level = r"\n {3,}(?! )|\n  (?=[]}])"
    return re.sub(line_breaks_below_second_level, " ", text) + "\n"
