"""mi-SVM and MI-SVM around libsvm, as fast as we could make them: one RBF kernel matrix, and working sets."""

import numpy as np
from sklearn.svm import SVC

_NEAR = 1.1  # instances with a smaller margin join the working set


def fit(method: str, bags: list[np.ndarray], y: np.ndarray, C: float) -> np.ndarray:
    """The scores of the training instances. MI-SVM starts from the bags' means in kernel space."""
    K = _kernel_matrix(np.concatenate(bags))
    bag_of = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    in_positive_bag = y[bag_of] == 1
    members = [np.flatnonzero(bag_of == bag) for bag in np.flatnonzero(y)]
    if method == "instance-margin":
        targets = np.where(in_positive_bag, 1, -1)
        scores = _solve(K, targets, C, targets != 0)
    else:
        means = np.array([K[rows].mean(axis=0) for rows in members])
        among = np.array([means[:, rows].mean(axis=1) for rows in members])
        targets = np.append(np.where(in_positive_bag, 0, -1), np.ones(len(members), int))
        scores = _solve(np.block([[K, means.T], [means, among]]), targets, C, targets != 0)[: len(K)]

    seen = set()
    while True:
        if method == "instance-margin":
            targets = np.where(in_positive_bag & (scores > 0), 1, -1)
        else:
            targets = np.where(in_positive_bag, 0, -1)
        witnesses = [rows[scores[rows].argmax()] for rows in members]
        targets[witnesses] = 1
        if targets.tobytes() in seen:
            return scores
        seen.add(targets.tobytes())
        working = (targets != 0) & (targets * scores < _NEAR)
        working[witnesses] = working[np.where(in_positive_bag, -np.inf, scores).argmax()] = True  # both classes
        scores = _solve(K, targets, C, working)


def _kernel_matrix(X: np.ndarray) -> np.ndarray:
    """In single precision, like ours."""
    X = X.astype(np.float32)
    deviation = X.std(axis=0)
    X = (X - X.mean(axis=0)) / np.where(deviation > 0, deviation, 1)
    dots = X @ X.T
    distances = np.diag(dots)[:, None] + np.diag(dots) - 2 * dots
    return np.exp(distances / -np.median(distances[::4]))


def _solve(K: np.ndarray, targets: np.ndarray, C: float, working: np.ndarray) -> np.ndarray:
    """Fit to the working set, and enlarge it until no other instance violates the margin."""
    while True:
        rows = np.flatnonzero(working)
        svm = SVC(C=C, kernel="precomputed").fit(K[rows][:, rows], targets[rows])
        scores = svm.dual_coef_[0].astype(np.float32) @ K[rows[svm.support_]] + svm.intercept_[0]
        margins = np.where((targets == 0) | working, np.inf, targets * scores)
        if margins.min() > 1 - svm.tol:
            return scores
        working = working | (margins < _NEAR)
