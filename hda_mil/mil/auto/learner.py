"""A learner that needs no settings, and no knowledge of the rate."""

from typing import Any

from sklearn.metrics import roc_auc_score
from sklearn.utils import check_random_state

from hda_mil.mil.auto.committee import BAG_MEMBERS, INSTANCE_MEMBERS, Committee, CommitteeSettings
from hda_mil.mil.auto.decision import Decision
from hda_mil.mil.auto.holding_out import held_out_votes
from hda_mil.mil.bags import Array
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.learners.kernel_learner import MAX_EXACT_INSTANCES
from hda_mil.mil.scaling import Scale
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache


class AutoMIL(InstanceClassifier):
    """A committee of SVMs and forests that needs no tuning.

    A bag's score is a log likelihood ratio, positive against negative, which is fitted to held-out bags. It allows for
    the bag's size and for any rate of witnesses. Both classes count the same, however many bags each has, and
    `predict_proba` is above ½ just where `predict` says positive. Give `fit` the bags' scenes or patients as `groups`,
    and the decision allows for new ones.

    Every instance adds to the evidence, so a bag's label can differ from that of its best instance.

    Parameters
    ----------
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to offer `predict_proba`. It costs nothing here.
    random_state : int, default=0
        The seed of the folds and the forests.

    Attributes
    ----------
    member_aucs_ : dict
        Each member's out-of-fold bag AUC, by name.
    held_out_scores_ : ndarray of shape (bags,)
        Each training bag's score, from members that were fitted without it.
    committee_ : Committee
        The members, fitted to all training bags.
    decision_ : Decision
        Turns the members' votes into the scores of bags and instances.
    calibration_ : Sigmoid
        It changes nothing, since the scores are log-odds already.
    approximate_ : bool
        Whether Nyström features were used.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import AutoMIL, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = AutoMIL().fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    >>> len(model.member_aucs_)
    4
    """

    def __init__(
        self, *, scale: Scale = "auto", positive: Any = None, probability: bool = True, random_state: int = 0
    ) -> None:
        self.scale = scale
        self.positive = positive
        self.probability = probability
        self.random_state = random_state

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.approximate_ = len(cache.bags.X) > MAX_EXACT_INSTANCES
        settings = CommitteeSettings(self.scale, self.approximate_, seed)
        held_out = held_out_votes(cache, positive, groups, settings)  # first, while `cache` takes little memory
        self.committee_ = Committee.fit(cache, positive, settings)
        self.decision_ = Decision.fit(held_out, cache.bags, positive)
        self.held_out_scores_ = self.decision_.score_bags(held_out, cache.bags)

        of_bags = [*map(cache.bags.max, held_out.of_instances), *held_out.of_bags]
        aucs = [float(roc_auc_score(positive, of_member)) for of_member in of_bags]
        self.member_aucs_ = dict(zip(INSTANCE_MEMBERS + BAG_MEMBERS, aucs, strict=True))

    def _calibrate(self, cache: KernelCache, positive: Array, groups: Array | None) -> Sigmoid:
        return Sigmoid(slope=1.0, offset=0.0)

    def _score_bags(self, cache: KernelCache) -> Array:
        return self.decision_.score_bags(self.committee_.vote(cache), cache.bags)

    def _score_instances(self, cache: KernelCache) -> Array:
        return self.decision_.instance_ratios.log_ratios(self.committee_.vote_on_instances(cache))
