"""Several settings of one kind of features, which share each decoded frame."""

from collections.abc import Iterable, Sequence

import numpy as np

from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors


class SeveralKinds(FeatureKind):
    """Its windows are rows of (number of the kind, x, y), in that order. All kinds must give vectors of one length."""

    def __init__(self, kinds: Sequence[FeatureKind]) -> None:
        self._kinds = kinds

    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        matrices = []
        for pixels, windows in frames:
            for number in np.unique(windows[:, 0]):
                corners = windows[windows[:, 0] == number, 1:]
                matrices.append(self._kinds[number].describe([(pixels, corners)]))
        return np.concatenate(matrices)
