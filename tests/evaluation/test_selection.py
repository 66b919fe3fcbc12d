"""How the settings for whole pictures are chosen."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from hda_mil import BagData
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.selection import best, hold_out, mean_aucs, merits_by_auc
from hda_mil.mil.folds import stratified_folds
from tests.support import planted

LINEAR = METHODS["bag-margin"].candidates(["linear"])


def test_aucs_are_those_of_scikit_learns_cross_validation():
    bags, labels, _ = planted(distance=1.5)
    data, folds = Training.of(BagData(bags, labels, np.arange(len(bags)))), stratified_folds(labels == 1, None, 3)
    found = mean_aucs(labels, folds, [hold_out(LINEAR, data, fold).scores for fold in folds])
    expected = [cross_val_score(each.estimator(), bags, labels, cv=folds, scoring="roc_auc").mean() for each in LINEAR]
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("accuracies", "aucs", "winner"),
    [
        pytest.param([0.50, 0.56, 0.58, 0.60], [0.55, 0.70, 0.60, 0.61], 1, id="accuracies differ by chance"),
        pytest.param([0.50, 0.80, 0.95, 0.94], [1.00, 0.99, 0.97, 0.98], 3, id="the best AUCs have poor thresholds"),
        pytest.param([0.93, 0.94, 0.95, 0.95], [1.00, 1.00, 1.00, 1.00], 2, id="AUCs tie"),
        pytest.param([0.50, 0.56, 0.60, 0.58], [np.nan] * 4, 2, id="there are no scores"),
    ],
)
def test_the_best_auc_wins_among_those_that_are_about_as_accurate(accuracies, aucs, winner):
    labels = np.repeat([0, 1], 100)  # two standard errors are 0.07 at an accuracy of 0.6, and 0.03 at 0.95
    assert best(LINEAR, merits_by_auc(labels, np.array(accuracies), np.array(aucs))) == winner
