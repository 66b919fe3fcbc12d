"""The intervals of balanced accuracy, and of a score within one class, cover the true score."""

import numpy as np
import pandas as pd
import pytest

from hda_mil.evaluation import intervals
from hda_mil.evaluation.units import find_units

STUDIES = 3000


@pytest.mark.parametrize(("groups", "copies"), [((6, 6), 1), ((10, 60), 1), ((25, 70), 3), ((80, 200), 1)])
@pytest.mark.parametrize(("recall", "specificity"), [(0.5, 0.8), (0.9, 0.95)])
def test_intervals_cover(groups, copies, recall, specificity):
    """Copies of a picture are all right or all wrong."""
    group_is_positive = np.repeat([True, False], groups)
    truth = group_is_positive.repeat(copies)
    episode = np.arange(sum(groups)).repeat(copies)
    columns = {"replicate": 0, "sequence": "test", "frame": np.arange(len(truth)), "in_video": False}
    units = find_units(pd.DataFrame(columns | {"bag_label": truth.astype(int), "episode": episode}))
    draws = np.random.RandomState(0).random((STUDIES, sum(groups)))
    is_right = (draws < np.where(group_is_positive, recall, specificity)).repeat(copies, axis=1)
    predicted = is_right == truth

    tested = intervals.Tested(truth, truth, units.cluster)
    balanced = intervals.score("balanced_accuracy", tested, predicted, predicted, units.clusters)
    cases = [(balanced, units.clusters, (recall + specificity) / 2)]
    for label, true_score in ((1, recall), (0, specificity)):
        members, clusters = truth == label, units.of_class(label)
        cases.append((intervals.share(is_right[:, members], units.cluster[members], clusters), clusters, true_score))
    for scored, clusters, true_score in cases:
        _, low, high = intervals.level([scored], clusters)
        coverage = np.mean((low <= true_score) & (true_score <= high))
        print(f"{coverage:.3f}", end=" ")
        assert coverage >= 0.94
