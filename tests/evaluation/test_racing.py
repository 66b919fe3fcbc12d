from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hda_mil import BagData, load_bags
from hda_mil.evaluation import selection
from hda_mil.evaluation.crossval import racing
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import METHODS
from hda_mil.mil.folds import stratified_folds
from tests.support import planted

GRIDS = [METHODS[name].candidates(["linear", "rbf"]) for name in ("bag-margin", "single-instance")]
LINEAR = METHODS["bag-margin"].candidates(["linear"])  # C is 0.1, 1, 10 and 100


def data_and_folds(seed, distance):
    bags, labels, _ = planted(seed=seed, distance=distance)
    return Training.of(BagData(bags, labels, np.arange(len(bags)))), stratified_folds(labels == 1, None, 3)


def full_search(grid, data, folds):
    return selection.pooled_scores(data.labels, [selection.hold_out(grid, data, fold).predicted for fold in folds])


def scripted(labels, wrong_bags, groups=None):
    """The winning C and each C's number of fits, where the candidate with that C errs on `wrong_bags[C]`."""
    bags = np.arange(len(labels))
    data = Training.of(BagData(list(np.zeros((len(bags), 1, 1))), labels, bags, groups=groups))
    folds = [(np.setdiff1d(bags, held_out), held_out) for held_out in np.split(bags, 3)]
    fits = dict.fromkeys(wrong_bags, 0)

    class Judge:
        def __init__(self, data, fold):
            self.held_out = fold[1]

        def predict(self, candidate):
            fits[candidate.settings["C"]] += 1
            return ((labels == 1) ^ np.isin(bags, wrong_bags[candidate.settings["C"]]))[self.held_out]

    with patch.object(racing, "Judge", Judge):
        [winner] = racing.race([LINEAR], data, folds)
    return LINEAR[winner].settings["C"], list(fits.values())


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([1.0, 2.5, 6.0]))
def test_without_drop_outs_a_race_has_the_winners_of_a_full_search(seed, distance):
    data, folds = data_and_folds(seed, distance)
    expected = [selection.best(grid, full_search(grid, data, folds)) for grid in GRIDS]
    with patch.object(racing, "_CLEARLY", np.inf):
        assert racing.race(GRIDS, data, folds) == expected


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([1.0, 2.5, 6.0]))
def test_a_grid_has_the_same_winner_alone_as_beside_another(seed, distance):
    data, folds = data_and_folds(seed, distance)
    assert racing.race(GRIDS, data, folds) == [racing.race([grid], data, folds)[0] for grid in GRIDS]


def test_a_race_skips_fits():
    with patch.object(selection, "fit_each", wraps=selection.fit_each) as fit_each:
        racing.race(GRIDS, *data_and_folds(0, distance=6.0))
    candidates = sum(map(len, GRIDS))
    assert candidates < fit_each.call_count < 3 * candidates


@pytest.mark.parametrize("name", ["musk1.csv", "tiger.mat"])
def test_on_real_bags_the_winners_are_within_a_point_of_a_full_search(shared, name):
    data = Training.of(load_bags(shared / "bags" / name))
    folds = stratified_folds(data.labels == 1, None, 3)
    grids = [METHODS[each].candidates(["linear", "poly", "rbf"]) for each in ("instance-margin", "bag-margin")]
    for grid, winner in zip(grids, racing.race(grids, data, folds), strict=True):
        scores = full_search(grid, data, folds)
        assert scores[winner] >= scores.max() - 0.01


def test_a_clear_fall_along_c_spares_the_larger_ones():
    assert scripted(np.arange(90) % 2, {0.1: [], 1: range(10), 10: [], 100: []}) == (0.1, [3, 1, 0, 0])


def test_a_poor_small_c_does_not_stop_the_larger_ones():
    wrong = {0.1: range(10), 1: range(10), 10: [0, 1], 100: [0]}
    assert scripted(np.arange(90) % 2, wrong) == (100, [1, 1, 3, 3])


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        pytest.param(np.arange(90) % 2, np.arange(90) // 10, id="the errors are of one group"),
        pytest.param((np.arange(90) % 30 == 29).astype(int), None, id="one positive bag outweighs them"),
        pytest.param((np.arange(90) >= 60).astype(int), None, id="the fold has one class"),
    ],
)
def test_ten_early_errors_that_prove_little_leave_a_candidate_in_the_race(labels, groups):
    late = range(60, 90)
    assert scripted(labels, {0.1: late, 1: range(10), 10: late, 100: late}, groups)[0] == 1
