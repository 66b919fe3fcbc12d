"""Any torchmil model as a scikit-learn estimator of bags."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.checks import check_positive
from hda_mil.mil.folds import Fold, folds_if_possible
from hda_mil.mil.neural.batches import canonical_order, no_padding
from hda_mil.mil.scaling import Scale
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.system.deep import one_torch_thread, require_deep

_FOLDS = 5  # one of which is held out
_SQUARED_LENGTH = 768  # the most that an instance has on average, so that the learning rate suits wider features too
_DECAY_FACTOR = 4  # with more features than bags, a network whose weights do not decay learns the bags by heart
_MAX_DECAY = 20


class TorchMIL(BagClassifier):
    """Any model of torchmil, or one with the same `compute_loss` and `predict`. It needs the extra `deep`.

    A fifth of the training bags is held out, in whole groups, to decide when to stop. Instances get the model's own
    scores, but no labels, since attention has no threshold.

    Bags hold no positions. A model that takes `adj` gets a graph that joins each instance to the four with the nearest
    features, and one that takes `coords` gets the places of a square grid.

    Parameters
    ----------
    model : class, str or function
        A model's class, its name in `torchmil.models`, or a function that returns a new network. If it takes
        `in_shape`, it gets (features,), where constant features are not counted.
    arguments : dict, default=None
        The model's other arguments.
    learning_rate : float, default=0.003
        That of AdamW.
    weight_decay : float or "auto", default="auto"
        That of AdamW. "auto" is 4 × features ÷ bags, and at most 20.
    batch_size : int, default=16
        The number of bags in a step. Half of them are positive, however rare that class is.
    max_epochs : int, default=40
        The limit on passes over the training bags.
    patience : int, default=5
        Stop after this many epochs in which the loss on held-out training bags has not fallen by 0.01.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba` on the held-out bags. It changes no other result.
    random_state : int, default=0
        The seed of the first weights, the batches and the held-out bags.

    Attributes
    ----------
    network_ : torch.nn.Module
        The torchmil model, on the CPU, with the weights of the epoch with the lowest held-out loss.
    held_out_losses_ : list of float
        The logistic loss on the held-out bags after each epoch. Both classes weigh the same in it.
    n_iter_ : int
        The number of epochs that were run.
    scaler_ : Scaler
        The scaling of the features.
    calibration_ : Sigmoid
        Turns a bag's score into the log-odds of the positive class.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import TorchMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=20)
    >>> model = TorchMIL("ABMIL", {"att_dim": 16, "gated": True}).fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    needs_extra: ClassVar = "deep"
    _padding = staticmethod(no_padding)  # several of torchmil's models take a mask, but do not obey it everywhere
    _is_plain: ClassVar = False  # whether the network is known to draw no random numbers and to score without gradients
    _shuffles_instances: ClassVar = False  # in each training step

    def __init__(
        self,
        model: Any,
        arguments: Mapping[str, Any] | None = None,
        *,
        learning_rate: float = 0.003,
        weight_decay: float | Literal["auto"] = "auto",
        batch_size: int = 16,
        max_epochs: int = 40,
        patience: int = 5,
        scale: Scale = "auto",
        positive: Any = None,
        probability: bool = True,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.arguments = arguments
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.scale = scale
        self.positive = positive
        self.probability = probability
        self.random_state = random_state

    def score_instances(self, bags: BagsLike | KernelCache) -> list[Array]:
        """Return an array of scores for each bag. They rank the instances, and 0 is no threshold."""
        cache = self._checked(bags)
        _, instance_scores = self._scores(cache)
        return cache.bags.split(instance_scores.copy())

    def witnesses(self, bags: BagsLike | KernelCache) -> Array:
        """Return the index, within each bag, of the instance with the highest score."""
        return np.array([scores.argmax() for scores in self.score_instances(bags)])

    def plain_state(self) -> dict[str, Any]:
        """Return the fitted learner's attributes, with the network's weights as arrays in place of the network."""
        weights = {name: tensor.numpy() for name, tensor in self.network_.state_dict().items()}
        return vars(self) | {"network_": weights}

    def set_plain_state(self, state: Mapping[str, Any]) -> None:
        """Become the fitted learner whose `plain_state` this is."""
        require_deep(type(self).__name__)
        import torch

        from hda_mil.mil.neural.calling import seeded

        self.__dict__.update(state)
        with seeded(0, "cpu"):  # first weights are drawn, which must not disturb the caller's random numbers
            self.network_ = self._build(len(self.scaler_.mean)).eval()
        self.network_.load_state_dict({name: torch.tensor(array) for name, array in state["network_"].items()})

    def _build(self, features: int) -> Any:
        """A new, untrained network."""
        from hda_mil.mil.neural.networks import build

        return build(self.model, self.arguments or {}, features)

    def _begin_fit(self, bags: BagsLike | KernelCache, y: Any) -> tuple[KernelCache, Array]:
        require_deep(type(self).__name__)
        check_positive("learning_rate", self.learning_rate)
        decay = self.weight_decay
        if decay != "auto" and not (isinstance(decay, Real) and 0 <= float(decay) < np.inf):
            raise InputError(f"weight_decay must be 'auto' or a number of 0 or more, not {decay!r}.")
        for name in ("batch_size", "max_epochs", "patience"):
            check_positive(name, getattr(self, name), Integral)
        if not isinstance(self.random_state, Integral) or not 0 <= self.random_state < 2**32:
            raise InputError(f"random_state must be an integer from 0 to 2³² − 1, not {self.random_state!r}.")
        return super()._begin_fit(bags, y)

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        from hda_mil.mil.neural.training import Schedule, Trainer

        space = cache.space(self.scale)
        self.scaler_ = space.scaler
        bags, _ = _network_input(Bags(space.points, cache.bags.sizes))
        decay = self.weight_decay
        if decay == "auto":
            decay = min(_MAX_DECAY, _DECAY_FACTOR * bags.X.shape[1] / len(bags))
        schedule = Schedule(
            self.learning_rate,
            decay,
            self.batch_size,
            self.max_epochs,
            self.patience,
            int(self.random_state),
            self._shuffles_instances,
        )
        with one_torch_thread():
            trainer = Trainer(
                lambda: self._build(bags.X.shape[1]),
                bags,
                positive,
                schedule,
                padding=self._padding,
                is_plain=self._is_plain,
            )
            self.held_out_losses_ = trainer.train(_stopping_fold(positive, groups, schedule.seed))
        self.network_ = trainer.network
        self.n_iter_ = len(self.held_out_losses_)

    def _calibrate(self, cache: KernelCache, positive: Array, groups: Array | None) -> Sigmoid:
        """The network was not trained on the bags that decided when to stop, so they serve, with no new training."""
        _, held_out = _stopping_fold(positive, groups, int(self.random_state))
        return Sigmoid.fit_rising(self._score_bags(KernelCache(cache.bags.select(held_out))), positive[held_out])

    def _score_bags(self, cache: KernelCache) -> Array:
        bag_scores, _ = self._scores(cache)
        return bag_scores

    def _scores(self, cache: KernelCache) -> tuple[Array, Array]:
        """The scores of the bags and of their instances, computed once for each cache."""
        from hda_mil.mil.neural.training import score

        def compute() -> tuple[Array, Array]:
            bags, order = _network_input(Bags(cache.scaled(self.scaler_), cache.bags.sizes))
            with one_torch_thread():
                bag_scores, instance_scores = score(self.network_, bags, is_plain=self._is_plain)
            return bag_scores, instance_scores[np.argsort(order)]

        return cache.votes.get(self.network_, compute)


def _network_input(scaled: Bags) -> tuple[Bags, Array]:
    """The bags as a network takes them, and the row of `scaled.X` from which each instance comes."""
    order = canonical_order(scaled)
    X = scaled.X.astype(np.float32, copy=False)[order]
    X *= np.sqrt(min(1, _SQUARED_LENGTH / X.shape[1]))
    return Bags(X, scaled.sizes), order


def _stopping_fold(positive: Array, groups: Array | None, seed: int) -> Fold:
    """The bags to train on, and those that decide when to stop. If no bags can be spared, all do both."""
    folds = folds_if_possible(positive, groups, _FOLDS, seed)
    with_both_classes = [fold for fold in folds if 0 < positive[fold[1]].mean() < 1]
    if with_both_classes:
        return min(with_both_classes, key=lambda fold: abs(len(fold[1]) - len(positive) / _FOLDS))
    if groups is not None:
        return _stopping_fold(positive, None, seed)
    everything = np.arange(len(positive))
    return everything, everything
