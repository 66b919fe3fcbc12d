"""Test pictures of the first replicate that one method calls right, and that it calls wrong."""

from enum import Enum
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.methods import SUPERVISED
from hda_mil.sampling.evenly import evenly

_SHOWN = 8  # of each outcome


class Outcome(Enum):
    """Its value is a bag's label and its prediction."""

    TRUE_POSITIVE = (1, 1)
    FALSE_NEGATIVE = (1, 0)
    FALSE_POSITIVE = (0, 1)
    TRUE_NEGATIVE = (0, 0)


class Examples(NamedTuple):
    method: str
    scores_windows: bool
    counts: dict[Outcome, int]
    """How many bags there are to choose from."""
    bags: dict[Outcome, pd.DataFrame]
    """Rows of `scored_bags`, spread evenly from the highest score to the lowest."""
    windows: pd.DataFrame
    """The rows of Testing's manifest."""


def choose_examples(bags: pd.DataFrame, test_windows: pd.DataFrame) -> Examples:
    """`bags` is `scored_bags`."""
    first = bags[bags.replicate == 0]
    with_windows = set(first.method[first.x.notna()])
    method = _method_to_show(list(first.method.unique()), with_windows)
    ranked = first[first.method == method].sort_values("score", ascending=False, kind="stable")
    counts = {}
    shown = {}
    for outcome in Outcome:
        label, predicted = outcome.value
        members = ranked[(ranked.label == label) & (ranked.predicted == predicted)]
        counts[outcome] = len(members)
        shown[outcome] = members.iloc[evenly(range(len(members)), min(_SHOWN, len(members)))]
    return Examples(method, method in with_windows, counts, shown, test_windows[test_windows.replicate == 0])


def _method_to_show(methods: list[str], with_windows: set[str]) -> str:
    """One that scores windows, if possible without having seen their labels. Test scores have no say in it.

    MI-SVM comes before the others, since it is trained on each bag's best window.
    """
    return min(methods, key=lambda method: (method not in with_windows, method == SUPERVISED, method != "bag-margin"))
