"""Differences between methods, against a textbook's test and in simulated contests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from hda_mil.evaluation import intervals
from hda_mil.evaluation.differences import paired_differences, rank_scored
from tests.evaluation.contests import DESIGNS, METRICS, called_best, called_different, said_to_beat_chance


def scored_pictures(is_right):
    """`is_right` has a row of marks for each method. Each picture is a cluster, and every other one is positive."""
    cluster = np.arange(len(next(iter(is_right.values()))))
    truth = cluster % 2 == 0
    clusters = intervals.Clusters.of(cluster, truth)
    tested = intervals.Tested(truth, truth, cluster)
    scored = {
        name: [intervals.score("accuracy", tested, truth == marks, marks, clusters)] for name, marks in is_right.items()
    }
    return scored, clusters


@pytest.mark.parametrize(("methods", "pairs"), [("ab", 1), ("abcd", 6)])
def test_for_many_independent_pictures_it_is_the_paired_t_test_with_bonferronis_rule(methods, pairs):
    random = np.random.default_rng(0)
    luck = random.normal(size=4000)
    is_right = {name: luck + random.normal(size=4000) > -1 for name in methods}
    for first, second, estimate in paired_differences("accuracy", *scored_pictures(is_right)):
        expected = ttest_rel(1.0 * is_right[first], 1.0 * is_right[second]).confidence_interval(1 - 0.05 / pairs)
        assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.lists(st.booleans(), min_size=20, max_size=20), min_size=3, max_size=3), st.permutations(range(3)))
def test_the_ranking_does_not_depend_on_the_order_of_the_methods(marks, order):
    def verdicts(names):
        ranking = rank_scored("accuracy", *scored_pictures({str(name): np.array(marks[name]) for name in names}))
        assert all(
            each.estimate.value > -1e-9 and each.estimate.low < each.estimate.high for each in ranking.differences
        )
        return set(ranking.tied), {each[:2] for each in ranking.differences if each.estimate.sign}

    highest = max(map(sum, marks))
    assert verdicts(order) == verdicts(range(3))
    assert verdicts(order)[0] == {str(name) for name in range(3) if sum(marks[name]) == highest}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", DESIGNS)
def test_luck_is_taken_for_a_finding_at_most_5_times_in_100(name, metric):
    assert called_different(DESIGNS[name], metric, layouts=1) <= 0.05
    assert said_to_beat_chance(DESIGNS[name], metric, gap=0, layouts=1) <= 0.05


TOO_LITTLE_POWER = pytest.mark.xfail(strict=True, reason="21%; a test that knew the true variance would find 48%")


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("40 tracks, 1 replicate", "balanced_accuracy"),
        pytest.param("40 tracks, 1 replicate", "auc", marks=TOO_LITTLE_POWER),
        ("40 tracks, 5 replicates", "balanced_accuracy"),
        ("40 tracks, 5 replicates", "auc"),
    ],
)
def test_a_real_lead_is_found_more_often_than_not(name, metric):
    assert called_best(DESIGNS[name], metric, lead=1.4, layouts=1) > 0.5


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ["40 tracks, 1 replicate", "40 tracks, 5 replicates"])
def test_methods_that_learn_are_said_to_beat_chance(name, metric):
    assert said_to_beat_chance(DESIGNS[name], metric, gap=1.4, layouts=1) > 0.9


def test_without_the_correction_luck_would_be_taken_for_a_finding(monkeypatch):
    corrected = intervals.t_quantile
    monkeypatch.setattr(intervals, "t_quantile", lambda freedom, comparisons: corrected(freedom))
    many = DESIGNS["40 tracks, 1 replicate"]._replace(methods=9, track=0)
    assert called_different(many, "auc", layouts=1) > 0.05
    assert said_to_beat_chance(many, "auc", gap=0, layouts=1) > 0.05
