"""The numbers of the answer that a study of the rate gives first. Of the results, they need only the bags' scores."""

from typing import NamedTuple

from hda_mil.evaluation.rates.curves import Curve, joint_curves
from hda_mil.evaluation.standings import Standings, compute_standings
from hda_mil.evaluation.stored import StoredStudy


class RateVerdict(NamedTuple):
    standings: Standings
    """By the mean over the training rates."""
    curves: dict[str, Curve]
    """By method, its bag accuracy. The slopes' intervals hold together."""


def rate_verdict(study: StoredStudy) -> RateVerdict:
    bag_scores = study.tables["bag_scores"]
    at_one_rate = bag_scores[bag_scores.train_rate.notna()]
    curves = {curve.method: curve for curve in joint_curves(study, at_one_rate)}
    return RateVerdict(compute_standings(study, at_one_rate, "balanced_accuracy"), curves)
