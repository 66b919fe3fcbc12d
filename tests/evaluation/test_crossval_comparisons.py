import math
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from benchmarks.crossval_level import (
    DESIGNS,
    Design,
    nearest_mean,
    nearest_neighbour,
    shares_called_different,
    simulate,
)
from hda_mil.evaluation.crossval import corrected_t, ranks
from hda_mil.evaluation.crossval.corrected_t import Resampling, fold_values, mean_interval


def test_the_published_statistic_is_that_of_scikit_learns_example():
    """The example “Statistical comparison of models using grid search” prints t = 0.750."""
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    rbf, linear = (cross_val_score(SVC(kernel=name), X, y, scoring="roc_auc", cv=folds) for name in ("rbf", "linear"))
    error = math.sqrt(corrected_t.corrected_variance(np.var(rbf - linear, ddof=1), 10, 10))
    assert np.mean(rbf - linear) / error == pytest.approx(0.750, abs=5e-4)


def test_the_interval_is_the_t_interval_with_twice_the_correction():
    positive, folds = np.arange(100) < 50, np.arange(100) % 5
    right = (np.arange(100) % 50 < 35) | (folds < 3)  # three folds score 1, and two score 0.7
    found = mean_interval(right[None], Resampling.of(positive, None, folds[None]), comparisons=3)
    error = math.sqrt(np.var([1, 1, 1, 0.7, 0.7], ddof=1) * (1 / 5 + 2 * 20 / 80))
    assert found[:2] == pytest.approx((0.88, stats.t.interval(1 - 0.05 / 3, 49, 0.88, error)[0]))


def test_three_folds_are_enough_to_beat_chance_on_many_bags():
    marks, resampling = simulate(Design(100, 100, 1, 3, 1), nearest_mean, 1.2, trials=100, seed=0)
    assert np.mean([corrected_t.against_chance({"a": each}, "a", resampling, 10).sign for each in marks]) > 0.9


@given(st.integers(0, 999), st.booleans())
def test_fold_values_are_balanced_accuracies(seed, alike):
    random = np.random.RandomState(seed)
    positive, called = np.arange(24) < 8, random.rand(24) < 0.5
    folds = np.arange(24) % 4 if alike else np.sort(np.r_[0:4, random.randint(4, size=20)])
    values = fold_values((called == positive)[None], Resampling.of(positive, None, folds[None]))
    assert values.mean() == pytest.approx(balanced_accuracy_score(positive, called))
    if alike:
        assert values == pytest.approx([balanced_accuracy_score(positive[k::4], called[k::4]) for k in range(4)])


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize(("learner", "shift"), [(nearest_mean, 0), (nearest_neighbour, 0.8)])
def test_equal_methods_are_seldom_called_different(design, learner, shift):
    ours, _ = shares_called_different(design, learner, (shift, shift), trials=400, seed=0)
    assert ours <= 0.05


def test_the_published_test_alone_would_not_do():
    _, published = shares_called_different(DESIGNS[0], nearest_neighbour, (0.8, 0.8), trials=400, seed=0)
    assert published > 0.08


def test_a_real_difference_is_found():
    ours, _ = shares_called_different(Design(100, 100, 1, 10, 3), nearest_mean, (2, 0.8), trials=100, seed=0)
    assert ours > 0.8


@pytest.mark.parametrize("design", [Design(30, 30, 1, 10, 3), Design(6, 6, 4, 3, 3)], ids=str)
def test_among_six_methods_on_noise_none_is_called_better_than_another_or_than_chance(design):
    values, resampling = simulate(design, nearest_mean, 0, trials=6 * 200, seed=0)
    differing, above_chance = [], []
    for start in range(0, len(values), 6):
        of_methods = dict(zip("abcdef", values[start : start + 6], strict=True))
        ranking = corrected_t.rank_methods(of_methods, resampling)
        differing.append(any(each.estimate.sign for each in ranking.differences))
        above_chance.append(corrected_t.against_chance(of_methods, ranking.best, resampling).sign > 0)
    assert max(np.mean(differing), np.mean(above_chance)) <= 0.05


def test_a_perfect_score_on_four_bags_is_not_clearly_above_chance():
    resampling = Resampling.of(np.array([True, False] * 2), None, np.array([[0, 0, 1, 1]] * 10))
    assert corrected_t.against_chance({"lucky": np.ones((10, 4))}, "lucky", resampling).sign == 0


def test_critical_values_are_demsars():
    """His table 5a, for 2 to 10 methods."""
    for methods, q in enumerate([1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164], 2):
        expected = q * math.sqrt(methods * (methods + 1) / (6 * 14))
        assert ranks.nemenyi_difference(methods, 14) == pytest.approx(expected, rel=5e-4)
    assert ranks.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)


def test_on_many_data_sets_friedmans_p_value_is_scipys():
    scores = np.random.RandomState(0).normal(size=(60, 4)).round(1) + np.array([0, 0, 0.1, 0.4])
    found = ranks.mean_ranks(pd.DataFrame(scores))
    assert found.p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue, abs=0.01)


def differing_pairs(scores):
    found = ranks.mean_ranks(pd.DataFrame(scores))
    return [pair for pair in combinations(found.ranks, 2) if found.differ(*pair)]


@pytest.mark.parametrize(("methods", "datasets"), [(2, 4), (2, 5), (2, 6), (2, 8), (3, 2), (3, 3), (3, 4), (4, 2)])
def test_on_few_data_sets_the_level_holds_over_every_possible_outcome(methods, datasets):
    """The first data set's order is fixed, since the methods' names do not matter."""
    orders = list(permutations(range(methods)))
    outcomes = [[orders[0], *others] for others in product(orders, repeat=datasets - 1)]
    assert np.mean([bool(differing_pairs(outcome)) for outcome in outcomes]) <= 0.05


def test_two_methods_need_six_data_sets_as_in_the_sign_test():
    assert stats.binomtest(5, 5).pvalue > 0.05 > stats.binomtest(6, 6).pvalue
    assert ranks.fewest_datasets(2) == 6
    assert not differing_pairs([[0.9, 0.8]] * 5)
    assert differing_pairs([[0.9, 0.8]] * 6) == [("0", "1")]


def test_over_data_sets_equal_learners_are_seldom_called_different_and_a_better_one_is_found():
    def scores(shift, methods, seed):
        values, _ = simulate(Design(50, 50, 1, 3, 1), nearest_mean, shift, 60 * 8 * methods, seed)
        return np.mean(values, axis=(1, 2)).reshape(60, 8, methods)

    equal = scores(0.8, 3, seed=0)
    assert np.mean([bool(differing_pairs(study)) for study in equal]) <= 0.05
    with_better = np.concatenate([scores(2, 1, seed=1), equal[:, :, :2]], axis=2)
    assert np.mean([any("0" in pair for pair in differing_pairs(study)) for study in with_better]) > 0.9


def test_the_bars_of_the_diagram_join_the_methods_that_do_not_differ():
    found = ranks.MeanRanks({"a": 1.0, "b": 1.8, "c": 2.5, "d": 2.7, "e": 5.0}, 0.01, 1.0)
    assert found.cliques() == [["a", "b"], ["b", "c", "d"]]
    assert found._replace(p_value=0.2).cliques() == [list("abcde")]
