"""The names that data sets give their training and test parts."""

from hda_mil.core.records import Part
from hda_mil.sources.tree import words

_TRAIN = {"train", "training", "trainval", "trainset"}
_TEST = {"val", "valid", "validation", "valset", "test", "testing", "testset", "dev", "eval", "holdout"}


def part_named(path: str) -> Part | None:
    """By the last name in the path that says so."""
    for found in map(words, reversed(path.split("/"))):
        if bool(found & _TRAIN) != bool(found & _TEST):
            return "train" if found & _TRAIN else "test"
    return None
