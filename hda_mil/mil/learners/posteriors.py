"""P(+|x) from a user's classifier, which is trained on instances that carry their bag's label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV

from hda_mil.mil.bags import Array
from hda_mil.mil.nesting import fit_with_groups
from hda_mil.mil.scaling import Scale, Scaler

_LEAST_PROBABILITY = 1e-12  # keeps log-odds finite: probabilities of 0 and 1 in one bag would sum to NaN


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

    def log_odds(self, X: Array) -> Array:
        """The log-odds of P(+|x) for each instance."""
        features = self.scaler(X) if self.scaler else X
        probabilities = self.classifier.predict_proba(features)[:, 1].astype(np.float64)
        return logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
