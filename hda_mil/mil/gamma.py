"""Multiple-instance learning as classifier combining (Li, Tax, Duin and Loog, 2013)."""

from numbers import Real
from typing import Any, get_args

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.folds import Fold, folds_if_possible, select_groups
from hda_mil.mil.kernels import KernelName
from hda_mil.mil.posteriors import ClassifierPosterior, PlattPosterior
from hda_mil.mil.rules import RULES, AlphaEstimator, Rule, concept_posterior, concept_score, estimate_alpha
from hda_mil.mil.scaling import Scale
from hda_mil.mil.svm import Approximate, ClassWeight, KernelLearner, check_choice, signs

_FOLDS = 5


class GammaRule(KernelLearner, InstanceClassifier):
    """Train on instances with their bag's label, then combine a bag's posteriors by a rule.

    Parameters
    ----------
    C, kernel, width, degree, class_weight, approximate : of the default classifier, an SVM; see `KernelLearner`.
    scale, positive : see `KernelLearner`.
    classifier : any scikit-learn classifier, in place of that SVM. With `scale=False` it gets the raw features.
    rule : "gamma", "sum", "product", "presence", "vote" or "mean". Changing it needs no new fit.
    alpha : the share of concept instances in a positive bag, or how to estimate it: "threshold" (the paper's
        estimator) or "ratio" (Elkan and Noto's).
    alpha_classifier : gives the posteriors for that estimate, if not the main classifier.
    report_alpha : False leaves an estimated `alpha_` NaN, which saves five fits and changes no prediction.
    random_state : seeds the folds.

    Attributes
    ----------
    alpha_ : α, estimated on folds that keep each bag, and each group, together.
    decision_alpha_ : the α in the rules' equations. Like the sigmoid, it comes from folds over instances. That makes
        it too high where a bag's instances are alike, but the rules decide better with it at low rates.
    beta_ : the share of positive bags.
    """

    posterior_: PlattPosterior | ClassifierPosterior

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        *,
        width: float = 1.0,
        degree: int = 2,
        class_weight: ClassWeight = "balanced",
        approximate: Approximate = "auto",
        scale: Scale = "auto",
        positive: Any = None,
        classifier: Any = None,
        rule: Rule = "gamma",
        alpha: float | AlphaEstimator = "threshold",
        alpha_classifier: Any = None,
        report_alpha: bool = True,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            C,
            kernel,
            width=width,
            degree=degree,
            class_weight=class_weight,
            approximate=approximate,
            scale=scale,
            positive=positive,
        )
        self.classifier = classifier
        self.rule = rule
        self.alpha = alpha
        self.alpha_classifier = alpha_classifier
        self.report_alpha = report_alpha
        self.random_state = random_state

    def rule_scores(self, bags: BagsLike) -> dict[Rule, Array]:
        """Each rule's score for each bag, above 0 for a positive one."""
        checked = self._checked(bags)
        log_odds = self.posterior_(checked)
        return {name: rule(checked, log_odds, self.decision_alpha_, self.beta_) for name, rule in RULES.items()}

    def bag_posteriors(self, bags: BagsLike) -> list[Array]:
        """P(+|x): the probability that each instance comes from a positive bag, as one array a bag."""
        checked = self._checked(bags)
        return checked.split(expit(self.posterior_(checked)))

    def concept_posteriors(self, bags: BagsLike) -> list[Array]:
        """P(C|x): the probability that each instance comes from the concept, as one array a bag."""
        checked = self._checked(bags)
        return checked.split(concept_posterior(self.posterior_(checked), self.decision_alpha_, self.beta_))

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        check_choice("rule", self.rule, tuple(RULES))
        if not (0 < self.alpha <= 1 if isinstance(self.alpha, Real) else self.alpha in get_args(AlphaEstimator)):
            raise InputError(f"alpha must be above 0 and at most 1, 'threshold' or 'ratio', not {self.alpha!r}.")
        self.beta_ = float(positive.mean())
        labels = bags.spread(positive)
        instance_groups = None if groups is None else bags.spread(groups)
        if self.classifier is None:
            self.posterior_, _ = self._calibrated_svm(bags, positive, self._folds_over_instances(bags, positive))
        else:
            self.posterior_ = ClassifierPosterior.fit(self.classifier, bags.X, labels, instance_groups, self.scale)
        estimator = self.alpha
        if not isinstance(estimator, str):
            self.alpha_ = self.decision_alpha_ = float(estimator)
            return

        def estimate(folds: list[Fold]) -> float:
            log_odds = self._held_out_log_odds(bags, positive, instance_groups, folds)
            return estimate_alpha(expit(log_odds), labels, self.beta_, estimator)

        self.decision_alpha_ = estimate(self._folds_over_instances(bags, positive))
        self.alpha_ = estimate(self._folds_over_bags(bags, positive, groups)) if self.report_alpha else np.nan

    def _held_out_log_odds(
        self, bags: Bags, positive: Array, instance_groups: Array | None, folds: list[Fold]
    ) -> Array:
        """Of each training instance, for the estimate of α."""
        classifier = self.classifier if self.alpha_classifier is None else self.alpha_classifier
        if classifier is None:
            return self._calibrated_svm(bags, positive, folds)[1]
        labels, log_odds = bags.spread(positive), np.empty(len(bags.X))
        for train, held_out in folds:
            groups = select_groups(instance_groups, train)
            posterior = ClassifierPosterior.fit(classifier, bags.X[train], labels[train], groups, self.scale)
            log_odds[held_out] = posterior.of_instances(bags.X[held_out])
        return log_odds

    def _calibrated_svm(self, bags: Bags, positive: Array, folds: list[Fold]) -> tuple[PlattPosterior, Array]:
        """The SVM with a sigmoid fitted out of fold, and the out-of-fold log-odds."""
        machine, costs = self._machine(bags), self._costs_for_bag_labels(positive)

        def calibrate() -> tuple[PlattPosterior, Array]:
            whole = self._fit_to_bag_labels(bags, positive)
            labels, scores = bags.spread(positive), np.empty(len(bags.X))
            for train, held_out in folds:
                targets = np.zeros(len(labels), np.int8)
                targets[train] = signs(labels[train])
                scores[held_out] = machine.fit(targets, costs, start=whole).scores[held_out]
            posterior = PlattPosterior.fit(machine.scorer(whole), scores, labels)
            return posterior, posterior.from_scores(scores)

        # Every rule asks for the same two sets of folds.
        by_folds: dict[bytes, tuple[PlattPosterior, Array]]
        by_folds = bags.remember("posteriors", (machine.identity, costs, positive.tobytes()), dict)
        key = b"|".join(held_out.tobytes() for _, held_out in folds)
        if key not in by_folds:
            by_folds[key] = calibrate()
        return by_folds[key]

    def _folds_over_instances(self, bags: Bags, positive: Array) -> list[Fold]:
        def split() -> list[Fold]:
            everything = np.arange(len(bags.X))
            folds = folds_if_possible(bags.spread(positive), None, _FOLDS, self.random_state)
            return folds or [(everything, everything)]  # a class of one instance has nothing to hold out

        return bags.remember("instance folds", (positive.tobytes(), self.random_state), split)

    def _folds_over_bags(self, bags: Bags, positive: Array, groups: Array | None) -> list[Fold]:
        """As rows of instances. A classifier that had seen part of a bag would recognise the rest, and α would rise."""

        def split() -> list[Fold]:
            folds = folds_if_possible(positive, groups, _FOLDS, self.random_state)
            rows = [(bags.rows_of(train), bags.rows_of(held_out)) for train, held_out in folds]
            return rows or self._folds_over_instances(bags, positive)  # a class of one bag must be split

        key = positive.tobytes(), None if groups is None else tuple(groups.tolist()), self.random_state
        return bags.remember("bag folds", key, split)

    def _score_instances(self, bags: Bags) -> Array:
        return concept_score(self.posterior_(bags), self.decision_alpha_, self.beta_)

    def _score_bags(self, bags: Bags) -> Array:
        check_choice("rule", self.rule, tuple(RULES))
        return RULES[self.rule](bags, self.posterior_(bags), self.decision_alpha_, self.beta_)
