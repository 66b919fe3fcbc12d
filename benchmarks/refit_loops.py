"""The three methods as one would write them around scikit-learn's `SVC`, refitting it each time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import pairwise_distances, pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Scorer = Callable[[np.ndarray], np.ndarray]


def fit(
    method: str, bags: list[np.ndarray], y: np.ndarray, C: float, kernel: str, width: float = 1, degree: int = 2
) -> Scorer:
    scaler = StandardScaler().fit(np.concatenate(bags))
    X = scaler.transform(np.concatenate(bags))
    settings: dict[str, Any] = {
        "gamma": 1 / X.shape[1],
        "degree": degree if kernel == "poly" else 1,
        "coef0": int(kernel == "poly"),
    }
    if kernel == "rbf":
        settings = {"gamma": 1 / width / np.median(pairwise_distances(X) ** 2)}
    svm = SVC(C=C, kernel="rbf" if kernel == "rbf" else "poly", **settings)
    bag_of = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    labels, members = y[bag_of], [np.flatnonzero(bag_of == bag) for bag in np.flatnonzero(y)]
    if method == "gamma-rule":
        calibrated = CalibratedClassifierCV(svm, ensemble=False).fit(X, labels)
        return lambda new: calibrated.predict_proba(scaler.transform(new))
    if method == "instance-margin":
        _instance_margin(svm, X, labels, members)
    else:
        _bag_margin(svm, X, labels, members, settings if method == "bag-margin" else None)
    return lambda new: svm.decision_function(scaler.transform(new))


def _instance_margin(svm: SVC, X: np.ndarray, labels: np.ndarray, members: list[np.ndarray]) -> None:
    seen, unknown, scores = set(), np.concatenate(members), np.zeros(len(X))
    while labels.tobytes() not in seen:
        seen.add(labels.tobytes())
        scores[unknown] = svm.fit(X, labels).decision_function(X[unknown])
        labels = (scores > 0).astype(int)
        labels[[rows[scores[rows].argmax()] for rows in members]] = 1


def _bag_margin(
    svm: SVC, X: np.ndarray, labels: np.ndarray, members: list[np.ndarray], kernel: dict[str, Any] | None
) -> None:
    """From the means in kernel space if `kernel` holds its settings, and else from the mean features."""
    means = np.array([np.isin(range(len(X)), rows) / len(rows) for rows in members])
    negatives = X[labels == 0]
    y = np.arange(len(means) + len(negatives)) < len(means)
    if kernel is None:
        scores = svm.fit(np.vstack([means @ X, negatives]), y).decision_function(X)
    else:
        K = pairwise_kernels(X, metric=svm.kernel, **kernel)
        across = np.hstack([K @ means.T, K[:, labels == 0]])
        first = SVC(C=svm.C, kernel="precomputed").fit(np.vstack([means @ across, across[labels == 0]]), y)
        scores = first.decision_function(across)
    seen, unknown = [], np.concatenate(members)
    while True:
        witnesses = [rows[scores[rows].argmax()] for rows in members]
        if witnesses in seen:
            return
        seen.append(witnesses)
        scores[unknown] = svm.fit(np.vstack([X[witnesses], negatives]), y).decision_function(X[unknown])
