"""Four of torchmil's models, at sizes that suit a few hundred bags. They need the extra `deep`."""

from numbers import Integral
from typing import Any, ClassVar, Literal

from hda_mil.errors import InputError
from hda_mil.mil.checks import check_positive
from hda_mil.mil.neural.adapter import TorchMIL
from hda_mil.mil.neural.batches import to_similar_bags, to_squares
from hda_mil.mil.scaling import Scale

_CLAM_SAMPLE = 8  # the most instances that CLAM labels at each end of a bag's attention, as Lu et al. set it
_HEADS = 4
_LANDMARKS = 8


class _ReadyMade(TorchMIL):
    """A learner that builds its own network, so that it takes a width in place of a model."""

    _padding = staticmethod(to_similar_bags)
    _is_plain: ClassVar = True

    def __init__(
        self,
        hidden: int = 64,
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
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.scale = scale
        self.positive = positive
        self.probability = probability
        self.random_state = random_state

    def _embedded(self, model: Any, features: int, **arguments: Any) -> Any:
        """The model, behind one layer that embeds each instance."""
        from hda_mil.mil.neural.networks import build, embedding

        check_positive("hidden", self.hidden, Integral)
        arguments |= {"att_dim": self.hidden, "feat_ext": embedding(features, self.hidden)}
        return build(model, arguments, features)


class ABMIL(_ReadyMade):
    """Attention-based MIL (Ilse, Tomczak and Welling, 2018): it classifies a weighted mean of a bag's instances.

    An instance's score is its attention before the softmax. It gets no label. This needs the extra `deep`.

    Parameters
    ----------
    hidden : int, default=64
        The width of the layer that embeds each instance, and of the attention.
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
    >>> from hda_mil.mil import ABMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=20)
    >>> model = ABMIL().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def _build(self, features: int) -> Any:
        return self._embedded("ABMIL", features)


class DSMIL(_ReadyMade):
    """Dual-stream MIL (Li, Li and Eliceiri, 2021): it pools a bag by likeness to its highest-scoring instance.

    An instance's score is that of the instance classifier. It gets no label. This needs the extra `deep`.

    Parameters
    ----------
    hidden : int, default=64
        The width of the layer that embeds each instance, and of the attention.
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
    >>> from hda_mil.mil import DSMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=20)
    >>> model = DSMIL().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def _build(self, features: int) -> Any:
        return self._embedded("DSMIL", features)


class CLAM(_ReadyMade):
    """CLAM (Lu et al., 2021): gated attention, which also learns to separate the most and least attended instances.

    An instance's score is its attention before the softmax. It gets no label. This needs the extra `deep`.

    Parameters
    ----------
    hidden : int, default=64
        The width of the layer that embeds each instance, and of the attention.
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
    >>> from hda_mil.mil import CLAM, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=20)
    >>> model = CLAM().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    def _build(self, features: int) -> Any:
        return self._embedded("CLAM_SB", features, gated=True, k_sample=_CLAM_SAMPLE)


class TransMIL(_ReadyMade):
    """TransMIL (Shao et al., 2021): a transformer of two layers over a bag's instances.

    The instances are shuffled in training, and sorted by their features for scoring, so the order given makes no
    difference. An instance's score is that of a bag that holds it alone. It gets no label. This needs the extra `deep`.

    Parameters
    ----------
    hidden : int, default=32
        The width of the layer that embeds each instance, and of the attention.
    learning_rate : float, default=0.003
        That of AdamW.
    weight_decay : float or "auto", default="auto"
        That of AdamW. "auto" is 4 × features ÷ bags, and at most 20.
    batch_size : int, default=32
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
    >>> from hda_mil.mil import TransMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=20)
    >>> model = TransMIL().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    """

    _padding = staticmethod(to_squares)
    _shuffles_instances: ClassVar = True  # or its positional encoding would learn an order that means nothing

    def __init__(
        self,
        hidden: int = 32,
        *,
        learning_rate: float = 0.003,
        weight_decay: float | Literal["auto"] = "auto",
        batch_size: int = 32,
        max_epochs: int = 40,
        patience: int = 5,
        scale: Scale = "auto",
        positive: Any = None,
        probability: bool = True,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            hidden,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            batch_size=batch_size,
            max_epochs=max_epochs,
            patience=patience,
            scale=scale,
            positive=positive,
            probability=probability,
            random_state=random_state,
        )

    def _build(self, features: int) -> Any:
        from hda_mil.mil.neural.networks import TransMILWithInstanceScores

        if isinstance(self.hidden, Integral) and self.hidden % _HEADS:
            raise InputError(f"hidden must be a multiple of {_HEADS}, the number of heads, not {self.hidden}.")
        return self._embedded(TransMILWithInstanceScores, features, n_heads=_HEADS, n_landmarks=_LANDMARKS)
