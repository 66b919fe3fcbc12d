"""What a run offers a model: one training set, its settings for pictures, and its frames whole."""

import json
import warnings
from pathlib import Path

from hda_mil.core.records import Frame
from hda_mil.evaluation.fitting import Training
from hda_mil.features.kinds import feature_kind
from hda_mil.formats.arrays import read_arrays
from hda_mil.formats.manifest import Records, true_labels
from hda_mil.models.applying import tiling_for
from hda_mil.models.frames import tile_frames
from hda_mil.models.model import PictureSettings
from hda_mil.models.training import Material
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.staleness import check_features, has_own_features
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.sets import Role, SetId
from hda_mil.sources.bag_files import load_bags
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.pixels import VideoSource


def run_material(run: RunFolder, data: StrPath | None, jobs: int | None) -> Material:
    """Neither the test set's features nor its pixels are read. `data` is for data that has moved."""
    which = _training_set(run)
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

    pictures = _picture_settings(run, path)
    of_bags = rows[training.bags.starts]
    are_videos = all(isinstance(run.index.sequences[name], VideoSource) for name in sequences)
    scenes = of_bags["sequence"].astype(str) if are_videos else None
    material = Material(training, (0, 1), run.recipe.evaluate, pictures, scenes)
    if scheme_for(run.index.bags).takes_every_frame:  # its bags are whole frames already
        return material
    readers = run.readers(data, only=sequences)
    run.check_pixels(readers)
    frames = _frames(run, data, of_bags)
    tiling = tiling_for(pictures, str(run.path))
    # A frame is tiled as what it is, so that a wrong label stays wrong.
    return material._replace(frames=tile_frames(frames, true_labels(of_bags), readers, tiling, run.index.bags, jobs))


def _training_set(run: RunFolder) -> SetId:
    """The first replicate's set that has all rates, or else its only training set."""
    by_role = {which.role: which for which in run.index.sets() if which.replicate == 0}
    return by_role.get(Role.SELECTION) or by_role[Role.TRAINING]


def _picture_settings(run: RunFolder, features: Path) -> PictureSettings:
    bags, source, settings = run.index.bags, run.index.source, run.recipe.features
    made_by = read_arrays(features, skip="X").get("made_by")  # which the first release did not store
    identity = feature_kind(settings, bags.window).full_identity() if made_by is None else json.loads(made_by.item())
    settings = settings.model_copy(update={"precision": identity.get("precision", settings.precision)})
    return PictureSettings(bags.window, bags.grid_stride, source.scale, source.exclude, settings, identity)


def _frames(run: RunFolder, data: StrPath | None, rows: Records) -> list[Frame]:
    """The frame of each row, with its objects."""
    dataset = read_dataset(run.data(data), run.index.source)
    by_name = {(name, str(frame.key)): frame for name, each in dataset.sequences.items() for frame in each.frames}
    return [by_name[name] for name in zip(rows["sequence"], rows["frame"], strict=True)]
