"""Coverage by simulation, and the cases in which the answer is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import Clusters
from hda_mil.evaluation.units import find_units
from tests.evaluation.simulation import BLOCKS, METRICS, MISREAD, RATES, SPARSE, USUAL, coverage

LEAST = 0.94  # 95%, less 2.5 times the standard error of 3,000 studies, which is 0.4%


def scored(metric, truth, scores, cluster):
    clusters = Clusters.of(cluster, truth)
    return intervals.score(metric, intervals.Tested(truth, truth, cluster), scores > 0, scores, clusters), clusters


@pytest.mark.parametrize("name", USUAL)
def test_intervals_for_a_level_and_a_slope_cover_95_in_100(name):
    covered = coverage(USUAL[name])
    assert covered.min() >= LEAST
    assert covered.max() <= 0.997


@pytest.mark.parametrize("name", SPARSE)
def test_they_cover_where_there_is_little_to_go_on(name):
    assert coverage(SPARSE[name]).min() >= LEAST


@pytest.mark.parametrize("name", BLOCKS)
def test_blocks_of_time_cover_the_score_on_the_frames_that_were_filmed(name):
    assert coverage(BLOCKS[name]).min() >= LEAST


@pytest.mark.parametrize(("name", "most"), list(zip(MISREAD, (0.8, 0.9), strict=True)))
def test_they_would_not_cover_if_bags_or_blocks_were_taken_for_independent(name, most):
    assert coverage(MISREAD[name]).max() < most


def test_too_few_tracks_give_no_interval():
    truth = np.arange(16) < 8
    one, clusters = scored("auc", truth, np.arange(16) % 5 + truth, np.arange(16) // 2)
    assert 0 < intervals.level([one], clusters).value < 1
    assert np.isnan(intervals.level([one], clusters).low)
    assert np.isnan(intervals.slope("auc", RATES, [[one] * 3], clusters).high)


def test_a_flawless_score_still_has_a_lower_end():
    truth = np.arange(20) < 10
    one, clusters = scored("accuracy", truth, truth * 1.0, np.arange(20))
    wilson = 20 / (20 + 2.262**2)  # with t(9)
    assert intervals.level([one], clusters) == pytest.approx((1, wilson, 1), abs=1e-3)


@given(st.sampled_from(METRICS), st.lists(st.sampled_from([-1.0, 1.0]), min_size=12, max_size=12), st.integers(1, 5))
def test_six_frames_a_class_never_give_a_narrow_interval(metric, scores, replicates):
    """Even where every replicate and every rate agree, as when all bags are right or are called the same."""
    one, clusters = scored(metric, np.arange(12) < 6, np.array(scores), np.arange(12))
    level = intervals.level([one] * replicates, clusters)
    slope = intervals.slope(metric, RATES, [[one] * 3] * replicates, clusters)
    assert level.high - level.low > 0.3
    assert slope.high > np.polyfit(RATES, np.array([0, 1, 1]) / 12, 1)[0]  # what one changed frame would give
    assert slope.low == pytest.approx(-slope.high)


def test_the_auc_is_scikit_learns():
    truth = np.arange(20) < 10
    scores = np.random.RandomState(0).randint(5, size=20) + truth
    assert scored("auc", truth, scores, np.arange(20))[0].value == pytest.approx(roc_auc_score(truth, scores))


def test_the_deviations_are_those_of_leaving_out_each_cluster_with_both_its_classes():
    random = np.random.RandomState(0)
    truth, cluster = np.arange(60) < 30, np.r_[np.arange(6), random.randint(6, size=48), np.arange(6)]
    scores = random.normal(truth - 0.5)
    right = (scores > 0) == truth
    without = [np.mean([right[(cluster != k) & side].mean() for side in (truth, ~truth)]) for k in range(6)]
    expected = np.sqrt(5 / 6) * (right.mean() - np.array(without))
    np.testing.assert_allclose(scored("accuracy", truth, scores, cluster)[0].deviations, expected)


def units(positive, negative, in_video):
    """Of bags from these episodes, each from a frame of its own."""
    bags = pd.DataFrame({"episode": positive + negative, "bag_label": [1] * len(positive) + [0] * len(negative)})
    return find_units(bags.assign(replicate=0, sequence="a", frame=bags.index.astype(str), in_video=in_video))


def test_five_even_tracks_stay_whole_with_their_bags_of_both_classes():
    episodes = [0, 1, 2, 3, 4] * 3
    found = units(episodes, episodes, in_video=True)
    assert found.cluster.tolist() == episodes * 2
    assert not found.is_cut.any()


@pytest.mark.parametrize("in_video", [True, False])
def test_one_large_episode_is_cut_in_a_video_and_never_among_stills(in_video):
    found = units([0] * 12 + [1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11], in_video)
    assert found.is_cut.tolist() == [in_video] * 12 + [False] * 11
    assert found.cluster[:12].tolist() == ([0] * 6 + [1] * 6 if in_video else [0] * 12)
