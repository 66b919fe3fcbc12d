"""The SVMs for large data, against scikit-learn's and against exact sums."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

from hda_mil.mil.auto.forest import Forest
from hda_mil.mil.bags import as_bags
from hda_mil.mil.learners.baselines import _bag_norms
from hda_mil.mil.svm.approximation import ApproximateMachine, Nystroem
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.kernels import Space


@pytest.mark.parametrize("name", ["linear", "poly", "rbf"])
def test_the_features_reproduce_a_kernel_of_low_rank(name):
    space = Space(np.random.RandomState(0).normal(size=(900, 2)), "auto")
    kernel, points = space.kernel(name), space.points.astype(float)
    features = Nystroem.fit(space.points, kernel).transform(space.points)
    assert features.shape[1] < 100
    assert np.abs(features @ features.T - kernel(points, points)).mean() < 1e-4


@pytest.mark.parametrize("C", [0.1, 100])
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_a_sample_of_the_curvature_reaches_liblinears_optimum(C, share):
    random = np.random.RandomState(0)
    targets = np.where(random.uniform(size=20_000) < share, 1, -1).astype(np.int8)
    space = Space(random.standard_t(3, size=(20_000, 30)) + 0.2 * targets[:, None], "auto")
    machine = ApproximateMachine.on(space, space.kernel("linear"))
    theirs = LinearSVC(C=C / 2, dual=False, intercept_scaling=100, tol=1e-8).fit(machine.matrix, targets)
    slack = np.maximum(0, 1 - targets * theirs.decision_function(machine.matrix))
    optimum = (theirs.coef_[0] @ theirs.coef_[0] + C * slack @ slack) / 2
    assert machine.fit(targets, (C, C)).objective == pytest.approx(optimum, rel=1e-3)


def test_a_large_bags_norm_is_near_the_exact_one_in_any_order():
    random = np.random.RandomState(0)
    bag = random.normal(size=(2000, 10)) + 3 * (np.arange(2000) < 200)[:, None]
    cache = KernelCache(as_bags([bag, random.permutation(bag)]))
    space = cache.space("auto")
    kernel = space.kernel("rbf", width=0.25)
    exact = np.sqrt(rbf_kernel(space.scaler(bag), gamma=1 / kernel.scale).sum())
    first, second = _bag_norms(cache, space.scaler, kernel)
    assert first == pytest.approx(second, rel=1e-9)
    assert first == pytest.approx(exact, rel=0.01)


def test_a_forest_on_many_rows_is_bounded_and_keeps_the_rare_class():
    X = np.random.RandomState(0).normal(size=(30_000, 2))
    assert len(Forest.fit(X, np.arange(len(X)) % 2 == 0, 1, seed=0).feature) <= 2 * 8000
    rare = np.arange(len(X)) < 3
    assert Forest.fit(X, rare, 20, seed=0).score(X[rare]).tolist() == [1, 1, 1]
