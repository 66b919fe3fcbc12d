"""Coverage by simulation: tracks of near copies, which all replicates share."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from hda_mil.evaluation import intervals
from hda_mil.evaluation.intervals import Clusters

RATES = np.array([0.1, 0.5, 0.9])
GAPS = np.array([1.0, 1.4, 1.8])  # between the classes' mean scores, at each rate
TRACK, TRACK_BY_RATE, BAG, DRAW = 0.7, 0.3, 0.6, 0.15  # standard deviations
SPREAD = np.sqrt(TRACK**2 + TRACK_BY_RATE**2 + BAG**2 + DRAW**2 / 4)
TRUE = {"accuracy": norm.cdf(GAPS / 2 / SPREAD), "auc": norm.cdf(GAPS / np.sqrt(2 * SPREAD**2 + DRAW**2 / 2))}


def simulate(random, metric, tracks, replicates, heed_tracks=True):
    """Each replicate draws 50 + 50 bags from the same tracks, which are of unequal length."""
    of_track = random.normal(0, TRACK, 2 * tracks) + random.normal(0, TRACK_BY_RATE, (3, 2 * tracks))
    lengths = random.uniform(1, 4, tracks)
    truth = np.arange(100) < 50
    drawn = np.sort(np.r_[np.arange(tracks), random.choice(tracks, 50 - tracks, p=lengths / lengths.sum())])
    track = np.r_[drawn, drawn + tracks]
    cluster = track if heed_tracks else np.arange(100)
    clusters = Clusters(np.bincount(cluster, truth) > 0, np.bincount(cluster) / 50)
    scored = []
    for _ in range(replicates):
        gaps = GAPS + random.normal(0, DRAW, 3) * (replicates > 1)  # one draw cannot show its own luck
        scores = np.outer(gaps, truth - 0.5) + of_track[:, track] + random.normal(0, BAG, 100)
        scored.append([intervals.score(metric, truth, row > 0, row, cluster, clusters) for row in scores])
    return intervals.level([each[1] for each in scored], clusters), intervals.slope(RATES, scored, clusters)


def coverage(metric, tracks, replicates, **options):
    random = np.random.RandomState(0)
    truths = TRUE[metric][1], np.polyfit(RATES, TRUE[metric], 1)[0]
    studies = [simulate(random, metric, tracks, replicates, **options) for _ in range(600)]
    return np.mean(
        [[e.low <= true <= e.high for e, true in zip(study, truths, strict=True)] for study in studies], axis=0
    )


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
@pytest.mark.parametrize(("tracks", "replicates"), [(5, 5), (12, 5), (40, 5), (12, 1)])
def test_intervals_for_a_level_and_a_slope_cover_95_in_100(metric, tracks, replicates):
    covered = coverage(metric, tracks, replicates)
    assert (covered >= 0.92).all()
    assert (covered <= 0.997).all()


def test_they_would_not_if_bags_were_taken_for_independent():
    assert coverage("accuracy", 5, 5, heed_tracks=False)[0] < 0.8


def test_too_few_tracks_give_no_interval():
    level, slope = simulate(np.random.RandomState(0), "auc", 4, 5)
    assert 0 < level.value < 1
    assert np.isnan([level.low, slope.high]).all()


def test_a_flawless_score_still_has_a_lower_end():
    truth, clusters = np.arange(20) < 10, Clusters(np.arange(20) < 10, np.full(20, 0.1))
    scored = intervals.score("accuracy", truth, truth, truth * 1.0, np.arange(20), clusters)
    assert intervals.level([scored], clusters) == pytest.approx(
        (1, 20 / (20 + 2.262**2), 1), abs=1e-3
    )  # Wilson, with t(9)


def test_the_auc_is_scikit_learns():
    random, truth = np.random.RandomState(0), np.arange(20) < 10
    scores, clusters = random.randint(5, size=20) + truth, Clusters(truth, np.full(20, 0.1))
    assert intervals.score("auc", truth, truth, scores, np.arange(20), clusters).value == pytest.approx(
        roc_auc_score(truth, scores)
    )
