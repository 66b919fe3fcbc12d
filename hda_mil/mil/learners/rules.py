"""The equations of Li, Tax, Duin and Loog (2013), by their numbers there.

α is the share of a positive bag's instances that come from the concept, β the share of positive bags, and
P(+|x) the posterior that an instance's *bag* is positive. Posteriors are passed as log-odds, so that a product
over a thousand instances is a sum.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from hda_mil.mil.bags import Array, Bags

Rule = Literal["gamma", "sum", "product", "presence", "vote", "mean"]
AlphaEstimator = Literal["threshold", "ratio"]

_TIE = 1e-12  # where the paper has ≥, a tie is positive; a score is positive only above 0


def concept_posterior(log_odds: Array, alpha: float, beta: float) -> Array:
    """P(C|x), by equation 7."""
    return np.clip(1 - expit(-log_odds) * (1 - alpha * beta) / (1 - beta), 0, 1)


def concept_score(log_odds: Array, alpha: float, beta: float) -> Array:
    """Above 0 for an instance that equation 15 assigns to the concept."""
    return log_odds - np.log((1 + beta - 2 * alpha * beta) / (1 - beta)) + _TIE


def _deciding_score(bags: Bags, scores: Array, needed: Array) -> Array:
    """Each bag's `needed`-th highest instance score, which is above 0 just when that many instances are.

    A count of instances would decide the same, but would tie for all the bags that have none. Where a bag needs no
    instance, or more than it has, its size alone decides its label, and the score only ranks it among such bags.
    """
    highest_first = scores[np.lexsort((-scores, bags.spread(np.arange(len(bags)))))]
    deciding = highest_first[bags.starts + np.clip(needed, 1, bags.sizes).astype(int) - 1]
    always_positive = np.logaddexp(0, deciding) + _TIE
    always_negative = -np.logaddexp(0, -deciding)
    return np.select([needed < 1, needed > bags.sizes], [always_positive, always_negative], deciding)


def _product(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    """The product rule, equation 5."""
    return bags.sum(log_odds) - (bags.sizes - 1) * logit(beta) + _TIE


def _sum(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    """The sum rule, equation 6."""
    return bags.sum(2 * expit(log_odds) - 1) + (1 - bags.sizes) * (2 * beta - 1) + _TIE


def _gamma(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    """The γ-rule, equation 10: the share of concept instances reaches a threshold."""
    threshold = (1 - alpha * beta) * (1 - 2 * beta) / (2 * (1 - beta) * bags.sizes) + alpha * beta
    needed = np.ceil((threshold - _TIE) * bags.sizes)
    return _deciding_score(bags, concept_score(log_odds, alpha, beta), needed)


def _presence(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    return bags.max(concept_score(log_odds, alpha, beta))


def _vote(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    return _deciding_score(bags, concept_score(log_odds, alpha, beta), needed=bags.sizes // 2 + 1)


def _mean(bags: Bags, log_odds: Array, alpha: float, beta: float) -> Array:
    return bags.mean(expit(log_odds)) - 0.5


RULES: dict[Rule, Callable[[Bags, Array, float, float], Array]] = {
    "gamma": _gamma,
    "sum": _sum,
    "product": _product,
    "presence": _presence,
    "vote": _vote,
    "mean": _mean,
}
"""Each gives a score for each bag, above 0 for a positive one."""


def estimate_alpha(posteriors: Array, in_positive_bag: Array, beta: float, estimator: AlphaEstimator) -> float:
    """Estimate α from held-out P(+|x), by section 5. "threshold" is the paper's way, and "ratio" Elkan and Noto's."""
    theta = max(1 - posteriors[~in_positive_bag].mean(), 1e-12)
    of_positive_bags = posteriors[in_positive_bag]
    if estimator == "ratio":
        alpha = (theta + beta - 1) / (theta * beta)
    else:
        alpha = np.mean(of_positive_bags > (1 - theta + of_positive_bags.max()) / 2)
    return float(np.clip(alpha, 1 / len(of_positive_bags), 1))  # at 0, equation 10 would call every bag positive
