"""P(+|x): classifiers trained on instances that carry their bag's label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV

from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.machines import Scorer
from hda_mil.mil.nesting import fit_with_groups
from hda_mil.mil.scaling import Scale, Scaler

_LEAST_PROBABILITY = 1e-12  # so that a certain yes and a certain no in one bag cancel, and make no NaN


@dataclass(frozen=True)
class PlattPosterior:
    """An SVM's score through a sigmoid."""

    svm: Scorer
    slope: float
    offset: float

    @classmethod
    def fit(cls, svm: Scorer, held_out_scores: Array, positive: Array) -> "PlattPosterior":
        """With Platt's softened targets, which keep the slope finite where the classes are apart."""
        targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
        scale = held_out_scores.std() or 1.0
        design = np.column_stack([(held_out_scores - held_out_scores.mean()) / scale, np.ones(len(targets))])

        def loss(weights: Array) -> tuple[float, Array]:
            log_odds = design @ weights
            cross_entropy = np.mean(np.logaddexp(0, log_odds) - targets * log_odds)
            return cross_entropy, (expit(log_odds) - targets) @ design / len(targets)

        slope, offset = minimize(loss, [1, logit(targets.mean())], jac=True, method="L-BFGS-B").x
        return cls(svm, slope / scale, offset - slope * held_out_scores.mean() / scale)

    def from_scores(self, scores: Array) -> Array:
        return self.slope * scores + self.offset

    def __call__(self, bags: Bags) -> Array:
        """Log-odds."""
        return self.from_scores(self.svm(bags))


@dataclass(frozen=True)
class ClassifierPosterior:
    """Any scikit-learn classifier. One without probabilities gets Platt's sigmoid."""

    scaler: Scaler | None
    classifier: Any

    @classmethod
    def fit(
        cls, classifier: Any, X: Array, positive: Array, groups: Array | None, scale: Scale
    ) -> "ClassifierPosterior":
        """`positive` and `groups` have an entry for each instance."""
        if not hasattr(classifier, "predict_proba"):
            classifier = CalibratedClassifierCV(classifier, ensemble=False)
        scaler = None if scale is False else Scaler.fit(X, scale)
        features = scaler(X) if scaler else X
        return cls(scaler, fit_with_groups(clone(classifier), features, positive.astype(int), groups))

    def __call__(self, bags: Bags) -> Array:
        """Log-odds."""
        return self.of_instances(bags.X)

    def of_instances(self, X: Array) -> Array:
        probabilities = self.classifier.predict_proba(self.scaler(X) if self.scaler else X)[:, 1].astype(np.float64)
        return logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
