"""The findings of a comparison: every number that its page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from hda_mil.evaluation.across_runs.cells import (
    ACCURACY,
    AUC,
    MEASURES,
    Cell,
    Measure,
    find_cells,
    matched,
    matched_or_all,
    mean_score,
)
from hda_mil.evaluation.across_runs.effects import Effect, Pairings, Point, curve, find_effects
from hda_mil.evaluation.across_runs.factors import Factor, find_factors
from hda_mil.evaluation.across_runs.runs import Run, differing_settings
from hda_mil.evaluation.across_runs.sameness import named_test_bags
from hda_mil.evaluation.across_runs.scores import aligned
from hda_mil.evaluation.across_runs.shared_units import Pairing, Testing, pairing, share_units
from hda_mil.evaluation.across_runs.witnesses import RateOrCount, rate_or_count
from hda_mil.evaluation.differences import AgainstChance, Ranking, against_chance, rank_scored
from hda_mil.evaluation.intervals import Estimate

CHANCE = 0.5


@dataclass(frozen=True)
class Standings:
    """The methods, by their mean accuracy over the conditions."""

    ranking: Ranking
    against_chance: AgainstChance
    auc: dict[str, Estimate]
    """By method, for those that give scores."""
    is_like_for_like: bool
    """Whether there is any condition in which all methods were run. If not, each is scored on its own."""
    leaves_out_cells: bool
    """Whether some conditions do not count, because a method was not run in them."""


@dataclass(frozen=True)
class Comparison:
    settings: pd.DataFrame
    """A row for each run, with the settings that differ."""
    methods: list[str]
    factors: list[Factor]
    standings: Standings
    curves: dict[str, dict[Measure, dict[str, list[Point]]]]
    """By factor's key, measure and method."""
    effects: list[Effect]
    rate_or_count: RateOrCount | None
    pairings: set[Pairing]
    """Those that occur between any two runs."""
    units: list[tuple[int, int]]
    """For each run, how many units hold its negative test bags, and how many its positive ones."""
    has_cut_episodes: bool
    has_one_test_size: bool
    fewest_replicates: int
    is_balanced: bool
    """Whether every Testing has classes of one size, so that balanced accuracy is accuracy."""
    is_synthetic: bool


def compute_comparison(runs: Sequence[Run]) -> Comparison:
    indexes = [run.study.index for run in runs]
    testings = share_units(named_test_bags([run.study for run in runs]))
    pairings = _pairings(testings)
    factors = find_factors(runs)
    by_method: dict[str, list[Cell]] = {}
    for cell in find_cells(runs, testings, factors):
        by_method.setdefault(cell.method, []).append(cell)
    return Comparison(
        settings=differing_settings(runs),
        methods=list(by_method),
        factors=factors,
        standings=_standings(by_method),
        curves={factor.key: _curves(by_method, factor) for factor in factors},
        effects=find_effects(by_method, factors, pairings),
        rate_or_count=rate_or_count(by_method, factors),
        pairings={kind for (first, second), kind in pairings.items() if first != second},
        units=[tuple(testing.clusters.counts.tolist()) for testing in testings],
        has_cut_episodes=any(testing.bags.is_cut.any() for testing in testings),
        has_one_test_size=len({index.bags.of_part("test").size_range for index in indexes}) == 1,
        fewest_replicates=min(index.replicates for index in indexes),
        is_balanced=all((testing.bags.groupby("replicate").bag_label.mean() == 0.5).all() for testing in testings),
        is_synthetic=any(index.synthetic for index in indexes),
    )


def _pairings(testings: Sequence[Testing]) -> Pairings:
    pairings = {(run, run): Pairing.FRAMES for run in range(len(testings))}
    for first, second in combinations(range(len(testings)), 2):
        pairings[first, second] = pairings[second, first] = pairing(testings[first], testings[second])
    return pairings


def _curves(by_method: Mapping[str, Sequence[Cell]], factor: Factor) -> dict[Measure, dict[str, list[Point]]]:
    curves = {}
    for measure in MEASURES:
        of_methods = {
            method: points for method, cells in by_method.items() if (points := curve(cells, factor, measure))
        }
        if of_methods:
            curves[measure] = of_methods
    return curves


def _standings(by_method: Mapping[str, Sequence[Cell]]) -> Standings:
    groups = list(by_method.values())
    counted = dict(zip(by_method, matched_or_all(groups), strict=True))
    scores = aligned([mean_score(conditions, ACCURACY) for conditions in counted.values()])
    scored = {method: score.replicates for method, score in zip(counted, scores, strict=True)}
    clusters = scores[0].clusters
    ranking = rank_scored(ACCURACY.metric, scored, clusters)
    return Standings(
        ranking=ranking,
        against_chance=against_chance(scored[ranking.best], clusters, CHANCE, len(ranking.contenders)),
        auc={
            method: mean_score(conditions, AUC).estimate()
            for method, conditions in counted.items()
            if all(AUC in cell.scores for cells in conditions for cell in cells)
        },
        is_like_for_like=matched(groups) is not None,
        leaves_out_cells=sum(len(cells) for own in counted.values() for cells in own) < sum(map(len, groups)),
    )
