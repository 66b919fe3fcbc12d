"""What every learner promises."""

import numpy as np
import pytest

from hda_mil import mil
from tests.support import planted

BAGS, LABELS, TRUTH = planted()
NEW, NEW_LABELS, NEW_TRUTH = planted(seed=1)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("learner", [mil.InstanceMarginSVM, mil.BagMarginSVM, mil.GammaRule])
def test_finds_a_planted_concept(learner, kernel):
    model = learner(kernel=kernel).fit(BAGS, LABELS)
    assert model.score(NEW, NEW_LABELS) >= 0.9
    assert np.mean(np.concatenate(model.predict_instances(NEW)) == np.concatenate(NEW_TRUTH)) >= 0.9
