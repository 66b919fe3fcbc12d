"""What a run offers a model: one training set, its settings for pictures, and its frames whole."""

import json
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hda_mil.core.records import Frame
from hda_mil.evaluation.fitting import Training
from hda_mil.features.kinds import feature_kind
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.manifest import Records, true_labels
from hda_mil.mil.bags import Array
from hda_mil.models.applying import tiling_for
from hda_mil.models.frames import tile_frames
from hda_mil.models.model import PictureSettings
from hda_mil.models.training import Material
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.staleness import check_features, has_own_features
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sampling.settings import BagSettings
from hda_mil.sources.bag_files import load_bags
from hda_mil.sources.dataset import Dataset, read_dataset
from hda_mil.sources.pixels import PixelSource, VideoSource
from hda_mil.sources.settings import SourceSettings


def run_material(run: RunFolder, data: StrPath | None, jobs: int | None) -> Material:
    """Neither the test set's features nor its pixels are read. `data` is for data that has moved."""
    which = training_set(run.index.sets())
    rows = run.manifests.load(which)
    sequences = sorted(set(rows["sequence"]))
    check_features(run, which, sequences)
    path = run.path / features_file(which)
    training = Training.of(load_bags(path))
    if has_own_features(run):
        warnings.warn(
            f"{run.path}: its features came from your own function, which a model cannot hold. "
            "This model takes bags of those features, and no pictures.",
            stacklevel=3,
        )
        return Material(training, (0, 1), run.recipe.evaluate)

    pictures = picture_settings(run.index.bags, run.index.source, run.recipe.features, _identity(run, path))
    of_bags = rows[training.bags.starts]
    material = Material(training, (0, 1), run.recipe.evaluate, pictures, scenes_of(of_bags, run.index.sequences))
    if scheme_for(run.index.bags).takes_every_frame:  # its bags are whole frames already
        return material
    readers = run.readers(data, only=sequences)
    run.check_pixels(readers)
    frames = frames_of(of_bags, read_dataset(run.data(data), run.index.source))
    tiling = tiling_for(pictures, str(run.path))
    # A frame is tiled as what it is, so that a wrong label stays wrong.
    return material._replace(frames=tile_frames(frames, true_labels(of_bags), readers, tiling, run.index.bags, jobs))


def training_set(sets: Iterable[SetId]) -> SetId:
    """The first replicate's set that has all rates, or else its only training set."""
    by_role = {which.role: which for which in sets if which.replicate == 0}
    return by_role.get(Role.SELECTION) or by_role[Role.TRAINING]


def picture_settings(
    bags: BagSettings, source: SourceSettings, features: FeatureSettings, identity: dict[str, Any]
) -> PictureSettings:
    features = features.model_copy(update={"precision": identity.get("precision", features.precision)})
    in_order = dict(sorted(identity.items()))  # so that a model's bytes do not depend on where it came from
    return PictureSettings(bags.window, bags.grid_stride, source.scale, source.exclude, features, in_order)


def scenes_of(rows: Records, sources: Mapping[str, PixelSource]) -> Array | None:
    """The video of each row, if all are from videos."""
    are_videos = all(isinstance(sources[name], VideoSource) for name in set(rows["sequence"]))
    return rows["sequence"].astype(str) if are_videos else None


def frames_of(rows: Records, dataset: Dataset) -> list[Frame]:
    """The frame of each row, with its objects."""
    by_name = {(name, str(frame.key)): frame for name, each in dataset.sequences.items() for frame in each.frames}
    return [by_name[name] for name in zip(rows["sequence"], rows["frame"], strict=True)]


def _identity(run: RunFolder, features: Path) -> dict[str, Any]:
    made_by = read_arrays(features, skip="X").get("made_by")
    if made_by is None:  # the first release did not store it
        return feature_kind(run.recipe.features, run.index.bags.window).full_identity()
    return json.loads(made_by.item())
