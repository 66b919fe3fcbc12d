"""A frame's most suspicious windows: as a bag to judge the frame by, and as a bag to learn from.

A learner that was fitted to bags of ten has never met a frame's worst clutter, nor a bag in which the object is one
window among hundreds. Shortlists have the size of its training bags, and hold just that clutter.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hda_mil.evaluation.fitting import Training
from hda_mil.mil.bags import Array, Bags, as_bags
from hda_mil.mil.folds import select_groups
from hda_mil.mil.learners.margin import BagMarginSVM
from hda_mil.mil.svm.cache import KernelCache

if TYPE_CHECKING:
    from hda_mil.models.frames import WholeFrames


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Cuts bags down to the `length` instances that `screen`, a fitted learner, scores highest."""

    screen: Any
    length: int

    @classmethod
    def by_svm(cls, data: Training) -> Self:
        """With MI-SVM, fitted to `data`, as the screen."""
        return cls.for_learner(BagMarginSVM(C=10, probability=False).fit(data.bags, data.labels), data)

    @classmethod
    def for_learner(cls, learner: Any, data: Training) -> Self:
        """A learner that was fitted to `data` is its own screen, if it scores instances."""
        if not hasattr(learner, "score_instances"):
            return cls.by_svm(data)
        return cls(learner, int(np.median(data.bags.sizes)))

    def __call__(self, given: Bags | KernelCache) -> Bags:
        cache = given if isinstance(given, KernelCache) else KernelCache(given)
        return self.among(cache, cache.bags.split(np.arange(len(cache.bags.X))))

    def among(self, cache: KernelCache, candidates: Iterable[Array]) -> Bags:
        """A bag for each array of rows. A row is scored once, however many arrays it is in."""
        scores = np.concatenate(self.screen.score_instances(cache))
        best = [rows[np.argsort(-scores[rows], kind="stable")[: self.length]] for rows in candidates]
        return Bags(cache.bags.X[np.concatenate(best)], np.array(list(map(len, best))))


def with_hard_bags(data: Training, frames: "WholeFrames") -> tuple[Training, Array]:
    """The training bags, followed by shortlists of their frames. Also, for each, the training bag that it came from.

    The first round takes only negative frames, since its screen still prefers some clutter to the object.
    """
    extended, sources = data, np.arange(len(data.bags))
    negatives = np.flatnonzero(data.labels[frames.origins] == 0)
    for bags, origins in ((frames.bags.select(negatives), frames.origins[negatives]), frames):
        hard = Shortlist.by_svm(extended)(bags)
        sources = np.append(sources, origins)
        joined = as_bags([*extended.bags, *hard])
        extended = Training(joined, data.labels[sources], select_groups(data.groups, sources), None)
    return extended, sources
