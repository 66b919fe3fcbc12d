import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hda_mil.mil import BagMarginSVM, InstanceMarginSVM
from hda_mil.mil.svm.solver import solve
from tests.support import planted

BAGS, LABELS, _ = planted(concept=6, distance=3.0)
NEW = planted(seed=1, distance=3.0)[0]
SCALER = StandardScaler().fit(np.concatenate(BAGS))
X = SCALER.transform(np.concatenate(BAGS))
BAG_OF = np.repeat(np.arange(len(BAGS)), list(map(len, BAGS)))
POSITIVE_ROWS = [np.flatnonzero(bag == BAG_OF) for bag in np.flatnonzero(LABELS)]
NEGATIVES = X[LABELS[BAG_OF] == 0]
KERNELS = {
    "linear": {"kernel": "poly", "degree": 1, "gamma": 1 / 5, "coef0": 0},
    "poly": {"kernel": "poly", "degree": 2, "gamma": 1 / 5, "coef0": 1},
    "rbf": {"kernel": "rbf", "gamma": 1 / np.median(pdist(X, "sqeuclidean"))},
}


def plain_instance_margin(svm):
    labels = LABELS[BAG_OF]
    while True:
        scores, new = svm.fit(X, labels).decision_function(X), np.zeros_like(labels)
        for rows in POSITIVE_ROWS:
            new[rows] = scores[rows] > 0
            new[rows[scores[rows].argmax()]] = 1
        if (new == labels).all():
            return svm
        labels = new


def plain_bag_margin(svm, scores):
    witnesses = None
    while witnesses != (witnesses := [rows[scores[rows].argmax()] for rows in POSITIVE_ROWS]):
        scores = fit_against_negatives(svm, X[witnesses]).decision_function(X)
    return svm


def fit_against_negatives(svm, positives):
    return svm.fit(np.vstack([positives, NEGATIVES]), [1] * len(positives) + [0] * len(NEGATIVES))


def scores_from_kernel_means(C, kernel, **settings):
    weights = [np.isin(range(len(X)), rows) / len(rows) for rows in POSITIVE_ROWS]
    weights = np.vstack([weights, np.eye(len(X))[LABELS[BAG_OF] == 0]])
    across = pairwise_kernels(X, metric=kernel, **settings) @ weights.T
    svm = SVC(C=C, kernel="precomputed").fit(weights @ across, np.arange(len(weights)) < len(POSITIVE_ROWS))
    return svm.decision_function(across)


@pytest.mark.parametrize("C", [0.3, 10])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("method", ["mi-SVM", "kernel-mean", "feature-mean"])
def test_agrees_with_a_plain_refit_loop(method, kernel, C):
    svm = SVC(C=C, **KERNELS[kernel])
    if method == "mi-SVM":
        ours, plain = InstanceMarginSVM(C, kernel), plain_instance_margin(svm)
    else:
        means = [X[rows].mean(axis=0) for rows in POSITIVE_ROWS]
        first = fit_against_negatives(svm, means).decision_function(X)
        first = first if method == "feature-mean" else scores_from_kernel_means(C, **KERNELS[kernel])
        ours, plain = BagMarginSVM(C, kernel, start=method), plain_bag_margin(svm, first)
    scores = np.concatenate(ours.fit(BAGS, LABELS).score_instances(NEW))
    assert ours.termination_ == "converged"
    np.testing.assert_allclose(scores, plain.decision_function(SCALER.transform(np.concatenate(NEW))), atol=0.03)


@given(st.integers(0, 999), st.sampled_from([0.01, 1, 100]), st.booleans())
def test_the_solver_reaches_libsvms_optimum_from_any_start(seed, C, warm):
    random = np.random.RandomState(seed)
    K = pairwise_kernels(random.normal(size=(60, 3)).round(), metric="rbf").astype(np.float32)  # with duplicates
    y, costs = np.resize([1, -1], 60), C * random.choice([0, 1, 1, 3], 60)
    a, _, products = solve(K, y, costs, random.normal(size=60) if warm else None)
    part = np.flatnonzero(costs)
    svm = SVC(kernel="precomputed", tol=1e-5).fit(K[np.ix_(part, part)], y[part], sample_weight=costs[part])
    theirs = np.zeros(60)
    theirs[part[svm.support_]] = svm.dual_coef_[0]
    assert abs(a.sum()) < 1e-8
    assert ((y * a >= 0) & (y * a <= costs)).all()
    np.testing.assert_allclose(products, K @ a, atol=1e-6)
    assert y @ a - a @ K @ a / 2 == pytest.approx(y @ theirs - theirs @ K @ theirs / 2, rel=1e-3)


def test_a_cycle_stops_and_keeps_the_best_objective():
    class Stubborn(InstanceMarginSVM):
        """Takes the right step, then the bags' labels, in turn."""

        def _relabel(self, bags, positive, scores):
            self.turn = not getattr(self, "turn", False)
            if self.turn:
                self.right = getattr(self, "right", super()._relabel(bags, positive, scores))
            return self.right if self.turn else bags.spread(2 * positive - 1)

    model, first = Stubborn().fit(BAGS, LABELS), InstanceMarginSVM(max_iter=1).fit(BAGS, LABELS)
    assert (model.termination_, model.n_iter_, first.termination_) == ("cycle", 2, "max_iter")
    assert model.objective_ == first.objective_


@pytest.mark.parametrize("seed", range(8))
def test_bag_means_among_the_negatives_still_lead_to_the_concept(seed):
    bags, labels, truth = planted(seed, size=20, concept=1, distance=5.0)
    witnesses = BagMarginSVM(kernel="linear").fit(bags, labels).witnesses(bags)
    assert sum(flags[witness] for flags, witness in zip(truth, witnesses, strict=True)) >= 28
