import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hda_mil.mil import GammaRule, two_gaussians
from hda_mil.mil.bags import as_bags
from hda_mil.mil.folds import stratified_folds
from hda_mil.mil.learners.rules import RULES, concept_posterior, concept_score
from tests.support import ROOT, planted

BAGS, LABELS, _ = planted()
NEW, NEW_LABELS, _ = planted(seed=1)
shares = st.floats(0.02, 0.98)


@given(st.lists(shares, min_size=1, max_size=8), shares, shares)
def test_each_rule_is_its_equation(posteriors, alpha, beta):
    p, size = np.array(posteriors), len(posteriors)
    concept = p >= (1 + beta - 2 * alpha * beta) / (1 - beta) * (1 - p)
    gamma = (1 - alpha * beta) * (1 - 2 * beta) / (2 * (1 - beta) * size) + alpha * beta
    sides = {
        "product": (np.log(beta ** (1 - size) * p.prod()), np.log((1 - beta) ** (1 - size) * (1 - p).prod())),
        "sum": ((1 - size) * beta + p.sum(), (1 - size) * (1 - beta) + (1 - p).sum()),
        "gamma": (concept.mean(), gamma),
        "vote": (concept.mean(), 0.5),
        "mean": (p.mean(), 0.5),
    }
    scores = {name: rule(as_bags([p[:, None]]), logit(p), alpha, beta)[0] for name, rule in RULES.items()}
    assert (scores.pop("presence") > 0) == concept.any()
    for name in ("gamma", "vote"):
        share, threshold = sides.pop(name)
        score = scores.pop(name)
        assert (score > 0) == (share > threshold) or share == pytest.approx(threshold)
    assert scores == pytest.approx({name: left - right for name, (left, right) in sides.items()}, abs=1e-9)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), shares, shares, st.integers(0, 999))
def test_counting_rules_decide_by_the_count_and_rise_with_every_posterior(sizes, alpha, beta, seed):
    random = np.random.RandomState(seed)
    log_odds = [random.normal(random.normal(1, 2), size=size) for size in sizes]
    bags = as_bags([each[:, None] for each in log_odds])
    share = np.array([np.mean(np.exp(each) >= (1 + beta - 2 * alpha * beta) / (1 - beta)) for each in log_odds])
    gamma = (1 - alpha * beta) * (1 - 2 * beta) / (2 * (1 - beta) * np.array(sizes)) + alpha * beta
    for name, expected in (("gamma", share >= gamma - 1e-12), ("vote", share > 0.5)):
        scores = RULES[name](bags, bags.X[:, 0], alpha, beta)
        assert (scores > 0).tolist() == expected.tolist()
        assert (RULES[name](bags, bags.X[:, 0] + 0.01, alpha, beta) > scores).all()


@pytest.mark.parametrize("rule", ["gamma", "vote"])
def test_bags_with_no_concept_instance_are_still_ranked_whatever_their_size(rule):
    random = np.random.RandomState(0)
    labels, sizes = np.arange(200) % 2, random.randint(10, 200, 200)
    bags = as_bags([random.normal(label - 9, size=(size, 1)) for label, size in zip(labels, sizes, strict=True)])
    scores = RULES[rule](bags, bags.X[:, 0], 0.5, 0.5)
    assert scores.max() < 0
    assert len(set(scores)) == 200
    assert roc_auc_score(labels, scores) >= 0.95
    assert abs(np.corrcoef(sizes[labels == 0], scores[labels == 0])[0, 1]) < 0.3


def alike_within(seed, units, instances):
    """Units of instances that share an offset. In every second unit, one instance in ten is the concept."""
    random = np.random.RandomState(seed)
    X = random.normal(size=(units, instances, 20)) + random.normal(size=(units, 1, 20))
    X[1::2, ::10, 0] += 6
    return X, np.arange(units) % 2


def test_alpha_is_not_raised_by_a_bags_instances_being_alike():
    estimates = [GammaRule(10).fit(*alike_within(seed, 80, 10)).alpha_ for seed in range(5)]
    assert np.mean(estimates) == pytest.approx(0.1, abs=0.08)


