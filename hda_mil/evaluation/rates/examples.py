"""Test bags of the first replicate that show what the training rate does to single windows."""

from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.examples import example_bags
from hda_mil.sampling.evenly import evenly

_WITNESSES = 12


class ScoredWindows(NamedTuple):
    """Some test windows, as one model scored them."""

    method: str
    rate: float
    windows: pd.DataFrame
    """Their rows of the manifest, with `label`, `predicted` and `score`."""


def first_replicates_windows(window_scores: pd.DataFrame, test_windows: pd.DataFrame) -> pd.DataFrame:
    """Its rows of `window_scores.csv`, each joined to its row of the manifest."""
    manifest = test_windows[test_windows.replicate == 0].set_index("row").drop(columns=["replicate", "bag_id"])
    return window_scores[window_scores.replicate == 0].join(manifest, on="row")


def bags_across_rates(windows: pd.DataFrame) -> list[list[ScoredWindows]]:
    """Two positive bags, each as one method scored it after training at the lowest, middle and highest rate."""
    windows = windows[windows.predicted.notna()]
    if windows.empty:
        return []
    method = "bag-margin" if (windows.method == "bag-margin").any() else windows.method.iloc[0]
    windows = windows[windows.method == method]
    rates = sorted(windows.train_rate.unique())
    shown_rates = sorted({rates[0], rates[len(rates) // 2], rates[-1]})
    bags = []
    for example in example_bags(windows[windows.train_rate == rates[0]], label=1):
        bag = windows[windows.bag_id == example.bag_id.iloc[0]]
        bags.append([ScoredWindows(method, rate, bag[bag.train_rate == rate]) for rate in shown_rates])
    return bags


def witnesses(windows: pd.DataFrame) -> list[ScoredWindows]:
    """The best-scoring window of some positive bags, for each method at the lowest and the highest rate."""
    scored = windows[windows.score.notna()]
    extreme_rates = [scored.train_rate.min(), scored.train_rate.max()]
    positive = scored[(scored.bag_label == 1) & scored.train_rate.isin(extreme_rates)]
    if positive.empty:
        return []
    shown_bags = evenly(sorted(positive.bag_id.unique()), _WITNESSES)
    shown = positive[positive.bag_id.isin(shown_bags)]
    found = []
    for method, of_method in shown.groupby("method", sort=False):
        for _, of_model in of_method.groupby("train_rate"):
            best = of_model.loc[of_model.groupby("bag_id", sort=False).score.idxmax()]
            found.append(ScoredWindows(str(method), best.train_rate.iloc[0], best))
    return found
