"""Scores in single precision: exact enough to shortlist a frame's windows and to draw its heat map."""

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.fitted import FittedSVM

_ROWS = 64  # that are scaled at once, so that their doubles stay in the processor's cache


class RoughCache(KernelCache):
    """For scoring only. Instances are scaled in double precision and then rounded, as a forest has them anyway."""

    def scaled(self, scaler: Scaler) -> Array:
        return self._scaled.get(scaler, lambda: self._rounded(scaler))

    def _compute_scores(self, svm: FittedSVM) -> Array:
        return svm.score_scaled(self.scaled(svm.scaler), np.float32)

    def _rounded(self, scaler: Scaler) -> Array:
        X = self.bags.X
        rounded = np.empty((len(X), len(scaler.mean)), np.float32)
        for start in range(0, len(X), _ROWS):
            rounded[start : start + _ROWS] = scaler(X[start : start + _ROWS])
        return rounded
