"""The toy problem of Li, Tax, Duin and Loog (2013), section 7.1."""

import numpy as np

from hda_mil.mil.bags import Array

_CONCEPT = (4, 1)


def two_gaussians(
    alpha: float, beta: float = 0.5, *, features: int = 2, positive_bags: int = 30, seed: int = 0
) -> tuple[list[Array], Array]:
    """Bags of 101 to 110 instances, and their labels. A share `beta` of the bags is positive.

    Instances are unit Gaussian about the origin. In a positive bag each is moved to (4, 1) with probability `alpha`.
    """
    random = np.random.RandomState(seed)
    labels = np.repeat([1, 0], [positive_bags, round(positive_bags * (1 - beta) / beta)])
    bags = [random.normal(size=(random.randint(101, 111), features)) for _ in labels]
    for bag in bags[:positive_bags]:
        bag[random.uniform(size=len(bag)) < alpha, :2] += _CONCEPT
    return bags, labels
