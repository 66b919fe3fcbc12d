"""A fitted learner, with all that is needed to apply it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.features.settings import FeatureSettings
from hda_mil.mil.bags import Array, BagsLike, as_bags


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


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` makes and `load_model` gives."""

    method: str
    learner: Any
    n_features: int
    classes: tuple[Any, Any]
    """The negative label, then the positive one."""
    threshold: float
    slope: float = 1.0
    pictures: PictureSettings | None = None
    """None in a model for bags only."""

    @property
    def scores_instances(self) -> bool:
        return hasattr(self.learner, "score_instances")

    def decision_function(self, bags: BagsLike) -> Array:
        """Return each bag's log-odds of being positive."""
        return self.slope * (self.learner.decision_function(as_bags(bags, self.n_features)) - self.threshold)

    def predict_proba(self, bags: BagsLike) -> Array:
        """Return an array of bags × 2: the probability of each of `classes`."""
        log_odds = self.decision_function(bags)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, bags: BagsLike) -> Array:
        """Return one of `classes` for each bag: the positive one where its probability is above 0.5."""
        return np.array(self.classes)[(self.predict_proba(bags)[:, 1] > 0.5).astype(int)]

    def score_instances(self, bags: BagsLike) -> list[Array]:
        """Return an array of scores for each bag. The higher a score, the more its instance is like the concept."""
        if not self.scores_instances:
            raise InputError(f"The method {self.method} scores whole bags, and not their instances.")
        return self.learner.score_instances(as_bags(bags, self.n_features))

    def witnesses(self, bags: BagsLike) -> Array:
        """Return the index, within each bag, of the instance with the highest score."""
        return np.array([scores.argmax() for scores in self.score_instances(bags)])
