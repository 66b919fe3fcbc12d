"""Pictures that are larger or smaller than those on which a threshold was set.

A bag's score depends on its size, and in another way for each learner. So no learner is shown a bag of a new size.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hda_mil.mil.bags import Array, Bags
from hda_mil.sampling.evenly import evenly

_BACKGROUND_WINDOWS = 64
_FALSE_ALARMS_ALLOWED = 0.05  # in large pictures, unless the training frames had more


@dataclass(frozen=True, eq=False)
class BagSizes:
    """The fewest and the most windows that a training frame had."""

    smallest: int
    largest: int
    background: Array
    """Windows × features, from a training frame without the object."""
    drift: float
    """How much the highest log-odds among k empty frames rise with ln k."""
    headroom: float
    """How much the log-odds of empty frames may rise before they give more than a few false alarms."""

    @classmethod
    def of(cls, frames: Bags, log_odds: Array, positive: Array) -> Self:
        """From held-out log-odds. The background comes from the negative frame with the median of them."""
        negatives = np.flatnonzero(~positive)
        typical = negatives[np.argsort(log_odds[negatives])[(len(negatives) - 1) // 2]]
        rows = frames.rows_of(np.array([typical])).tolist()
        background = frames.X[evenly(rows, min(len(rows), _BACKGROUND_WINDOWS))]
        of_negatives = log_odds[negatives]
        quartile, rare = np.quantile(of_negatives, [0.75, 1 - _FALSE_ALARMS_ALLOWED])
        # The highest of k values with an exponential tail rises by ln k times their mean excess over any level.
        drift = float(of_negatives[of_negatives >= quartile].mean() - quartile)
        return cls(int(frames.sizes.min()), int(frames.sizes.max()), background, drift, max(0.0, -float(rare)))

    def fits(self, bags: Bags) -> bool:
        return self.smallest <= bags.sizes.min() and bags.sizes.max() <= self.largest

    def pieces(self, bag: Array) -> list[Array]:
        """The bag as one or more of a known size. A large one is cut up, and a small one filled up with background."""
        return [self._filled(bag[rows], self.background) for rows in self._rows(len(bag))]

    def piece_rows(self, rows: Array, background_rows: Array) -> list[Array]:
        """`pieces`, as rows of a matrix that holds both the bag and the background."""
        return [self._filled(rows[part], background_rows) for part in self._rows(len(rows))]

    def pooled(self, of_pieces: Array, bag_sizes: Array) -> Array:
        """Each bag's log-odds: its best piece's, lowered if the best of so many could be positive by chance."""
        counts = np.array([len(self._rows(size)) for size in bag_sizes])
        best = np.maximum.reduceat(of_pieces, np.cumsum(counts) - counts)
        by_chance = self.drift * np.log(bag_sizes / self.largest)
        return best - np.maximum(0, by_chance - self.headroom)

    def joined(self, of_pieces: Iterator[Array], size: int) -> Array:
        """A value for each instance of a bag of this size, from the values of the next pieces."""
        values = np.empty(size)
        for rows in self._rows(size):
            values[rows] = next(of_pieces)[: rows.stop - rows.start]
        return values

    def _rows(self, size: int) -> list[slice]:
        count = math.ceil(size / self.largest)
        length = min(size, self.largest)
        starts = np.linspace(0, size - length, count).round().astype(int)  # pieces overlap, so that all are full
        return [slice(start, start + length) for start in starts]

    def _filled(self, bag: Array, background: Array) -> Array:
        missing = self.smallest - len(bag)
        if missing <= 0:
            return bag
        return np.concatenate([bag, background[np.arange(missing) % len(background)]])
