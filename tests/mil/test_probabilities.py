"""`predict_proba`: calibrated on held-out bags, and paid for only where it is used."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from hda_mil import BagData, crossval, mil
from hda_mil.mil.bags import as_bags
from hda_mil.mil.base import BagClassifier
from hda_mil.mil.folds import stratified_folds
from hda_mil.mil.learners.rules import RULES
from hda_mil.mil.sigmoid import Sigmoid
from hda_mil.mil.svm.cache import KernelCache
from tests.mil.extras import needs_deep
from tests.support import planted

BAGS, LABELS, TRUTH = planted(0, 60, 60, distance=2.5)
NEW, NEW_LABELS, _ = planted(1, 300, 300, distance=2.5)
WITH_QUICK_FOLDS = [
    mil.InstanceMarginSVM(),
    mil.InstanceMarginSVM(approximate=True, kernel="linear"),
    mil.BagMarginSVM(),
    mil.BagMarginSVM(start="feature-mean"),
    mil.SingleInstanceSVM(),
    mil.SetKernelSVM(),
    mil.SetKernelSVM(approximate=True, kernel="linear"),
    mil.MILES(),
    mil.MInD(),
]
LEARNERS = [
    *WITH_QUICK_FOLDS,
    mil.GammaRule(),
    mil.GammaRule(classifier=LogisticRegression()),
    mil.SupervisedSVM(),
    mil.TunedThreshold(mil.BagMarginSVM()),
    pytest.param(mil.ABMIL(), marks=needs_deep),
]


@pytest.fixture(params=LEARNERS, ids=str)
def learner(request):
    return clone(request.param)


def fit(learner, bags, labels, truth, groups=None):
    extras = {"instance_labels": truth} if isinstance(learner, mil.SupervisedSVM) else {}
    return clone(learner).fit(bags, labels, groups, **extras)


def calibration_error(probabilities, labels):
    """The mean gap between the probability and the share of positives, over five bins."""
    bins = np.digitize(probabilities, [0.2, 0.4, 0.6, 0.8])
    return np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels)


def test_probabilities_hold_for_new_bags_and_follow_the_scores(learner):
    model = fit(learner, BAGS, LABELS, TRUTH)
    probabilities = model.predict_proba(NEW)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert calibration_error(probabilities[:, 1], NEW_LABELS) < 0.1
    assert np.mean((probabilities[:, 1] - NEW_LABELS) ** 2) < 0.15
    assert (np.diff(probabilities[np.argsort(model.decision_function(NEW)), 1]) >= 0).all()


def test_columns_follow_the_classes_when_the_positive_one_sorts_first(learner):
    words = np.array(["healthy", "cancer"])
    named = fit(clone(learner).set_params(positive="cancer"), BAGS, words[LABELS], TRUTH)
    assert named.classes_.tolist() == ["cancer", "healthy"]
    plain = fit(learner, BAGS, LABELS, TRUTH)
    np.testing.assert_allclose(named.predict_proba(NEW[:20]), plain.predict_proba(NEW[:20])[:, ::-1])


def test_turning_them_off_changes_no_score(learner):
    model = fit(learner, BAGS, LABELS, TRUTH)
    without = fit(learner.set_params(probability=False), BAGS, LABELS, TRUTH)
    np.testing.assert_array_equal(without.decision_function(NEW[:20]), model.decision_function(NEW[:20]))
    assert not hasattr(without, "predict_proba")


def test_a_fit_without_them_drops_those_of_an_earlier_fit():
    model = mil.BagMarginSVM().fit(BAGS, LABELS).set_params(probability=False).fit(NEW[:40], NEW_LABELS[:40])
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(NEW)


@pytest.mark.parametrize(("positive", "negative"), [(1, 1), (2, 2), (1, 12), (3, 2)])
def test_a_few_bags_give_no_certainty(learner, positive, negative):
    bags, labels, truth = planted(0, positive, negative)
    if isinstance(learner, mil.TunedThreshold) and positive == 1:
        with pytest.raises(ValueError, match="Use more bags"):
            learner.fit(bags, labels)
        return
    probabilities = fit(learner, bags, labels, truth).predict_proba(bags)[:, 1]
    assert probabilities[labels == 1].mean() > probabilities[labels == 0].mean()
    assert 0.001 < probabilities.min() <= probabilities.max() < 0.999


def test_probabilities_allow_for_rare_positives(learner):
    model = fit(learner, *planted(0, 15, 135, distance=2.5))
    new, _, _ = planted(1, 30, 270, distance=2.5)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, abs=0.05)


def test_near_copies_in_a_group_do_not_make_noise_look_certain(learner):
    bags, labels, truth = planted(0, 20, 20, size=3, features=30, distance=0)
    random = np.random.RandomState(0)
    copies = [bag + random.normal(0, 0.01, bag.shape) for bag in bags * 4]
    model = fit(learner, copies, np.tile(labels, 4), truth * 4, groups=np.tile(np.arange(40), 4))
    new, new_labels, _ = planted(1, 100, 100, size=3, features=30, distance=0)
    assert np.mean((model.predict_proba(new)[:, 1] - new_labels) ** 2) < 0.3


@pytest.mark.parametrize("learner", WITH_QUICK_FOLDS, ids=str)
def test_a_quick_fold_is_a_fit_that_never_saw_the_held_out_labels(learner):
    positive = LABELS == 1
    fold = stratified_folds(positive, None, 5)[0]
    flipped = positive ^ np.isin(np.arange(len(BAGS)), fold[1])

    def held_out_scores(labels, method):
        cache = KernelCache(as_bags(BAGS))
        return method(clone(learner).fit(cache, labels), cache, labels, None, fold)

    quick = held_out_scores(positive, type(learner)._held_out_scores)
    np.testing.assert_allclose(held_out_scores(flipped, type(learner)._held_out_scores), quick, atol=0.02)
    assert np.corrcoef(quick, held_out_scores(positive, BagClassifier._held_out_scores))[0, 1] > 0.98


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_that_is_chosen_after_the_fit_has_its_own_probabilities(rule):
    changed = mil.GammaRule().fit(BAGS, LABELS).set_params(rule=rule).predict_proba(NEW)
    np.testing.assert_array_equal(changed, mil.GammaRule(rule=rule).fit(BAGS, LABELS).predict_proba(NEW))
    assert calibration_error(changed[:, 1], NEW_LABELS) < 0.1


def test_the_sigmoid_recovers_the_one_that_drew_the_labels():
    random = np.random.RandomState(0)
    scores = random.normal(5, 3, 20_000)
    positive = random.uniform(size=len(scores)) < expit(0.7 * scores - 4)
    assert astuple(Sigmoid.fit_rising(scores, positive)) == pytest.approx((0.7, -4), rel=0.05)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.floats(-1e6, 1e6, width=32), st.booleans()), min_size=2, max_size=30))
def test_the_sigmoid_always_rises_and_keeps_the_share_of_positives(cases):
    scores, positive = map(np.array, zip(*cases, strict=True))
    sigmoid = Sigmoid.fit_rising(scores, positive)
    assert 0 < sigmoid.slope < np.inf
    assert expit(sigmoid.log_odds(scores)).sum() == pytest.approx(positive.sum(), abs=1)


def cross_validate(methods, estimators):
    data = BagData(BAGS[:40], LABELS[:40], np.arange(40), instance_labels=TRUTH[:40])
    return crossval(data, methods, estimators=estimators, kernels="linear", folds=2, repeats=1, jobs=1)


def test_crossval_calibrates_nothing(monkeypatch):
    monkeypatch.delattr(Sigmoid, "fit_rising")
    pipeline = make_pipeline(mil.PerInstance(PCA(3)), mil.BagMarginSVM())
    search = GridSearchCV(pipeline, {"bagmarginsvm__C": [1, 10]}, cv=2, error_score="raise")
    estimators = {"pipeline": pipeline, "search": search, "tuned": mil.TunedThreshold(pipeline)}
    assert cross_validate("MI-SVM,gamma-rule,supervised", estimators).method.nunique() == 6
    assert pipeline[-1].probability


def test_a_search_that_scores_probabilities_keeps_them():
    search = GridSearchCV(mil.BagMarginSVM(), {"C": [1, 10]}, scoring="neg_log_loss", cv=2, error_score="raise")
    results = cross_validate([], {"search": search})
    assert results.query("level == 'bag' and metric == 'auc'").value.item() > 0.7
