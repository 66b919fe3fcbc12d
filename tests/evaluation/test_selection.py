from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hda_mil import BagData
from hda_mil.evaluation import selection
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import METHODS
from hda_mil.mil.folds import stratified_folds
from tests.support import planted

GRIDS = [METHODS[name].candidates(["linear", "rbf"]) for name in ("bag-margin", "single-instance")]


def data_and_folds(seed, distance):
    bags, labels, _ = planted(seed=seed, distance=distance)
    return Training.of(BagData(bags, labels, np.arange(len(bags)))), stratified_folds(labels == 1, None, 3)


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([1.0, 2.5, 6.0]))
def test_a_race_has_the_winners_of_a_full_search_of_each_grid_alone(seed, distance):
    data, folds = data_and_folds(seed, distance)
    expected = []
    for grid in GRIDS:
        predictions = [selection.held_out_predictions(grid, data, fold) for fold in folds]
        expected.append(selection.best(grid, selection.pooled_scores(data.labels, predictions)))
    assert selection.race(GRIDS, data, folds) == expected


def test_a_race_skips_fits():
    with patch.object(selection, "fit_each", wraps=selection.fit_each) as fit_each:
        selection.race(GRIDS, *data_and_folds(0, distance=6.0))
    candidates = sum(map(len, GRIDS))
    assert 2 * candidates < fit_each.call_count < 3 * candidates
