"""Data makers that several test files use."""

from pathlib import Path

import numpy as np

from hda_mil import Recipe

ROOT = Path(__file__).parent.parent

SMALL_CHANGES = (
    "replicates=2",
    "source.train=81,82,83",
    "source.test=84,85",
    "bags.rates=[0.2, 0.5, 0.8]",
    "bags.train=[18, 18]",
    "bags.test=[12, 12]",
    "evaluate.kernels=linear,rbf",
    "evaluate.methods=mi-SVM,MI-SVM,gamma-rule",
)
SMALL = Recipe().changed(*SMALL_CHANGES)
TINY_CHANGES = (*SMALL_CHANGES, "replicates=1", "bags.rates=0.5", "evaluate.kernels=linear", "evaluate.methods=MI-SVM")
TINY = Recipe().changed(*TINY_CHANGES)
SPOTTED_CHANGES = (  # for the pictures of `write_spotted`
    *("replicates=1", "bags.window=20", "bags.size=4", "bags.rates=0.5", "bags.test_rates=0.5"),
    *("bags.train=6,6", "bags.test=3,3", "evaluate.kernels=linear", "evaluate.methods=MI-SVM"),
)
SPOTTED = Recipe().changed(*SPOTTED_CHANGES)


def sets(*changes):
    """Changes to a recipe, as command-line arguments."""
    return [word for change in changes for word in ("--set", change)]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_bytes(text.replace(old, new, 1).encode())


def planted(seed=0, positive=30, negative=30, size=8, concept=3, features=5, distance=6.0):
    """Bags, their labels and their instances' labels: noise, with a far cluster in the positive bags."""
    random = np.random.RandomState(seed)
    labels = random.permutation([1] * positive + [0] * negative)
    bags, truth = [], []
    for label in labels:
        count = size + random.randint(3)
        truth.append(random.permutation(count) < concept * label)
        bags.append(random.normal(size=(count, features)) + truth[-1][:, None] * distance / np.sqrt(features))
    return bags, labels, truth
