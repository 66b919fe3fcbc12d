import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from hda_mil.evaluation.metrics import all_metrics


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=30), st.integers(-4, 3))
def test_metrics_agree_with_scikit_learn(rows, threshold):
    truth, scores = map(np.array, zip((True, 0), (False, 0), *rows, strict=True))
    predicted = scores > threshold
    assert all_metrics(truth, predicted, scores) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "auc": metrics.roc_auc_score(truth, scores),
            "f1": metrics.f1_score(truth, predicted),
            "recall": metrics.recall_score(truth, predicted),
            "specificity": metrics.recall_score(~truth, ~predicted),
            "one_class": float(len(set(predicted)) == 1),
        }
    )
