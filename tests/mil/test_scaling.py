import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hda_mil import InputError, crossval, load_bags, mil
from hda_mil.evaluation.methods import METHODS, gather_methods
from hda_mil.mil.bags import as_bags
from hda_mil.mil.scaling import Scaler
from hda_mil.mil.svm.cache import KernelCache
from tests.mil.test_contract import BAGS, LABELS, LEARNERS

TEXT_LABELS = np.arange(90) % 2


def counts(seed=0):
    """Bags × posts × words, with Zipf's frequencies. One post of a positive bag adds words from a topic."""
    random = np.random.RandomState(seed)
    frequencies = 1 / np.arange(8, 308)
    X = random.multinomial(8, frequencies / frequencies.sum(), (90, 15)).astype(float)
    topic = np.isin(np.arange(300), random.choice(30, 5, replace=False)) / 5
    X[1::2, 0] += random.multinomial(7, topic, 45)
    return X


def tf_idf():
    X = counts()
    X *= 1 + np.log(1351 / (1 + np.count_nonzero(X, axis=(0, 1))))
    return X / np.linalg.norm(X, axis=2, keepdims=True)


def counts_beside_dense_noise():
    return np.dstack([counts(), np.random.RandomState(1).normal(7, [1000, 1, 0.01], (90, 15, 3))])


def dense_concept_beside_counts():
    dense = np.random.RandomState(1).normal(size=(90, 15, 4))
    dense[1::2, 0] += 3
    return np.dstack([counts()[::2].repeat(2, axis=0), dense * [1000, 1, 0.01, 50]])


def a_rare_flag_beside_dense_noise():
    X = np.random.RandomState(1).normal(size=(90, 10, 15))
    X[:, :, 0] = 0
    X[1::2, 0, 0] = 1
    return X


@pytest.mark.parametrize("learner", [mil.BagMarginSVM(), mil.InstanceMarginSVM()], ids=str)
@pytest.mark.parametrize(
    "make", [counts, tf_idf, counts_beside_dense_noise, dense_concept_beside_counts, a_rare_flag_beside_dense_noise]
)
def test_defaults_learn_from_sparse_columns(learner, make):
    assert cross_val_score(learner, list(make()), TEXT_LABELS, cv=3).mean() >= 0.85


def test_defaults_learn_the_sparse_text_case(shared):
    data = load_bags(shared.parent / "cases/bag-files/sparse-text.csv")
    assert cross_val_score(mil.BagMarginSVM(), data.bags, data.labels, cv=3).mean() >= 0.8
    results = crossval(data, ["MI-SVM"], folds=3, repeats=1, jobs=1)
    assert results.query("metric == 'accuracy'").value.item() >= 0.8


@given(st.integers(0, 999), st.floats(0.05, 1))
def test_a_columns_unit_never_matters_and_true_is_the_standard_score(seed, density):
    random = np.random.RandomState(seed)
    X = random.exponential(size=(60, 6)) * (random.uniform(size=(60, 6)) < density * random.uniform(1, 3, 6))
    X[0] = 1
    other_units = X * 10 ** random.uniform(-9, 9, 6)
    scaled = Scaler.fit(X, "auto")(X)
    np.testing.assert_allclose(Scaler.fit(other_units, "auto")(other_units), scaled, atol=1e-9)
    assert scaled.var(axis=0).mean() == pytest.approx(1)
    np.testing.assert_allclose(Scaler.fit(X, True)(X), StandardScaler().fit_transform(X), atol=1e-9)


@pytest.mark.parametrize("file", ["musk1.csv", "musk2.csv", "elephant.csv", "tiger.mat", "fox.mat"])
def test_the_benchmarks_are_simply_standardised(shared, file):
    X = np.concatenate(load_bags(shared / "bags" / file).bags)
    np.testing.assert_array_equal(Scaler.fit(X, "auto")(X), Scaler.fit(X, True)(X))


def test_without_scaling_the_svm_is_that_of_the_raw_features():
    bags = [bag * [5, 1, 1, 0.2, 0.01] + 1e5 for bag in BAGS]
    X = np.concatenate(bags)
    plain = SVC(gamma=1 / np.median(pdist(X, "sqeuclidean"))).fit(X, np.repeat(LABELS, list(map(len, bags))))
    scores = mil.SingleInstanceSVM(scale=False).fit(bags, LABELS).score_instances(bags)
    np.testing.assert_allclose(np.concatenate(scores), plain.decision_function(X), atol=0.01)


def test_without_scaling_a_users_classifier_gets_the_raw_counts():
    X = counts()
    plain = MultinomialNB().fit(np.concatenate(X), np.repeat(TEXT_LABELS, 15))
    ours = mil.GammaRule(classifier=MultinomialNB(), scale=False).fit(X, TEXT_LABELS)
    np.testing.assert_allclose(ours.bag_posteriors(X)[0], plain.predict_proba(X[0])[:, 1])


@pytest.mark.parametrize("learner", LEARNERS[:-1], ids=lambda learner: type(learner).__name__)
def test_learners_that_share_bags_each_get_their_own_scale(learner):
    bags = [bag * [100, 1, 1, 1, 1] for bag in BAGS]
    shared, scores = KernelCache(as_bags(bags)), {}
    for scale in (True, False):
        model = clone(learner).set_params(scale=scale)
        scores[scale] = model.fit(shared, LABELS).decision_function(shared)
        np.testing.assert_array_equal(scores[scale], model.fit(bags, LABELS).decision_function(bags))
    assert not np.allclose(scores[True], scores[False], atol=0.05)
    with pytest.raises(InputError, match="scale must be"):
        clone(learner).set_params(scale="no").fit(bags, LABELS)


def test_a_study_sets_the_scale_of_our_learners_alone():
    *ours, mine = gather_methods(METHODS, {"mine": mil.MInD(scale=True)})
    assert {each.estimator().scale for method in ours for each in method.candidates(["rbf"], scale=False)} == {False}
    assert mine.candidates(["rbf"], scale=False)[0].estimator().scale is True
