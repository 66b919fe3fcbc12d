"""The findings of a study of the rate: every number that its report shows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.findings import Findings, compute_findings
from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.rates.curves import Curve, main_curves, sweep_curves
from hda_mil.evaluation.rates.examples import ScoredWindows, bags_across_rates, first_replicates_windows, witnesses
from hda_mil.evaluation.rates.paper import PaperNumbers, paper_numbers
from hda_mil.evaluation.rates.verdict import RateVerdict, rate_verdict
from hda_mil.evaluation.stored import StoredStudy


class RightByClass(NamedTuple):
    """One method's means over replicates, at one level. Each is indexed by the training rate."""

    positive: pd.Series
    """The percentage of the positive class that is called right."""
    negative: pd.Series
    one_class: pd.Series
    """Whether any replicate's model predicts a single class."""


class AlphaEstimates(NamedTuple):
    """One method's estimates of the training rate. Both series are indexed by the true rate."""

    method: str
    of_replicates: pd.Series
    means: pd.Series


@dataclass(frozen=True)
class RateFindings:
    general: Findings
    verdict: RateVerdict
    paper: PaperNumbers
    curves: list[Curve]
    """With the settings that cross-validation chose."""
    sweep: list[Curve]
    """With each value of C."""
    chooses_at_each_rate: bool
    """Whether cross-validation chose the settings anew at each rate."""
    scores_windows: bool
    """Whether any method labels single windows."""
    right_by_class: dict[tuple[str, str], RightByClass]
    """By method and level."""
    rate_by_rate: dict[str, pd.DataFrame]
    """By method, bag accuracy in percent. Rows are training rates, and columns the test bags' rates."""
    alpha: AlphaEstimates | None
    bags_across_rates: list[list[ScoredWindows]]
    witnesses: list[ScoredWindows]


def compute_rate_findings(study: StoredStudy) -> RateFindings:
    def at_one_rate(table: str) -> pd.DataFrame:
        """A table without its rows for the training set whose rates are mixed."""
        rows = study.tables[table]
        return rows[rows.train_rate.notna()]

    bag_scores = at_one_rate("bag_scores")
    window_scores = at_one_rate("window_scores")
    example_windows = first_replicates_windows(window_scores, study.test_windows)
    return RateFindings(
        general=compute_findings(study),
        verdict=rate_verdict(study),
        paper=paper_numbers(study.tables["sets"], study.tables["results"]),
        curves=main_curves(study, bag_scores, window_scores),
        sweep=sweep_curves(study, at_one_rate("sweep_scores")),
        chooses_at_each_rate=study.tables["selection"].train_set.nunique() > 1,
        scores_windows=bool(window_scores.predicted.notna().any()),
        right_by_class=_right_by_class(at_one_rate("results")),
        rate_by_rate=_rate_by_rate(bag_scores, _test_rates(study)),
        alpha=_alpha_estimates(at_one_rate("models")),
        bags_across_rates=bags_across_rates(example_windows),
        witnesses=witnesses(example_windows),
    )


def _right_by_class(results: pd.DataFrame) -> dict[tuple[str, str], RightByClass]:
    found = {}
    for (method, level), rows in results.groupby(["method", "level"]):
        means = rows.groupby(["metric", "train_rate"]).value.mean().unstack("metric")
        if "recall" not in means:  # the method scores windows, but does not label them
            continue
        found[str(method), str(level)] = RightByClass(100 * means.recall, 100 * means.specificity, means.one_class > 0)
    return found


def _test_rates(study: StoredStudy) -> pd.Series:
    """For each test bag, the recipe's test rate that is nearest to its share of positives, or 0 if it is negative."""
    shares = study.test_windows.groupby(["replicate", "bag_id"]).instance_label.mean().to_numpy()
    rates = np.array(study.index.bags.test_rates)
    nearest = rates[np.abs(shares[:, None] - rates).argmin(axis=1)]
    is_positive = study.test_bags.bag_label == 1
    return pd.Series(np.where(is_positive, nearest, 0.0), study.test_bags.index, name="test_rate")


def _rate_by_rate(bag_scores: pd.DataFrame, test_rates: pd.Series) -> dict[str, pd.DataFrame]:
    scores = bag_scores.join(test_rates, on=["replicate", "bag_id"])
    scores["percent_right"] = np.where(scores.label == scores.predicted, 100, 0)
    return {
        str(method): rows.pivot_table("percent_right", index="train_rate", columns="test_rate", aggfunc="mean")
        for method, rows in scores.groupby("method")
    }


def _alpha_estimates(models: pd.DataFrame) -> AlphaEstimates | None:
    """The γ-rule's, or else those of the first of our methods that has any. A user's `alpha_` may mean anything."""
    if "alpha" not in models:
        return None
    methods = [method for method in models.method[models.alpha.notna()].unique() if method in METHODS]
    if not methods:
        return None
    method = "gamma-rule" if "gamma-rule" in methods else methods[0]
    estimates = models[models.method == method].set_index("train_rate").alpha
    return AlphaEstimates(method, estimates, estimates.groupby("train_rate").mean())
