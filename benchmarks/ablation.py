"""What each member of AutoMIL earns: balanced bag accuracy without it. No test set is read."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import hda_mil
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.metrics import balanced_accuracy
from hda_mil.mil.auto.committee import BAG_MEMBERS, INSTANCE_MEMBERS, Committee, CommitteeSettings, Votes
from hda_mil.mil.auto.decision import Decision
from hda_mil.mil.auto.holding_out import held_out_votes
from hda_mil.mil.folds import stratified_folds
from hda_mil.mil.svm.cache import KernelCache

BENCHMARKS = ("musk1.csv", "musk2.csv", "elephant.csv", "tiger.mat", "fox.mat")
SETTINGS = CommitteeSettings(scale="auto", approximate=False, seed=0)
VARIANTS = ("nothing", *INSTANCE_MEMBERS, *BAG_MEMBERS)

Split = tuple[Training, Training]


def lines(data: Path, scratch: Path) -> Iterator[str]:
    yield f"| Without | {' | '.join(VARIANTS)} |"
    for kind in ("channels", "network"):
        recipe = hda_mil.Recipe.load(data / "scenes/scenes.toml").changed("replicates=2", f"features.kind={kind}")
        hda_mil.build(data / "scenes", scratch / kind, recipe)
        hda_mil.extract_features(scratch / kind)
        yield _line(f"scenes, {kind}", _scene_splits(scratch / kind))
    yield _line("benchmarks", (split for name in BENCHMARKS for split in _fold_splits(data / "bags" / name)))


def _line(title: str, splits: Iterable[Split]) -> str:
    means = np.mean([_accuracies(*split) for split in splits], axis=0)
    return f"| {title} | {' | '.join(f'{100 * mean:.1f}' for mean in means)} |"


def _scene_splits(run: Path) -> Iterator[Split]:
    """Train at each rate on all training scenes but one, and score that scene's bags of mixed rates."""
    for replicate in sorted((run / "features").iterdir()):
        mixed, mixed_scenes = _with_scenes(run, replicate / "training-cl.npz")
        for path in sorted(replicate.glob("training-[0-9]*.npz")):
            training, scenes = _with_scenes(run, path)
            for scene in np.unique(scenes):
                others, left_out = np.flatnonzero(scenes != scene), np.flatnonzero(mixed_scenes == scene)
                yield training.select(others), mixed.select(left_out)


def _with_scenes(run: Path, features: Path) -> tuple[Training, np.ndarray]:
    manifest = pd.read_csv(run / "manifests" / features.parent.name / f"{features.stem}.csv")
    return Training.of(hda_mil.load_bags(features)), manifest.drop_duplicates("bag_id").sequence.to_numpy(str)


def _fold_splits(path: Path) -> Iterator[Split]:
    """Two repeats of ten folds. Their seeds are not among those of `crossval`."""
    bags = Training.of(hda_mil.load_bags(path))
    for seed in (100, 101):
        for train, held_out in stratified_folds(bags.labels == 1, None, 10, seed):
            yield bags.select(train), bags.select(held_out)


def _accuracies(training: Training, testing: Training) -> list[float]:
    cache, positive = KernelCache(training.bags), training.labels == 1
    votes = Committee.fit(cache, positive, SETTINGS).vote(KernelCache(testing.bags))
    held_out = held_out_votes(cache, positive, training.groups, SETTINGS)
    accuracies = []
    for member in VARIANTS:
        decision = Decision.fit(_without(member, held_out), training.bags, positive)
        scores = decision.score_bags(_without(member, votes), testing.bags)
        accuracies.append(balanced_accuracy(testing.labels == 1, scores > 0))
    return accuracies


def _without(member: str, votes: Votes) -> Votes:
    return Votes(
        votes.of_instances[np.array(INSTANCE_MEMBERS) != member], votes.of_bags[np.array(BAG_MEMBERS) != member]
    )
