"""The cells of a comparison: a method's scores in one run, at one training rate."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.across_runs.factors import RATE, Factor, level_of
from hda_mil.evaluation.across_runs.runs import Run
from hda_mil.evaluation.across_runs.scores import Score, mean
from hda_mil.evaluation.across_runs.shared_units import Testing
from hda_mil.evaluation.intervals import AnyMetric
from hda_mil.evaluation.stored import has_rates


class Measure(NamedTuple):
    table: str
    metric: AnyMetric


ACCURACY = Measure("bag_scores", "balanced_accuracy")  # whose chance is 0.5 in every run, whatever its classes' sizes
AUC = Measure("bag_scores", "auc")
WINDOW_AUC = Measure("window_scores", "auc")
MEASURES = (ACCURACY, AUC, WINDOW_AUC)

Condition = tuple[tuple[str, int | None], ...]
"""Some factors' keys, each with a level."""


class Cell(NamedTuple):
    run: int
    method: str
    rate: float | None
    levels: dict[str, int | None]
    """By each factor's key, the place of this cell's value among the factor's."""
    scores: dict[Measure, Score]
    """Those that the method and the data allow."""
    one_class: bool
    """Whether any replicate's model calls every bag the same."""


def find_cells(runs: Sequence[Run], testings: Sequence[Testing], factors: Sequence[Factor]) -> list[Cell]:
    cells = []
    for number, (run, testing) in enumerate(zip(runs, testings, strict=True)):
        windows = dict(_models(run, testing, WINDOW_AUC.table))
        for (method, rate), bags in _models(run, testing, ACCURACY.table):
            scores = {ACCURACY: _score(ACCURACY, bags, testing)}
            for measure, rows in ((AUC, bags), (WINDOW_AUC, windows.get((method, rate)))):
                if rows is not None and rows.score.notna().all() and rows.label.nunique() == 2:
                    scores[measure] = _score(measure, rows, testing)
            levels = {factor.key: level_of(factor, run, rate) for factor in factors}
            one_class = bool((bags.groupby("replicate").predicted.nunique() == 1).any())
            cells.append(Cell(number, method, rate, levels, scores, one_class))
    return cells


def by_condition(cells: Iterable[Cell], without: Iterable[str] = ()) -> dict[Condition, list[Cell]]:
    """Cells that agree in every factor but those `without`."""
    left_out = set(without)
    groups: dict[Condition, list[Cell]] = {}
    for cell in cells:
        condition = tuple((key, level) for key, level in cell.levels.items() if key not in left_out)
        groups.setdefault(condition, []).append(cell)
    return groups


def matched(groups: Sequence[Sequence[Cell]], without: Iterable[str] = ()) -> list[list[list[Cell]]] | None:
    """Each group's cells in each condition that all groups have, so that like is compared with like, or None.

    Grid bags have no rate. Against them, a study of the rate counts with its mean over rates.
    """
    if any(all(cell.rate is None for cell in group) for group in groups):
        without = [*without, RATE]
    conditions = [by_condition(group, without) for group in groups]
    common = [condition for condition in conditions[0] if all(condition in others for others in conditions)]
    return [[own[condition] for condition in common] for own in conditions] if common else None


def matched_or_all(groups: Sequence[Sequence[Cell]], without: Iterable[str] = ()) -> list[list[list[Cell]]]:
    """As `matched`, but groups with no condition in common keep all their cells."""
    return matched(groups, without) or [list(by_condition(group).values()) for group in groups]


def mean_score(conditions: Sequence[Sequence[Cell]], measure: Measure) -> Score:
    """Each condition counts once, however many runs repeat it."""
    return mean([mean([cell.scores[measure] for cell in cells]) for cells in conditions])


def _models(run: Run, testing: Testing, table: str) -> Iterator[tuple[tuple[str, float | None], pd.DataFrame]]:
    """A table's rows by method and rate, without those of the training set whose rates are mixed."""
    rows = run.study.tables[table]
    if rows.empty:
        return
    rows = rows.join(testing.bags[["bag_label", "cluster"]], on=["replicate", "bag_id"])
    with_rates = has_rates(run.study.index.sets())
    for _, own in rows.groupby(["method", "train_rate" if with_rates else "train_set"], sort=False):
        yield (own.method.iloc[0], float(own.train_rate.iloc[0]) if with_rates else None), own


def _score(measure: Measure, rows: pd.DataFrame, testing: Testing) -> Score:
    truth = rows.label.to_numpy() == 1
    in_positive_bag = rows.bag_label.to_numpy() == 1
    cluster = rows.cluster.to_numpy()
    predicted = rows.predicted.to_numpy() == 1
    scores = rows.score.to_numpy()
    replicate = rows.replicate.to_numpy()
    replicates = []
    for number in np.unique(replicate):
        own = replicate == number
        tested = intervals.Tested(truth[own], in_positive_bag[own], cluster[own])
        replicates.append(intervals.score(measure.metric, tested, predicted[own], scores[own], testing.clusters))
    return Score(replicates, testing.clusters)
