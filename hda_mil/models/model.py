"""A fitted learner, with all that is needed to apply it."""

from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import method_name
from hda_mil.features.settings import FeatureSettings
from hda_mil.mil.bags import Array, Bags, as_bags
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.models.columns import NewBags, as_trained
from hda_mil.models.rough import RoughCache
from hda_mil.models.shortlist import Shortlist
from hda_mil.models.sizes import BagSizes


@dataclass(frozen=True)
class PictureSettings:
    """How a model turns a picture into a bag."""

    window: int
    """A window's side, in pixels of the scaled picture."""
    stride: int
    """The most that neighbouring windows are apart, in pixels of the scaled picture."""
    scale: float
    """The factor by which a picture is resized first."""
    exclude: tuple[tuple[float, float, float, float], ...]
    """The recipe's `source.exclude`: regions that no window may touch."""
    features: FeatureSettings
    """The recipe's `[features]` table, with the precision that was used."""
    identity: dict[str, Any]
    """The `full_identity` of the kind of features with which the model was trained."""
    grey: bool = False
    """Whether a picture is turned grey first, because no training window had any colour."""


class HeldOut(NamedTuple):
    """Counts of training bags, each scored by a learner that was fitted without it."""

    positives: int
    found: int
    negatives: int
    false_alarms: int

    @property
    def balanced_accuracy(self) -> float:
        return (self.found / self.positives + 1 - self.false_alarms / self.negatives) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` makes and `load_model` gives.

    Its methods take a list of (instances × features) arrays or DataFrames, a `BagData`, or one DataFrame with a column
    `bag`. Their results are in the order of the bags' first rows.

    Attributes
    ----------
    method : str
        The method's id, such as "bag-margin".
    learner : estimator
        The fitted learner. Its own `predict` does not know the threshold.
    n_features : int
        The number of features of an instance.
    classes : tuple
        The negative label, then the positive one.
    threshold : float
        The learner's score at which a bag's probability is 0.5.
    slope : float
        How fast the log-odds rise with the learner's score.
    pictures : PictureSettings or None
        How a picture becomes a bag. None in a model for bags only.
    sizes : BagSizes or None
        The sizes of picture for which the threshold was set, unless the learner allows for any size itself.
    shortlist : Shortlist or None
        If the learner was fitted to bags of a few windows, it judges a picture by as many: the most suspicious ones.
    by_best_window : bool
        Whether a picture's score is its highest instance score, in place of the learner's score for the bag.
    held_out : HeldOut or None
        How the threshold did on training bags that the learner had not seen.
    held_out_scenes : HeldOut or None
        The same, where the learner had seen nothing of the bag's video. It takes three training videos.
    feature_names : tuple of str, or None
        The training bags' columns, if they had names. New bags that have names too are matched by them.

    Examples
    --------
    >>> model = load_model("musk.model")  # doctest: +SKIP
    >>> model.predict(load_bags("new.csv"))  # doctest: +SKIP
    """

    method: str
    learner: Any
    n_features: int
    classes: tuple[Any, Any]
    threshold: float
    slope: float = 1.0
    pictures: PictureSettings | None = None
    sizes: BagSizes | None = None
    shortlist: Shortlist | None = None
    by_best_window: bool = False
    held_out: HeldOut | None = None
    held_out_scenes: HeldOut | None = None
    feature_names: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        takes = "pictures" if self.pictures else "bags"
        return f"<Model for {takes}: {method_name(self.method)}, {self.n_features} features, classes {self.classes}>"

    @property
    def scores_instances(self) -> bool:
        return hasattr(self.learner, "score_instances")

    def decision_function(self, bags: NewBags) -> Array:
        """Return each bag's log-odds of being positive."""
        log_odds, _ = self.score_bags_and_instances(bags)
        return log_odds

    def score_bags_and_instances(self, bags: NewBags, *, rough: bool = False) -> tuple[Array, list[Array] | None]:
        """Return what `decision_function` and `score_instances` give, in the time of one. The second may be None.

        With `rough`, a model that has a shortlist scores instances in single precision, which is about twice as fast.
        The shortlisted ones, which decide the log-odds, are still scored in double precision.
        """
        checked = as_trained(bags, self.feature_names, self.n_features)
        cache_for = RoughCache if rough and self.shortlist else KernelCache
        if self.sizes is None or self.sizes.fits(checked):
            cache = cache_for(checked)
            return self._log_odds(self.shortlist(cache) if self.shortlist else cache), self._instance_scores(cache)
        if self.shortlist:
            cache = cache_for(as_bags([*checked, self.sizes.background]))
            return self._by_shortlists_of_pieces(cache, self.sizes, self.shortlist)
        return self._by_whole_pieces(checked, self.sizes)

    def predict_proba(self, bags: NewBags) -> Array:
        """Return an array of bags × 2: the probability of each of `classes`."""
        log_odds = self.decision_function(bags)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, bags: NewBags) -> Array:
        """Return one of `classes` for each bag: the positive one where its probability is above 0.5."""
        return np.array(self.classes)[(self.predict_proba(bags)[:, 1] > 0.5).astype(int)]

    def score_instances(self, bags: NewBags) -> list[Array]:
        """Return an array of scores for each bag. The higher a score, the more its instance is like the concept."""
        _, scores = self.score_bags_and_instances(bags)
        if scores is None:
            raise InputError(f"The method {self.method} scores whole bags, and not their instances.")
        return scores

    def witnesses(self, bags: NewBags) -> Array:
        """Return the index, within each bag, of the instance with the highest score."""
        return np.array([scores.argmax() for scores in self.score_instances(bags)])

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as one file. With `overwrite` it may replace a model, but never any other file."""
        from hda_mil.models.file import save_model  # which needs this class

        save_model(self, Path(path), overwrite=overwrite)

    def _by_whole_pieces(self, bags: Bags, sizes: BagSizes) -> tuple[Array, list[Array] | None]:
        pieces = [sizes.pieces(bag) for bag in bags]
        cache = KernelCache(as_bags(chain.from_iterable(pieces)))
        log_odds, scores = sizes.pooled(self._log_odds(cache), bags.sizes), self._instance_scores(cache)
        if scores is None:
            return log_odds, None
        by_piece = iter(scores)
        return log_odds, [sizes.joined(by_piece, size) for size in bags.sizes]

    def _by_shortlists_of_pieces(
        self, cache: KernelCache, sizes: BagSizes, shortlist: Shortlist
    ) -> tuple[Array, list[Array] | None]:
        """The cache's last bag is the background, so that it is scored once, however many pieces it fills up."""
        *rows_of_bags, background_rows = cache.bags.split(np.arange(len(cache.bags.X)))
        pieces = [sizes.piece_rows(rows, background_rows) for rows in rows_of_bags]
        log_odds = self._log_odds(shortlist.among(cache, chain.from_iterable(pieces)))
        scores = self._instance_scores(cache)
        return sizes.pooled(log_odds, cache.bags.sizes[:-1]), scores and scores[:-1]

    def _log_odds(self, bags: Bags | KernelCache) -> Array:
        if self.by_best_window:
            scores = np.array([of_bag.max() for of_bag in self.learner.score_instances(bags)])
        else:
            scores = self.learner.decision_function(bags)
        return self.slope * (scores - self.threshold)

    def _instance_scores(self, cache: KernelCache) -> list[Array] | None:
        return self.learner.score_instances(cache) if self.scores_instances else None