@pytest.mark.parametrize("classifier", [None, KNeighborsClassifier(15)])
def test_alpha_keeps_groups_together(classifier):
    def estimate(seed, groups):
        X, labels = alike_within(seed, 40, 30)
        return GammaRule(10, classifier=classifier).fit(X.reshape(120, 10, 20), np.repeat(labels, 3), groups).alpha_

    apart, together = (np.mean([estimate(seed, by) for seed in range(3)]) for by in (None, np.arange(120) // 3))
    assert apart > 0.4 > 0.25 > together


def test_the_reported_alpha_changes_no_score():
    X, labels = alike_within(0, 80, 10)
    model = GammaRule(10).fit(X, labels)
    for other in (GammaRule(10, report_alpha=False), GammaRule(10, alpha=model.decision_alpha_)):
        np.testing.assert_array_equal(other.fit(X, labels).decision_function(X), model.decision_function(X))


def test_alpha_is_estimated_from_one_bag_of_each_class():
    model = GammaRule(10).fit(*two_gaussians(0.4, positive_bags=1), groups=[0, 0])
    assert model.alpha_ == pytest.approx(0.4, abs=0.15)


@given(shares, shares, shares)
def test_concept_posteriors_invert_equation_7(concept, alpha, beta):
    log_odds = logit(np.array([concept + (beta - alpha * beta) / (1 - alpha * beta) * (1 - concept)]))
    assert concept_posterior(log_odds, alpha, beta) == pytest.approx(concept)
    assert concept_score(log_odds, alpha, beta)[0] * (concept - 0.5) >= -1e-9


def test_a_tie_under_the_gamma_rule_is_positive():
    one_in_ten = np.array([9.0] + [-9.0] * 9)
    assert RULES["gamma"](as_bags([one_in_ten[:, None]]), one_in_ten, 0.2, 0.5) > 0


@pytest.mark.parametrize("classifier", [None, KNeighborsClassifier(5)])
def test_the_product_rule_holds_on_1000_instances(classifier):
    model = GammaRule(rule="product", classifier=classifier).fit(BAGS, LABELS)
    large, labels, _ = planted(seed=2, positive=3, negative=3, size=1000, concept=400)
    assert np.isfinite(model.decision_function(large)).all()
    assert model.predict(large).tolist() == labels.tolist()


def test_one_fit_serves_every_rule():
    model = GammaRule().fit(BAGS, LABELS)
    for rule, scores in model.rule_scores(NEW).items():
        np.testing.assert_array_equal(GammaRule(rule=rule).fit(BAGS, LABELS).decision_function(NEW), scores)
        np.testing.assert_array_equal(model.set_params(rule=rule).decision_function(NEW), scores)


def test_the_default_posteriors_are_scikit_learns_calibrated_svm():
    X, labels = np.concatenate(BAGS), np.repeat(LABELS, list(map(len, BAGS)))
    calibrated = CalibratedClassifierCV(
        SVC(C=0.2, kernel="linear"), cv=stratified_folds(labels == 1, None, 5), ensemble=False
    )
    expected = make_pipeline(StandardScaler(), calibrated).fit(X, labels).predict_proba(np.concatenate(NEW))[:, 1]
    ours = GammaRule(kernel="linear").fit(BAGS, LABELS).bag_posteriors(NEW)
    np.testing.assert_allclose(np.concatenate(ours), expected, atol=0.005)


@pytest.mark.parametrize("classifier", [SVC(), RandomForestClassifier(30, min_samples_leaf=5, random_state=0)])
def test_any_classifier_serves_with_or_without_probabilities(classifier):
    assert GammaRule(classifier=classifier).fit(BAGS, LABELS).score(NEW, NEW_LABELS) >= 0.9


@pytest.mark.parametrize("beta", [0.35, 0.5, 0.65, 0.8])
@pytest.mark.parametrize("alpha", [0.2, 0.4, 0.6, 0.8])
def test_alpha_is_estimated_on_the_toy_data(alpha, beta):
    model = GammaRule(classifier=QuadraticDiscriminantAnalysis(reg_param=0.01))
    estimates = [model.fit(*two_gaussians(alpha, beta, features=10, seed=seed)).alpha_ for seed in range(3)]
    assert np.mean(estimates) == pytest.approx(alpha, abs=0.05 if beta == 0.5 else 0.12)


@pytest.mark.parametrize("estimator", ["threshold", "ratio"])
def test_both_estimators_of_alpha_work_with_the_svm(estimator):
    model = GammaRule(10, alpha=estimator).fit(*two_gaussians(0.4, positive_bags=8))
    assert model.alpha_ == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize(("alpha", "k"), [(0.2, 100), (0.3, 787), (0.5, 787), (0.9, 787)])
def test_the_gamma_rule_keeps_up_with_the_best_other_rule(alpha, k):
    model = GammaRule(classifier=KNeighborsClassifier(k), alpha_classifier=QuadraticDiscriminantAnalysis())
    bags, labels = two_gaussians(alpha, seed=1)
    right = {r: np.mean((s > 0) == labels) for r, s in model.fit(*two_gaussians(alpha)).rule_scores(bags).items()}
    assert right["gamma"] >= max(right.values()) - 0.05


def test_a_given_alpha_is_used():
    model = GammaRule(alpha=0.3).fit(BAGS, LABELS)
    expected = concept_posterior(logit(model.bag_posteriors(NEW)[0]), 0.3, 0.5)
    np.testing.assert_allclose(model.concept_posteriors(NEW)[0], expected, atol=1e-9)
    np.testing.assert_allclose(expit(model.score_instances(NEW)[0] + np.log(2.4)), model.bag_posteriors(NEW)[0])


def test_the_papers_script_reaches_its_table_1(shared, tmp_path):
    pytest.importorskip("sklearn", minversion="1.8")
    script = ROOT / "pipelines/combining_rules/benchmarks.py"
    subprocess.run([sys.executable, script, shared / "bags", tmp_path], check=True, capture_output=True)
    table = pd.read_csv(tmp_path / "table-1.csv", index_col=[1, 0])
    gaps = (table.loc["ours"] - table.loc["published"]).drop("alpha")
    # The paper's ten repeats deviate by up to 2.2 points, so two means of ten differ with a standard error of 1.
    assert gaps.drop(columns="Mean").abs().max(axis=None) <= 2
    assert gaps.Mean.abs().max() <= 1
