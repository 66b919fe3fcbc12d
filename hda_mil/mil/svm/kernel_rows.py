"""Kernel values between training instances and new ones, computed only for the support vectors of some SVM."""

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.mil.svm.kernels import Kernel, blocks
from hda_mil.system.compiled import compiled


class KernelRows:
    """A row for each of `points`, made when it is first needed. `dots` are their products with the new instances."""

    def __init__(self, kernel: Kernel, points: Array, new: Array, dots: Array) -> None:
        self._kernel, self._points, self._new, self._dots = kernel, points, new, dots
        self._values = np.empty_like(dots)  # filled from the top, so that the rest takes no memory
        self._slots = np.full(len(points), -1)

    def weighted_sum(self, rows: Array, weights: Array) -> Array:
        """The sum of these rows. It does not depend on which rows were asked for earlier."""
        for missing in blocks(rows[self._slots[rows] < 0], 8 * len(self._new)):  # small, since each is copied
            slots = self._slots.max() + 1 + np.arange(len(missing))
            self._values[slots] = self._kernel(self._points[missing].astype(np.float64), self._new, self._dots[missing])
            self._slots[missing] = slots
        return _sum_in_order(self._values, self._slots[rows], weights)


@compiled
def _sum_in_order(values: Array, slots: Array, weights: Array) -> Array:
    total = np.zeros(values.shape[1])
    for position, slot in enumerate(slots):
        row, weight = values[slot], weights[position]
        for t in range(len(total)):
            total[t] += weight * row[t]
    return total
