"""The rate of witnesses, or their count? It takes both rates and bag sizes to tell them apart.

A score is fitted by least squares as a · log₂(count) + b · log₂(rate), plus a constant for each condition of the other
factors. Then a is the effect of doubling the count at a fixed rate, and b that of doubling the rate at a fixed count.
Both are weighted sums of the scores, so they get their intervals as a difference does.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hda_mil.evaluation.across_runs.cells import ACCURACY, WINDOW_AUC, Cell, Measure, by_condition, mean_score
from hda_mil.evaluation.across_runs.factors import RATE, SIZE, Factor
from hda_mil.evaluation.across_runs.scores import Score, contrast
from hda_mil.evaluation.differences import contenders
from hda_mil.evaluation.intervals import Estimate
from hda_mil.formats.bag_data import Array

_MAY_FOLLOW_THE_SIZE = {"bags.test_rates", "bags.test_size"}  # small bags cannot have the lowest rates


class Doubling(NamedTuple):
    of_count: Estimate
    """The effect of twice the witnesses at a fixed rate, so in a bag of twice the size."""
    of_rate: Estimate
    """The effect of twice the rate at a fixed count, so in a bag of half the size."""


class WitnessPoint(NamedTuple):
    size: int
    """The level of the factor."""
    rate: float
    witnesses: float
    """The mean count in a positive training bag."""
    accuracy: Estimate


class RateOrCount(NamedTuple):
    size: Factor
    points: dict[str, list[WitnessPoint]]
    """By method."""
    overall: dict[Measure, Doubling]
    """The mean effects over the methods, without the reference. Each two intervals hold together."""
    by_method: dict[Measure, dict[str, Doubling]]
    """All intervals of one measure hold together."""


class _Fit(NamedTuple):
    weights: Array
    """2 × scores: those that give the effect of the count, and those that give that of the rate."""
    scores: list[Score]


def rate_or_count(by_method: Mapping[str, Sequence[Cell]], factors: Sequence[Factor]) -> RateOrCount | None:
    """None unless the runs can tell the two apart."""
    size = next((factor for factor in factors if factor.key == SIZE), None)
    if size is None or not _MAY_FOLLOW_THE_SIZE.issuperset(size.companions):
        return None
    with_rates = {method: [cell for cell in cells if cell.rate] for method, cells in by_method.items()}
    overall = {}
    of_methods = {}
    for measure in (ACCURACY, WINDOW_AUC):
        fits = {method: fit for method, cells in with_rates.items() if (fit := _fit(cells, size, measure))}
        if fits:
            overall[measure] = _doubling([fits[method] for method in contenders(fits)], measure, 2)
            of_methods[measure] = {method: _doubling([fit], measure, 2 * len(fits)) for method, fit in fits.items()}
    if not overall:
        return None
    points = {method: _points(with_rates[method], size) for method in of_methods[ACCURACY]}
    return RateOrCount(size, points, overall, of_methods)


def _fit(cells: Sequence[Cell], size: Factor, measure: Measure) -> _Fit | None:
    doublings = []
    scores = []
    for alike in by_condition([cell for cell in cells if measure in cell.scores], [SIZE, RATE]).values():
        repeats = list(by_condition(alike).values())
        logs = np.log2([_count_and_rate(same[0], size) for same in repeats])
        doublings += list(logs - logs.mean(axis=0))
        scores += [mean_score([same], measure) for same in repeats]
    if not scores or np.linalg.matrix_rank(doublings, tol=1e-9) < 2:
        return None
    return _Fit(np.linalg.pinv(doublings), scores)


def _doubling(fits: Sequence[_Fit], measure: Measure, comparisons: int) -> Doubling:
    """The mean of these fits' effects."""
    weights = np.hstack([fit.weights for fit in fits]) / len(fits)
    scores = [score for fit in fits for score in fit.scores]
    return Doubling(*(contrast(measure.metric, row, scores, comparisons) for row in weights))


def _points(cells: Sequence[Cell], size: Factor) -> list[WitnessPoint]:
    other_factors = cells[0].levels.keys() - {SIZE, RATE}
    points = []
    for alike in by_condition(cells, other_factors).values():
        count, rate = _count_and_rate(alike[0], size)
        accuracy = mean_score(list(by_condition(alike).values()), ACCURACY).estimate()
        points.append(WitnessPoint(alike[0].levels[SIZE] or 0, rate, count, accuracy))
    return sorted(points, key=lambda point: (point.size, point.rate))


def _count_and_rate(cell: Cell, size: Factor) -> tuple[float, float]:
    """A size may be a range, which the bags cover evenly."""
    level = cell.levels[SIZE]
    assert level is not None
    assert cell.rate is not None
    return cell.rate * float(np.mean(size.values[level])), cell.rate
