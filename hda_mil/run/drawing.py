"""From a recipe to a run's manifests, in memory. Several recipes share what is read from the data."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.manifests.drawing import DrawnManifest, draw
from hda_mil.manifests.index import Index, read_index
from hda_mil.manifests.indexing import add_signatures, make_index
from hda_mil.recipe import SAMPLING_TABLES, Recipe
from hda_mil.sampling.noise import changes_no_label
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.settling import settled
from hda_mil.sampling.splitting import replicate_splits
from hda_mil.sources.copies.groups import Survey, survey_stills
from hda_mil.sources.dataset import Dataset, read_dataset
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.signatures import FrameSignature
from hda_mil.system.files import checksum


class Drawn(NamedTuple):
    contents: Index
    manifests: list[DrawnManifest]


@dataclass
class _Read:
    """What one `[source]` table has read."""

    dataset: Dataset
    surveys: dict[bool, Survey] = field(default_factory=dict)
    """By `bags.infer_groups`."""
    signatures: dict[str, list[FrameSignature]] = field(default_factory=dict)
    """By video."""


class Drawer:
    """Draws from one folder of data. Nothing is written."""

    def __init__(self, data: Path, jobs: int | None) -> None:
        self._data = data
        self._jobs = jobs
        self._read: dict[SourceSettings, _Read] = {}
        self._drawn: dict[object, Drawn] = {}

    def draw(self, recipe: Recipe, continuing: Path | None) -> Drawn:
        """A run that is continued keeps the regions and the one split that it was built with."""
        one_split = False
        if stored := _stored_index(continuing):
            one_split = stored.replicates > 1 and not stored.split_by_replicate
            if recipe.bags.regions == "auto" and stored.bags.regions == "boxes":
                recipe = recipe.with_values({"bags.regions": "boxes"})
        key = (
            one_split,
            *(getattr(recipe, table) for table in SAMPLING_TABLES),
            "scheme" in recipe.bags.model_fields_set,
        )
        if key not in self._drawn:
            self._drawn[key] = self._draw_anew(recipe, one_split)
        return self._drawn[key]

    def _draw_anew(self, recipe: Recipe, one_split: bool) -> Drawn:
        read = self._reading(recipe.source)
        dataset, infer_groups = read.dataset, recipe.bags.infer_groups
        if infer_groups not in read.surveys:
            sequences = dataset.sequences.values()
            read.surveys[infer_groups] = survey_stills(sequences, infer_groups=infer_groups, jobs=self._jobs)
        bags, survey = settled(recipe.bags, dataset), read.surveys[infer_groups]
        splits = replicate_splits(dataset, bags, recipe.seed, recipe.replicates, survey, one_split=one_split)
        if len(splits) < recipe.replicates and "replicates" in recipe.model_fields_set:
            warnings.warn(
                "With a given split, every replicate would have the same bags, so there is one.", stacklevel=4
            )
        manifests = list(draw(splits, bags, recipe.seed, self._jobs))
        for note in scheme_for(bags).notes(splits[0]):
            warnings.warn(note, stacklevel=4)
        class_sizes = manifests[0].summary.bags  # of a training set
        if bags.label_noise and changes_no_label(bags.label_noise, class_sizes):
            warnings.warn(
                f"bags.label_noise = {bags.label_noise:g} changes no label: it is less than half a bag of the "
                f"{max(class_sizes)} in a class. Raise it, or use more training bags.",
                stacklevel=4,
            )
        checksums = {manifest.file: checksum(manifest.content) for manifest in manifests}
        index = make_index(dataset, splits, bags, recipe.seed, checksums)
        add_signatures(index, dataset, splits[0], read.signatures)
        return Drawn(index, manifests)

    def _reading(self, source: SourceSettings) -> _Read:
        if source not in self._read:
            dataset = read_dataset(self._data, source)
            for name, footage in dataset.sequences.items():
                for note in footage.notes:
                    warnings.warn(f"{name}: {note}.", stacklevel=5)
            self._read[source] = _Read(dataset)
        return self._read[source]


def _stored_index(run: Path | None) -> Index | None:
    with suppress(InputError):
        return read_index(run / "manifests") if run else None
    return None
