"""Groups reach a learner however it is wrapped. Twin bags show it: parted by a fold, they make noise look learnable."""

import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from hda_mil import BagData, crossval
from hda_mil.evaluation.fitting import Training, fit_each
from hda_mil.evaluation.methods import gather_methods
from hda_mil.mil import AutoMIL, GammaRule, PerInstance, SetKernelSVM, TunedThreshold
from tests.support import planted

NOISE, NOISE_LABELS, _ = planted(distance=0)
BAGS, LABELS, GROUPS = NOISE * 2, np.tile(NOISE_LABELS, 2), np.arange(120) % 60
TWINS = BagData(BAGS, LABELS, np.arange(120), groups=GROUPS)


class NeedsTwins(ClassifierMixin, BaseEstimator):
    """A user's learner, which checks that just the twins share a group."""

    def fit(self, bags, y, groups=None):
        assert groups is not None
        firsts = [np.ravel(bag)[0] for bag in bags]
        assert len(set(zip(firsts, groups, strict=True))) == len(set(firsts)) < len(bags)
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, bags):
        return np.array([np.mean(bag) for bag in bags])

    def predict(self, bags):
        return (self.decision_function(bags) > 0).astype(int)

    def predict_proba(self, bags):
        return np.eye(2)[self.predict(bags)]


class Forwarding(BaseEstimator):
    """A user's wrapper, which knows nothing of routing."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, bags, y, **params):
        self.inner_ = clone(self.inner).fit(bags, y, **params)
        return self

    def predict(self, bags):
        return self.inner_.predict(bags)


def piped(learner):
    return make_pipeline(PerInstance(StandardScaler()), learner)


def searched(learner, cv=2):
    return GridSearchCV(learner, {}, cv=cv, error_score="raise")


def fitted_as_in_evaluate(estimator):
    [method] = gather_methods([], {"mine": estimator})
    [(_, model)] = fit_each(method.candidates([]), Training.of(TWINS))
    return model


@pytest.mark.parametrize(
    "estimator",
    [
        piped(NeedsTwins()),
        piped(piped(NeedsTwins())),
        searched(NeedsTwins(), GroupKFold(2)),
        searched(piped(NeedsTwins()), GroupKFold(2)),
        piped(searched(TunedThreshold(piped(NeedsTwins())), GroupKFold(2))),
        TunedThreshold(searched(NeedsTwins(), GroupKFold(2))),
        Forwarding(piped(NeedsTwins())),
        GammaRule(classifier=make_pipeline(StandardScaler(), NeedsTwins())),
    ],
)
def test_crossval_hands_each_learner_the_groups_of_its_own_bags(estimator):
    results = crossval(TWINS, [], estimators={"mine": estimator}, folds=2, repeats=1, jobs=1)
    assert results.query("metric == 'accuracy'").value.item() < 0.7
    assert not sklearn.get_config()["enable_metadata_routing"]


@pytest.mark.parametrize(
    ("estimator", "learner_of"),
    [
        (piped(AutoMIL()), lambda model: model[-1]),
        (searched(AutoMIL()), lambda model: model.best_estimator_),
        (TunedThreshold(piped(AutoMIL()), folds=2), lambda model: model.estimator_[-1]),
    ],
)
def test_a_wrapped_automil_finds_nothing_in_twins_of_noise(estimator, learner_of):
    assert learner_of(fitted_as_in_evaluate(estimator)).member_aucs_["summary forest"] < 0.7


def test_a_threshold_in_a_pipeline_is_that_of_grouped_folds():
    tuned = TunedThreshold(SetKernelSVM(100))
    apart, together = (clone(tuned).fit(BAGS, LABELS, groups).threshold_ for groups in (None, GROUPS))
    assert fitted_as_in_evaluate(piped(tuned))[-1].threshold_ == pytest.approx(together, abs=0.01)
    assert abs(apart - together) > 0.05


def pooled(classifier):
    return piped(make_pipeline(FunctionTransformer(lambda bags: [bag.mean(axis=0) for bag in bags]), classifier))


def test_a_search_gets_the_groups_for_its_own_folds():
    assert fitted_as_in_evaluate(searched(pooled(KNeighborsClassifier(1)), GroupKFold(3))).best_score_ < 0.7


def test_an_estimator_with_no_use_for_groups_is_fitted_without_them():
    estimator = pooled(AdaBoostClassifier(random_state=0))  # which refuses metadata routing
    expected = clone(estimator).fit(BAGS, LABELS).decision_function(BAGS)
    np.testing.assert_array_equal(fitted_as_in_evaluate(estimator).decision_function(BAGS), expected)


def test_scikit_learns_routing_needs_no_request():
    with sklearn.config_context(enable_metadata_routing=True):
        folds = cross_validate(
            piped(AutoMIL()), BAGS, LABELS, cv=GroupKFold(2), params={"groups": GROUPS}, return_estimator=True
        )
        for estimator in (AutoMIL(), PerInstance(StandardScaler()), TunedThreshold(AutoMIL())):
            assert "bags" not in str(estimator.get_metadata_routing())
    assert max(model[-1].member_aucs_["summary forest"] for model in folds["estimator"]) < 0.75
