"""Multiple-instance learning as classifier combining (Li, Tax, Duin and Loog, 2013)."""

from numbers import Real
from typing import Any, get_args

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.folds import Fold, most_folds, stratified_folds
from hda_mil.mil.kernels import KernelName
from hda_mil.mil.posteriors import ClassifierPosterior, PlattPosterior
from hda_mil.mil.rules import RULES, AlphaEstimator, Rule, concept_posterior, concept_score, estimate_alpha
from hda_mil.mil.svm import Approximate, ClassWeight, KernelLearner, check_choice, signs

_FOLDS = 5


class GammaRule(KernelLearner, InstanceClassifier):
    """Train on instances with their bag's label, then combine a bag's posteriors by a rule.

    Parameters
    ----------
    C, kernel, width, degree, class_weight, approximate : of the default classifier, an SVM; see `KernelLearner`.
    classifier : any scikit-learn classifier, in place of that SVM. It gets standardised features.
    rule : "gamma", "sum", "product", "presence", "vote" or "mean". Changing it needs no new fit.
    alpha : the share of concept instances in a positive bag, or how to estimate it out of fold:
        "threshold" (the paper's estimator) or "ratio" (Elkan and Noto's).
    alpha_classifier : gives the posteriors for that estimate, if not the main classifier.
    random_state : seeds the folds.

    Attributes
    ----------
    alpha_, beta_ : α, and the share of positive bags.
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
        classifier: Any = None,
        rule: Rule = "gamma",
        alpha: float | AlphaEstimator = "threshold",
        alpha_classifier: Any = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(C, kernel, width=width, degree=degree, class_weight=class_weight, approximate=approximate)
        self.classifier = classifier
        self.rule = rule
        self.alpha = alpha
        self.alpha_classifier = alpha_classifier
        self.random_state = random_state

    def rule_scores(self, bags: BagsLike) -> dict[Rule, Array]:
        """Each rule's score for each bag, above 0 for a positive one."""
        checked = self._checked(bags)
        log_odds = self.posterior_(checked)
        return {name: rule(checked, log_odds, self.alpha_, self.beta_) for name, rule in RULES.items()}

    def bag_posteriors(self, bags: BagsLike) -> list[Array]:
        """P(+|x): the probability that each instance comes from a positive bag, as one array a bag."""
        checked = self._checked(bags)
        return checked.split(expit(self.posterior_(checked)))

    def concept_posteriors(self, bags: BagsLike) -> list[Array]:
        """P(C|x): the probability that each instance comes from the concept, as one array a bag."""
        checked = self._checked(bags)
        return checked.split(concept_posterior(self.posterior_(checked), self.alpha_, self.beta_))

    def _fit(self, bags: Bags, positive: Array, groups: Array | None) -> None:
        check_choice("rule", self.rule, tuple(RULES))
        if not (0 < self.alpha <= 1 if isinstance(self.alpha, Real) else self.alpha in get_args(AlphaEstimator)):
            raise InputError(f"alpha must be above 0 and at most 1, 'threshold' or 'ratio', not {self.alpha!r}.")
        labels = bags.spread(positive)
        self.beta_ = float(positive.mean())
        if self.classifier is None:
            key = (
                self._machine(bags).identity,
                self._costs_for_bag_labels(positive),
                positive.tobytes(),
                self.random_state,
            )
            self.posterior_, held_out = bags.remember("posterior", key, lambda: self._fit_svm(bags, positive))
        else:
            self.posterior_ = ClassifierPosterior.fit(self.classifier, bags.X, labels)
        if not isinstance(self.alpha, str):
            self.alpha_ = float(self.alpha)
            return
        if (other := self.classifier if self.alpha_classifier is None else self.alpha_classifier) is not None:
            held_out = np.empty(len(labels))
            for train, test in self._instance_folds(bags, positive):
                held_out[test] = ClassifierPosterior.fit(other, bags.X[train], labels[train]).of_instances(bags.X[test])
        self.alpha_ = estimate_alpha(expit(held_out), labels, self.beta_, self.alpha)

    def _fit_svm(self, bags: Bags, positive: Array) -> tuple[PlattPosterior, Array]:
        """The calibrated SVM, and the out-of-fold log-odds of the training instances."""
        machine, whole = self._machine(bags), self._fit_to_bag_labels(bags, positive)
        labels, scores = bags.spread(positive), np.empty(len(bags.X))
        for train, test in self._instance_folds(bags, positive):
            targets = np.zeros(len(labels), np.int8)
            targets[train] = signs(labels[train])
            scores[test] = machine.fit(targets, self._costs_for_bag_labels(positive), start=whole).scores[test]
        posterior = PlattPosterior.fit(machine.scorer(whole), scores, labels)
        return posterior, posterior.from_scores(scores)

    def _instance_folds(self, bags: Bags, positive: Array) -> list[Fold]:
        labels = bags.spread(positive)
        if most_folds(labels, None) < 2:  # a class of one instance has nothing to hold out
            return [(np.arange(len(labels)), np.arange(len(labels)))]
        key = positive.tobytes(), self.random_state
        return bags.remember("instance folds", key, lambda: stratified_folds(labels, None, _FOLDS, self.random_state))

    def _score_instances(self, bags: Bags) -> Array:
        return concept_score(self.posterior_(bags), self.alpha_, self.beta_)

    def _score_bags(self, bags: Bags) -> Array:
        check_choice("rule", self.rule, tuple(RULES))
        return RULES[self.rule](bags, self.posterior_(bags), self.alpha_, self.beta_)
