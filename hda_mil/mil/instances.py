"""Results for instances from any model, also through a pipeline or a search, which hand on only results for bags."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, BagsLike
from hda_mil.mil.nesting import inner_learner


class ChangedBagsError(InputError):
    """A pipeline's learner sees other instances than the pipeline was given."""


def score_instances(model: Any, bags: BagsLike) -> list[Array]:
    """Score every instance. A higher score speaks for the concept.

    Parameters
    ----------
    model : fitted estimator
        A learner, a `Pipeline` that ends in one, or a search around either.
    bags : list of arrays of shape (instances, features)
        As `model.predict` takes them. A pipeline's steps must keep each bag's instances and their order.

    Returns
    -------
    list of ndarrays of shape (instances,)

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> from hda_mil import mil
    >>> bags, labels = mil.two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = make_pipeline(mil.PerInstance(PCA(2)), mil.InstanceMarginSVM(C=10)).fit(bags, labels)
    >>> new_bag = [[0.0, 0.0], [4.0, 1.0]]
    >>> [scores] = mil.score_instances(model, [new_bag])
    >>> bool(scores[0] < scores[1])
    True
    """
    return _ask(model, "score_instances", bags)


def predict_instances(model: Any, bags: BagsLike) -> list[Array]:
    """Label every instance with one of the bags' two labels.

    Parameters
    ----------
    model : fitted estimator
        A learner, a `Pipeline` that ends in one, or a search around either.
    bags : list of arrays of shape (instances, features)
        As `model.predict` takes them. A pipeline's steps must keep each bag's instances and their order.

    Returns
    -------
    list of ndarrays of shape (instances,)

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> from hda_mil import mil
    >>> bags, labels = mil.two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = make_pipeline(mil.PerInstance(PCA(2)), mil.InstanceMarginSVM(C=10)).fit(bags, labels)
    >>> new_bag = [[0.0, 0.0], [4.0, 1.0]]
    >>> mil.predict_instances(model, [new_bag])[0].tolist()
    [0, 1]
    """
    return _ask(model, "predict_instances", bags)


def witnesses(model: Any, bags: BagsLike) -> Array:
    """Find each bag's instance with the highest score.

    Parameters
    ----------
    model : fitted estimator
        A learner, a `Pipeline` that ends in one, or a search around either.
    bags : list of arrays of shape (instances, features)
        As `model.predict` takes them. A pipeline's steps must keep each bag's instances and their order.

    Returns
    -------
    ndarray of shape (bags,)
        The index of that instance within its bag.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> from hda_mil import mil
    >>> bags, labels = mil.two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = make_pipeline(mil.PerInstance(PCA(2)), mil.InstanceMarginSVM(C=10)).fit(bags, labels)
    >>> new_bag = [[0.0, 0.0], [4.0, 1.0]]
    >>> mil.witnesses(model, [new_bag]).tolist()
    [1]
    """
    return np.array([np.argmax(scores) for scores in score_instances(model, bags)])


def offers(model: Any, method: str) -> bool:
    """Whether the model has the method, or the learner within it has."""
    return model is not None and (hasattr(model, method) or offers(inner_learner(model), method))


def _ask(model: Any, method: str, bags: Any) -> list[Array]:
    """Call the method of the learner within the model, on the bags as that learner sees them."""
    if hasattr(model, method):
        return getattr(model, method)(bags)
    inner = inner_learner(model)
    if inner is None:
        raise InputError(f"{type(model).__name__} has no {method}. Use a learner that has, such as BagMarginSVM.")
    if not isinstance(model, Pipeline):
        return _ask(inner, method, bags)

    given = transformed = list(bags)
    for _, step in model.steps[:-1]:
        if step not in (None, "passthrough"):
            transformed = step.transform(transformed)
    results = _ask(inner, method, transformed)
    if list(map(len, results)) != [np.shape(bag)[0] for bag in given]:
        raise ChangedBagsError(
            "The pipeline's steps change the number of instances, so its learner's results are not those of the given "
            f"instances. For those that the learner sees, call pipeline[-1].{method}(pipeline[:-1].transform(bags))."
        )
    return results
