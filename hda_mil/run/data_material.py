"""What a folder of data offers a model. Only the training set is drawn and described, and no run is written."""

import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

from hda_mil.evaluation.fitting import Training
from hda_mil.features.extraction import extracted
from hda_mil.features.kinds import feature_kind
from hda_mil.features.kinds.base import FeatureKind
from hda_mil.features.plan import plan_sets
from hda_mil.formats.bag_data import BagData
from hda_mil.formats.manifest import Records, parse_manifest, true_labels
from hda_mil.manifests.drawing import draw
from hda_mil.models.applying import tiling_for
from hda_mil.models.frames import tile_frames
from hda_mil.models.training import Material
from hda_mil.recipe import Recipe
from hda_mil.run.material import frames_of, picture_settings, scenes_of, training_set
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.settling import settled
from hda_mil.sampling.split import FramesBySequence, Split
from hda_mil.sampling.splitting import split_dataset, with_groups
from hda_mil.sources.copies.groups import survey_stills
from hda_mil.sources.dataset import Dataset, has_own_split, read_dataset
from hda_mil.sources.pixels import FrameReader, open_frames, pixel_source


def data_material(root: Path, recipe: Recipe, jobs: int | None) -> Material:
    dataset = read_dataset(root, recipe.source)
    for name, footage in dataset.sequences.items():
        for note in footage.notes:
            warnings.warn(f"{name}: {note}.", stacklevel=3)
    bags = settled(recipe.bags, dataset)
    kind = feature_kind(recipe.features, bags.window)
    pictures = picture_settings(bags, dataset.settings, recipe.features, kind.full_identity())

    frames = _training_frames(dataset, bags, recipe.seed, jobs)
    for note in scheme_for(bags).notes(Split(frames, {})):
        warnings.warn(note, stacklevel=3)
    rows = _training_rows(frames, bags, recipe.seed)
    sources = {name: pixel_source(dataset.sequences[name], root) for name in sorted(set(rows["sequence"]))}
    readers = {name: open_frames(root.absolute(), name, source, dataset.settings) for name, source in sources.items()}

    training = _described(rows, readers, kind, jobs)
    of_bags = rows[training.bags.starts]
    material = Material(training, (0, 1), recipe.evaluate, pictures, scenes_of(of_bags, sources))
    if scheme_for(bags).takes_every_frame:  # its bags are whole frames already
        return material
    tiling = tiling_for(pictures, str(root))
    whole = tile_frames(frames_of(of_bags, dataset), true_labels(of_bags), readers, tiling, bags, jobs)
    return material._replace(frames=whole)


def _training_frames(dataset: Dataset, bags: BagSettings, seed: int, jobs: int | None) -> FramesBySequence:
    """Everything, unless the recipe or the data itself sets a part aside for testing."""
    sequences = {name: footage for name, footage in sorted(dataset.sequences.items()) if footage.frames}
    survey = survey_stills(sequences.values(), infer_groups=bags.infer_groups, jobs=jobs)
    named_train, named_test = dataset.settings.train, dataset.settings.test
    is_split = named_train or named_test or has_own_split(sequences.values())
    if is_split and set(named_train or ()) != sequences.keys():
        return split_dataset(dataset, bags, seed, survey).train
    return with_groups(sequences, survey)


def _training_rows(frames: FramesBySequence, bags: BagSettings, seed: int) -> Records:
    """The manifest that a run with this training part would give a model."""
    # A scheme draws all its sets at once. The others are dropped, so they are kept small and come from the same frames.
    fewest_sets = bags.model_copy(update={"rates": bags.rates[:1], "test": (1, 1), "test_size": None})
    wanted = training_set(scheme_for(bags).sets(0)).file(".csv")
    manifests = {manifest.file: manifest for manifest in draw([Split(frames, frames)], fewest_sets, seed, jobs=1)}
    return parse_manifest(manifests[wanted].content)


def _described(rows: Records, readers: Mapping[str, FrameReader], kind: FeatureKind, jobs: int | None) -> Training:
    plan = plan_sets([rows], readers)
    with extracted(plan.tasks, kind, jobs=jobs, scratch=Path(tempfile.gettempdir()), finished=None) as vectors:
        X = vectors.take(plan.rows[0])
    return Training.of(BagData.from_rows("The training set", X, rows["bag_id"], rows["bag_label"], group=rows["group"]))
