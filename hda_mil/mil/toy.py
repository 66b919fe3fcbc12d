"""The toy problem of Li, Tax, Duin and Loog (2013), section 7.1."""

import numpy as np

from hda_mil.mil.bags import Array

_CONCEPT = (4, 1)


def two_gaussians(
    alpha: float, beta: float = 0.5, *, features: int = 2, positive_bags: int = 30, seed: int = 0
) -> tuple[list[Array], Array]:
    """Draw the toy bags of Li, Tax, Duin and Loog (2013), each with 101 to 110 instances.

    Instances are unit Gaussian about the origin. Those of the concept are moved by (4, 1) in the first two features.

    Parameters
    ----------
    alpha : float
        The probability that an instance of a positive bag belongs to the concept.
    beta : float, default=0.5
        The share of positive bags.
    features : int, default=2
        The number of features, at least 2.
    positive_bags : int, default=30
        The number of positive bags. They come first.
    seed : int, default=0
        The seed of the random numbers.

    Returns
    -------
    bags : list of ndarrays of shape (instances, features)
    labels : ndarray of shape (bags,)
        1 for a positive bag and 0 for a negative one.

    Examples
    --------
    >>> from hda_mil.mil import two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, beta=0.25, positive_bags=1)
    >>> labels.tolist()
    [1, 0, 0, 0]
    """
    random = np.random.RandomState(seed)
    negative_bags = round(positive_bags * (1 - beta) / beta)
    labels = np.repeat([1, 0], [positive_bags, negative_bags])
    bags = [random.normal(size=(random.randint(101, 111), features)) for _ in labels]
    for bag in bags[:positive_bags]:
        bag[random.uniform(size=len(bag)) < alpha, :2] += _CONCEPT
    return bags, labels
