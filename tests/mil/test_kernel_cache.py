"""Models share work through the kernel cache, and keep none of it."""

import gc
import pickle
import weakref
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone

from hda_mil import BagData, mil
from hda_mil.evaluation.fitting import Training
from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.selection import hold_out
from hda_mil.mil.bags import as_bags
from hda_mil.mil.folds import stratified_folds
from hda_mil.mil.svm import cache as kernel_cache
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import Kernel
from tests.mil.test_contract import BAGS, LABELS, LEARNERS, NEW
from tests.support import planted

each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)


def test_a_pickle_holds_the_support_vectors_and_little_else():
    bags, labels, _ = planted(positive=100, negative=100, distance=8)
    model = mil.BagMarginSVM(C=10).fit(bags, labels)
    assert model.svm_.coefficients.all()
    assert len(model.svm_.support_vectors) == len(model.svm_.coefficients) < 50
    assert len(pickle.dumps(model)) < np.concatenate(bags).astype(np.float32).nbytes / 5


@each_learner
def test_past_the_memory_bound_scores_are_computed_in_blocks(learner, monkeypatch):
    model = clone(learner).fit(BAGS, LABELS)
    whole = model.decision_function(NEW)
    monkeypatch.setattr(kernel_cache, "MAX_SHARED_PAIRS", 0)
    np.testing.assert_allclose(model.decision_function(NEW), whole, atol=1e-4)  # norms are in double precision there


@each_learner
def test_a_fitted_model_keeps_no_training_matrix_alive(learner):
    cache = KernelCache(as_bags(BAGS))
    model = clone(learner).fit(cache, LABELS)
    model.predict(cache)
    space = cache.space("auto")
    references = [weakref.ref(each) for each in (cache, cache.bags.X, space.points, space.dots)]
    del cache, space
    gc.collect()
    assert [reference() is None for reference in references] == [True] * 4
    assert model.score(BAGS, LABELS) >= 0.9


@each_learner
def test_sharing_a_cache_changes_no_score(learner):
    training = KernelCache(as_bags(BAGS))
    testing = KernelCache(as_bags(NEW), training)
    mil.GammaRule(kernel="poly", scale=False).fit(training, 1 - LABELS).predict(testing)  # fills it with other work
    shared = clone(learner).fit(training, LABELS).decision_function(testing)
    np.testing.assert_allclose(shared, clone(learner).fit(BAGS, LABELS).decision_function(NEW), atol=1e-10)


def test_a_model_of_other_training_bags_does_not_use_the_shared_product():
    training = KernelCache(as_bags(BAGS))
    testing = KernelCache(as_bags(NEW), training)
    mil.BagMarginSVM().fit(training, LABELS).predict(testing)
    other = mil.BagMarginSVM().fit(BAGS[::-1], LABELS[::-1])
    np.testing.assert_array_equal(other.decision_function(testing), other.decision_function(NEW))


def test_the_models_of_a_fold_share_one_product_and_compute_each_kernel_once(monkeypatch):
    calls, evaluate = [], Kernel.__call__

    def recording(kernel, A, B, dots=None):
        calls.append((kernel, A is B, len(A), dots))
        return evaluate(kernel, A, B, dots)

    monkeypatch.setattr(Kernel, "__call__", recording)
    methods = [METHODS[name] for name in ("instance-margin", "bag-margin", "gamma-rule")]
    candidates = [each for method in methods for each in method.candidates(["linear", "poly", "rbf"])]
    training = Training.of(BagData(BAGS, LABELS, np.arange(len(BAGS))))
    hold_out(candidates, training, stratified_folds(LABELS == 1, None, 3)[0])

    # Six kernels: each once among the training instances, and at most once from each of those to the held-out ones.
    among = [(kernel, rows, dots) for kernel, is_square, rows, dots in calls if is_square]
    assert list(Counter(kernel for kernel, _, _ in among).values()) == [1] * 6
    assert len({id(dots) for _, _, dots in among}) == 1
    for kernel, instances, _ in among:
        assert 0 < sum(rows for each, is_square, rows, _ in calls if each == kernel and not is_square) <= instances
    assert all(dots is not None for *_, dots in calls)
