"""Multiple-instance learning as classifier combining (Li, Tax, Duin and Loog, 2013)."""

from numbers import Real
from typing import Any, get_args

import numpy as np
from scipy.special import expit

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags, BagsLike
from hda_mil.mil.base import InstanceClassifier
from hda_mil.mil.checks import check_choice
from hda_mil.mil.folds import Fold, folds_if_possible, select_groups
from hda_mil.mil.learners.kernel_learner import Approximate, ClassWeight, KernelLearner
from hda_mil.mil.learners.posteriors import ClassifierPosterior
from hda_mil.mil.learners.rules import RULES, AlphaEstimator, Rule, concept_posterior, concept_score, estimate_alpha
from hda_mil.mil.scaling import Scale
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from hda_mil.mil.svm.fitted import CalibratedSVM
from hda_mil.mil.svm.kernels import KernelName
from hda_mil.mil.svm.machines import signs

_FOLDS = 5


class GammaRule(KernelLearner, InstanceClassifier):
    """The γ-rule and the other combining rules of Li, Tax, Duin and Loog (2013).

    A classifier is trained on instances that carry their bag's label. A rule then combines the posteriors of a bag's
    instances. `C`, `kernel`, `width`, `degree`, `class_weight` and `approximate` belong to the default classifier, an
    SVM with Platt's sigmoid.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. A larger C fits the training bags more closely.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        Dot products are divided by the number of features.
    width : float, default=1.0
        The RBF kernel is exp(−d² / (width × the median d² between training instances)).
    degree : int, default=2
        The degree of the polynomial kernel.
    class_weight : "balanced", dict or None, default="balanced"
        A factor of C for each label. "balanced" acts as None here, since instances carry their bag's label.
    approximate : bool or "auto", default="auto"
        Use 600 Nyström features in place of the kernel matrix. "auto" does so past 12,000 instances.
    scale : bool or "auto", default="auto"
        True standardises every feature, and False keeps their relative sizes. "auto" standardises dense features, and
        divides sparse ones by their typical value other than 0.
    positive : label, default=None
        The label of the bags that hold the concept. Needed unless the labels show it, as 0/1 and no/yes do.
    probability : bool, default=True
        Whether to calibrate `predict_proba` on the folds that also give `alpha_`. It changes no other result.
    classifier : scikit-learn classifier, default=None
        Used in place of the SVM. With `scale=False` it gets the raw features.
    rule : {"gamma", "sum", "product", "presence", "vote", "mean"}, default="gamma"
        How posteriors are combined. It can be changed without fitting again.
    alpha : float, "threshold" or "ratio", default="threshold"
        α, the share of concept instances in a positive bag, or how to estimate it. "threshold" is the paper's
        estimator, and "ratio" Elkan and Noto's.
    alpha_classifier : scikit-learn classifier, default=None
        Gives the posteriors from which α is estimated. By default the main classifier does.
    report_alpha : bool, default=True
        False leaves an estimated `alpha_` as NaN. With `probability=False` that saves five fits.
    random_state : int, default=0
        The seed of the folds.

    Attributes
    ----------
    alpha_ : float
        α, estimated on folds that keep each bag and each group together.
    decision_alpha_ : float
        The α that the rules use, estimated on folds over instances. It is too high where a bag's instances are alike,
        but gives better decisions at low rates.
    beta_ : float
        β, the share of positive training bags.
    posterior_ : CalibratedSVM or ClassifierPosterior
        The fitted classifier of instances.
    approximate_ : bool
        Whether Nyström features were used. It is set only if the default SVM was fitted.
    calibration_ : dict
        For each rule, the `Sigmoid` that turns a bag's score into the log-odds of the positive class.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    positive_class_ : label
        The label of the bags that hold the concept.
    n_features_in_ : int
        The number of features of a training instance.

    Examples
    --------
    >>> from hda_mil.mil import GammaRule, two_gaussians
    >>> bags, labels = two_gaussians(alpha=0.3, positive_bags=5)
    >>> model = GammaRule(C=10).fit(bags, labels)
    >>> model.predict([bags[0], bags[-1]]).tolist()
    [1, 0]
    >>> list(model.rule_scores(bags))
    ['gamma', 'sum', 'product', 'presence', 'vote', 'mean']
    """

    posterior_: CalibratedSVM | ClassifierPosterior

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
        probability: bool = True,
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
            probability=probability,
        )
        self.classifier = classifier
        self.rule = rule
        self.alpha = alpha
        self.alpha_classifier = alpha_classifier
        self.report_alpha = report_alpha
        self.random_state = random_state

    def rule_scores(self, bags: BagsLike) -> dict[Rule, Array]:
        """Return, under each rule's name, its score for each bag. A score is above 0 for a positive bag."""
        cache = self._checked(bags)
        return self._apply_rules(cache.bags, self._log_odds(cache))

    def bag_posteriors(self, bags: BagsLike) -> list[Array]:
        """Return an array for each bag with P(+|x), the probability that an instance comes from a positive bag."""
        cache = self._checked(bags)
        return cache.bags.split(expit(self._log_odds(cache)))

    def concept_posteriors(self, bags: BagsLike) -> list[Array]:
        """Return an array for each bag with P(C|x), the probability that an instance comes from the concept."""
        cache = self._checked(bags)
        return cache.bags.split(concept_posterior(self._log_odds(cache), self.decision_alpha_, self.beta_))

    def _fit(self, cache: KernelCache, positive: Array, groups: Array | None) -> None:
        check_choice("rule", self.rule, tuple(RULES))
        self._check_alpha()
        bags = cache.bags
        self.beta_ = float(positive.mean())
        labels = bags.spread(positive)
        instance_groups = None if groups is None else bags.spread(groups)
        if self.classifier is None:
            self.posterior_, _ = self._calibrated_svm(cache, positive, self._folds_over_instances(cache, positive))
        else:
            self.posterior_ = ClassifierPosterior.fit(self.classifier, bags.X, labels, instance_groups, self.scale)
        estimator = self.alpha
        if not isinstance(estimator, str):
            self.alpha_ = self.decision_alpha_ = float(estimator)
            return

        classifier = self.classifier if self.alpha_classifier is None else self.alpha_classifier

        def estimate(folds: list[Fold]) -> float:
            log_odds = self._held_out_log_odds(classifier, cache, positive, groups, folds)
            return estimate_alpha(expit(log_odds), labels, self.beta_, estimator)

        self.decision_alpha_ = estimate(self._folds_over_instances(cache, positive))
        self.alpha_ = estimate(self._folds_over_bags(cache, positive, groups)) if self.report_alpha else np.nan

    def _calibrate(self, cache: KernelCache, positive: Array, groups: Array | None) -> dict[Rule, Sigmoid]:
        """Every rule gets a sigmoid, since `rule` can be changed after the fit."""
        folds = self._folds_over_bags(cache, positive, groups)
        if isinstance(self.posterior_, CalibratedSVM):
            _, scores = self._calibrated_svm(cache, positive, folds)
            log_odds = self.posterior_.sigmoid.log_odds(scores)  # as the fitted rules will see new bags
        else:
            log_odds = self._held_out_log_odds(self.classifier, cache, positive, groups, folds)
        by_rule = self._apply_rules(cache.bags, log_odds)
        return {name: Sigmoid.fit_rising(scores, positive) for name, scores in by_rule.items()}

    def _sigmoid(self) -> Sigmoid:
        check_choice("rule", self.rule, tuple(RULES))
        return self.calibration_[self.rule]

    def _apply_rules(self, bags: Bags, log_odds: Array) -> dict[Rule, Array]:
        return {name: rule(bags, log_odds, self.decision_alpha_, self.beta_) for name, rule in RULES.items()}

    def _check_alpha(self) -> None:
        is_share = isinstance(self.alpha, Real) and 0 < self.alpha <= 1
        if not is_share and self.alpha not in get_args(AlphaEstimator):
            raise InputError(f"alpha must be above 0 and at most 1, 'threshold' or 'ratio', not {self.alpha!r}.")

    def _held_out_log_odds(
        self, classifier: Any, cache: KernelCache, positive: Array, groups: Array | None, folds: list[Fold]
    ) -> Array:
        """Each training instance's log-odds from a classifier that has not seen it. None stands for the SVM."""
        if classifier is None:
            calibrated, scores = self._calibrated_svm(cache, positive, folds)
            return calibrated.sigmoid.log_odds(scores)
        instance_groups = None if groups is None else cache.bags.spread(groups)
        X, labels = cache.bags.X, cache.bags.spread(positive)
        log_odds = np.empty(len(X))
        for train, held_out in folds:
            training_groups = select_groups(instance_groups, train)
            posterior = ClassifierPosterior.fit(classifier, X[train], labels[train], training_groups, self.scale)
            log_odds[held_out] = posterior.log_odds(X[held_out])
        return log_odds

    def _calibrated_svm(self, cache: KernelCache, positive: Array, folds: list[Fold]) -> tuple[CalibratedSVM, Array]:
        """The SVM with a sigmoid fitted out of fold, and the out-of-fold scores."""
        machine, costs = self._machine(cache), self._costs_for_bag_labels(positive)

        def calibrate() -> tuple[CalibratedSVM, Array]:
            on_all = self._fit_to_bag_labels(cache, positive)
            labels = cache.bags.spread(positive)
            scores = np.empty(len(labels))
            for train, held_out in folds:
                targets = np.zeros(len(labels), np.int8)
                targets[train] = signs(labels[train])
                scores[held_out] = machine.fit(targets, costs, start=on_all).scores[held_out]
            return CalibratedSVM(machine.fitted_svm(on_all), Sigmoid.fit(scores, labels)), scores

        # Every rule asks for the same two sets of folds, so the entry keeps a result for each set.
        by_folds = cache.calibrations.get((machine.cache_key, costs, positive.tobytes()), dict)
        key = b"|".join(held_out.tobytes() for _, held_out in folds)
        if key not in by_folds:
            by_folds[key] = calibrate()
        return by_folds[key]

    def _folds_over_instances(self, cache: KernelCache, positive: Array) -> list[Fold]:
        def split() -> list[Fold]:
            everything = np.arange(len(cache.bags.X))
            folds = folds_if_possible(cache.bags.spread(positive), None, _FOLDS, self.random_state)
            return folds or [(everything, everything)]  # a class of one instance has nothing to hold out

        return cache.instance_folds.get((positive.tobytes(), self.random_state), split)

    def _folds_over_bags(self, cache: KernelCache, positive: Array, groups: Array | None) -> list[Fold]:
        """Folds of instances that keep each bag whole.

        A classifier that has seen part of a bag recognises the rest of it, which makes the estimate of α too high.
        """

        def split() -> list[Fold]:
            folds = folds_if_possible(positive, groups, _FOLDS, self.random_state)
            rows = [(cache.bags.rows_of(train), cache.bags.rows_of(held_out)) for train, held_out in folds]
            return rows or self._folds_over_instances(cache, positive)  # a class of one bag must be split

        groups_key = None if groups is None else tuple(groups.tolist())
        return cache.bag_folds.get((positive.tobytes(), groups_key, self.random_state), split)

    def _log_odds(self, cache: KernelCache) -> Array:
        """The log-odds of P(+|x) for each instance."""
        if isinstance(self.posterior_, CalibratedSVM):
            return self.posterior_.sigmoid.log_odds(cache.scores(self.posterior_.svm))
        return self.posterior_.log_odds(cache.bags.X)

    def _score_instances(self, cache: KernelCache) -> Array:
        return concept_score(self._log_odds(cache), self.decision_alpha_, self.beta_)

    def _score_bags(self, cache: KernelCache) -> Array:
        check_choice("rule", self.rule, tuple(RULES))
        return RULES[self.rule](cache.bags, self._log_odds(cache), self.decision_alpha_, self.beta_)
