"""The solver on problems that take its working sets and its Newton steps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import SVC

from hda_mil.mil.svm import solver
from hda_mil.mil.svm.free_step import free_step


def overlapping_classes(instances, seed):
    random = np.random.RandomState(seed)
    y = np.where(random.rand(instances) < 0.2, 1, -1)
    return random.normal(size=(instances, 5)) + 0.5 * y[:, None], y


def test_a_large_problem_has_libsvms_scores():
    X, y = overlapping_classes(2300, seed=0)
    K, costs = rbf_kernel(X).astype(np.float32), np.resize([3.0, 3.0, 0.0, 1.0], len(y))
    _, intercept, products = solver.solve(K, y, costs)
    used = costs > 0
    svm = SVC(kernel="precomputed", tol=1e-5).fit(K[np.ix_(used, used)], y[used], sample_weight=costs[used])
    np.testing.assert_allclose(products + intercept, svm.decision_function(K[:, used]), atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_kernel_of_low_rank_with_a_large_cost_needs_few_steps(seed, monkeypatch):
    monkeypatch.setattr(solver, "_MAX_STEPS", 1_000_000)  # too few for pair steps alone
    X, y = overlapping_classes(2100, seed)
    K, costs = polynomial_kernel(X, degree=2).astype(np.float32), np.full(len(y), 1000.0)
    a, intercept, _ = solver.solve(K, y, costs)

    # No solution's primal objective is below any dual objective, so a small gap proves the optimum.
    products = K.astype(np.float64) @ a
    primal = a @ products / 2 + costs @ np.maximum(0, 1 - y * (products + intercept))
    assert abs(a.sum()) < 1e-6
    assert ((y * a >= 0) & (y * a <= costs)).all()
    assert y @ a - a @ products / 2 == pytest.approx(primal, rel=1e-4)


@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([0.1, 10, 1000]))
def test_a_newton_step_gains_and_keeps_the_constraints(seed, rank, cost):
    random = np.random.RandomState(seed)
    X = random.normal(size=(30, rank))
    K, a, gradient = (X @ X.T).astype(np.float32), random.uniform(0, cost, 30), random.normal(size=30)
    moved = free_step(K, a, gradient, np.zeros(30), np.full(30, float(cost)))
    change = moved - a
    assert ((moved >= 0) & (moved <= cost)).all()
    assert abs(change.sum()) < 1e-9
    assert gradient @ change - change @ K @ change / 2 > 0


@pytest.mark.parametrize("instances", [50, 2100])
def test_a_border_gives_the_solution_of_the_whole_matrix(instances):
    X, y = overlapping_classes(instances, seed=0)
    K, costs = polynomial_kernel(X, degree=2).astype(np.float32), np.full(len(y), 100.0)
    K = np.maximum(K, K.T)
    whole, bordered = solver.solve(K, y, costs), solver.solve(K[:-30, :-30].copy(), y, costs, border=K[-30:])
    for expected, found in zip(whole, bordered, strict=True):
        np.testing.assert_array_equal(found, expected)
