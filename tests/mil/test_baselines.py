import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from hda_mil import mil
from hda_mil.mil.learners import kernel_learner
from hda_mil.mil.thresholds import best_threshold
from tests.support import planted

BAGS, LABELS, TRUTH = planted(distance=3)
NEW, NEW_LABELS, _ = planted(seed=1, distance=3)
SCALER = StandardScaler().fit(np.concatenate(BAGS))
TRAIN, TEST = ([SCALER.transform(bag) for bag in bags] for bags in (BAGS, NEW))
X = np.concatenate(TRAIN)
GAMMA = 1 / np.median(pdist(X, "sqeuclidean"))


def rbf(a, b):
    return np.exp(-GAMMA * cdist(a, b, "sqeuclidean"))


def assert_scores(model, expected, atol=0.01):
    np.testing.assert_allclose(model.decision_function(NEW), expected, atol=atol)


def test_single_instance_and_supervised_are_plain_svms():
    supervised = mil.SupervisedSVM().fit(BAGS, LABELS, instance_labels=TRUTH)
    for model, labels, threshold in (
        (mil.SingleInstanceSVM().fit(BAGS, LABELS), np.repeat(LABELS, list(map(len, BAGS))), 0),
        (supervised, np.concatenate(TRUTH), supervised.threshold_),
    ):
        plain = SVC(gamma=GAMMA).fit(X, labels)
        assert_scores(model, [plain.decision_function(bag).max() - threshold for bag in TEST])
        scores = np.concatenate(model.score_instances(NEW))
        np.testing.assert_allclose(scores, plain.decision_function(np.concatenate(TEST)), atol=0.01)


def test_the_supervised_threshold_suits_all_rates_after_training_at_a_high_one():
    bags, labels, truth = planted(0, 75, 75, size=10, concept=9, distance=2.5)
    model = mil.SupervisedSVM().fit(bags, labels, instance_labels=truth)
    sets = [planted(concept, 50, 50, size=10, concept=concept, distance=2.5)[:2] for concept in (1, 3, 5, 7, 9)]
    new, new_labels = [bag for each, _ in sets for bag in each], np.concatenate([each for _, each in sets])
    at_zero = np.array([flags.any() for flags in model.predict_instances(new)])
    assert model.score(new, new_labels) >= np.mean(at_zero == new_labels) + 0.1
    assert model.score(*sets[1]) >= 0.8


@pytest.mark.parametrize(("most_witnesses", "expected"), [(1, 0.5), (10, 3.5)])
def test_more_witnesses_in_a_bag_allow_a_higher_threshold(most_witnesses, expected):
    # Three negative bags in four lie below 0.5 and all below 3.5, which misses half of the positive instances.
    scores = np.array([0.0, 0, 0, 3, 1, 2, 4, 5])
    assert best_threshold(scores, np.arange(8) >= 4, most_witnesses) == expected


def test_the_supervised_reference_needs_instance_labels():
    with pytest.raises(ValueError, match="instance_labels"):
        mil.SupervisedSVM().fit(BAGS, LABELS)


def test_the_set_kernel_is_its_definition():
    def gram(bags):
        return [[rbf(a, b).sum() / np.sqrt(rbf(a, a).sum() * rbf(b, b).sum()) for b in TRAIN] for a in bags]

    plain = SVC(kernel="precomputed").fit(gram(TRAIN), LABELS)
    assert_scores(mil.SetKernelSVM().fit(BAGS, LABELS), plain.decision_function(gram(TEST)))


def test_mind_is_its_definition():
    def embed(bags):
        return [[cdist(a, b, "sqeuclidean").min(axis=1).mean() for b in TRAIN] for a in bags]

    plain = make_pipeline(StandardScaler(), SVC(C=10 / len(TRAIN), kernel="linear")).fit(embed(TRAIN), LABELS)
    assert_scores(mil.MInD().fit(BAGS, LABELS), plain.decision_function(embed(TEST)))


def test_miles_is_its_definition():
    def embed(bags):
        return [rbf(bag, X).max(axis=0) for bag in bags]

    sparse_svm = LinearSVC(penalty="l1", tol=1e-5, max_iter=10**5, intercept_scaling=10)
    plain = make_pipeline(StandardScaler(with_std=False), sparse_svm).fit(embed(TRAIN), LABELS)
    model = mil.MILES().fit(BAGS, LABELS)
    assert_scores(model, plain.decision_function(embed(TEST)), atol=0.15)
    assert len(model.prototypes_) < len(X) / 10


def test_a_tuned_threshold_stops_one_false_instance_from_turning_a_bag():
    train, test = (planted(seed, 60, 60, size=20, concept=12, distance=3)[:2] for seed in (0, 1))
    plain, tuned = mil.InstanceMarginSVM().fit(*train), mil.TunedThreshold(mil.InstanceMarginSVM()).fit(*train)
    assert plain.predict(test[0]).mean() > 0.6
    assert tuned.threshold_ > 0
    assert tuned.score(*test) >= plain.score(*test) + 0.1


def test_the_best_threshold_lies_in_the_gap():
    assert best_threshold(np.array([5.0, 0, 1, 9, 3]), np.array([True, False, False, True, False])) == 4


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("learner", [mil.InstanceMarginSVM, mil.BagMarginSVM, mil.GammaRule, mil.SetKernelSVM])
def test_past_the_limit_the_approximation_is_used_and_ranks_as_well(learner, kernel, monkeypatch):
    train, test = (planted(seed, 50, 50, distance=4)[:2] for seed in (0, 1))
    exact = learner(kernel=kernel).fit(*train)
    monkeypatch.setattr(kernel_learner, "MAX_EXACT_INSTANCES", 500)
    rough = learner(kernel=kernel).fit(*train)
    assert (exact.approximate_, rough.approximate_) == (False, True)
    assert (
        roc_auc_score(test[1], rough.decision_function(test[0]))
        >= roc_auc_score(test[1], exact.decision_function(test[0])) - 0.02
    )


def test_the_linear_solver_agrees_with_liblinear():
    plain = LinearSVC(C=0.5 / 5, intercept_scaling=100, tol=1e-8).fit(X, np.concatenate(TRUTH))
    model = mil.SupervisedSVM(kernel="linear", approximate=True).fit(BAGS, LABELS, instance_labels=TRUTH)
    assert_scores(model, [plain.decision_function(bag).max() - model.threshold_ for bag in TEST])
