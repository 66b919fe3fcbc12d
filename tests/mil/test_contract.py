"""What every learner promises. Most of it is what users of other MIL packages ran into."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from hda_mil import mil
from tests.mil.extras import needs_deep
from tests.support import planted

BAGS, LABELS, TRUTH = planted()
NEW, NEW_LABELS, NEW_TRUTH = planted(seed=1)
INSTANCE_LEARNERS = [
    mil.InstanceMarginSVM(),
    mil.BagMarginSVM(),
    mil.GammaRule(),
    mil.SingleInstanceSVM(),
    mil.AutoMIL(),
]
LEARNERS = [*INSTANCE_LEARNERS, mil.SetKernelSVM(), mil.MILES(), mil.MInD(), mil.TunedThreshold(mil.BagMarginSVM())]
NEURAL_LEARNERS = [
    pytest.param(learner(), marks=needs_deep) for learner in (mil.ABMIL, mil.DSMIL, mil.CLAM, mil.TransMIL)
]


@pytest.fixture(params=[*LEARNERS, *NEURAL_LEARNERS], ids=lambda learner: type(learner).__name__)
def learner(request):
    return clone(request.param)


def scores_after(learner, change):
    return clone(learner).fit(change(BAGS), LABELS).decision_function(change(NEW))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("learner", INSTANCE_LEARNERS[:3], ids=str)
def test_the_papers_learners_find_a_planted_concept(learner, kernel):
    model = clone(learner).set_params(kernel=kernel).fit(BAGS, LABELS)
    assert model.score(NEW, NEW_LABELS) >= 0.9
    assert np.mean(np.concatenate(model.predict_instances(NEW)) == np.concatenate(NEW_TRUTH)) >= 0.9


def test_instance_scores_and_witnesses_are_one_call_away(learner):
    model = learner.fit(BAGS, LABELS)
    assert hasattr(model, "witnesses") != isinstance(model, mil.SetKernelSVM | mil.MILES | mil.MInD)
    if hasattr(model, "witnesses"):
        assert roc_auc_score(np.concatenate(NEW_TRUTH), np.concatenate(model.score_instances(NEW))) >= 0.95
        assert sum(flags[i] for flags, i in zip(NEW_TRUTH, model.witnesses(NEW), strict=True)) >= 29


def test_clones_pickles_and_refits_agree(learner):
    assert learner.fit(BAGS, LABELS) is learner
    scores = learner.decision_function(NEW)
    assert np.mean((scores > 0) == NEW_LABELS) >= 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(learner)).decision_function(NEW), scores)
    np.testing.assert_array_equal(learner.fit(NEW, NEW_LABELS).fit(BAGS, LABELS).decision_function(NEW), scores)
    np.testing.assert_allclose([learner.decision_function([bag[::-1]])[0] for bag in NEW[:5]], scores[:5], atol=1e-9)
    with pytest.raises(NotFittedError):
        clone(learner).predict(NEW)


def test_scikit_learns_tools_work_unchanged(learner):
    assert cross_val_score(learner, BAGS, LABELS, cv=3, scoring="roc_auc").mean() >= 0.95
    name = next(key for key in learner.get_params() if key.split("__")[-1] in ("C", "random_state"))
    assert GridSearchCV(learner, {name: [1, 10]}, cv=2).fit(BAGS, LABELS).score(NEW, NEW_LABELS) >= 0.9
    holes = [np.where(np.eye(*bag.shape), np.nan, bag) if i < 3 else bag for i, bag in enumerate(BAGS)]
    pipeline = make_pipeline(mil.PerInstance(SimpleImputer()), mil.PerInstance(PCA(2)), learner)
    assert pipeline.fit(holes, LABELS).score(NEW, NEW_LABELS) >= 0.85


@pytest.mark.parametrize("classes", [(-1, 1), ("no", "yes"), (False, True), (0.0, 1.0)])
def test_labels_come_back_as_they_were_given(learner, classes):
    classes = np.array(classes)
    predicted = learner.fit(BAGS, pd.Series(classes[LABELS], index=range(5, 65))).predict(NEW)
    assert predicted.tolist() == classes[clone(learner).fit(BAGS, LABELS).predict(NEW)].tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda bag: bag * [1e-12, 1, 1e3, 1e150, 1] + [0, 1e6, 0, 0, 0],
        lambda bag: np.column_stack([bag, np.full((len(bag), 20), 0.1)]),
        sparse.csr_matrix,
        pd.DataFrame,
        np.ndarray.tolist,
    ],
    ids=["scales", "constants", "sparse", "DataFrames", "lists"],
)
def test_the_same_bags_in_another_form_score_the_same(learner, change):
    changed = scores_after(learner, lambda bags: list(map(change, bags)))
    np.testing.assert_allclose(changed, scores_after(learner, list), atol=0.02)


def test_one_3d_array_is_a_list_of_bags(learner):
    cut = scores_after(learner, lambda bags: [bag[:8] for bag in bags])
    np.testing.assert_array_equal(scores_after(learner, lambda bags: np.stack([bag[:8] for bag in bags])), cut)


def test_mostly_duplicate_rows(learner):
    scores = scores_after(learner, lambda bags: [np.vstack([bag, np.zeros((25, 5))]) for bag in bags])
    assert roc_auc_score(NEW_LABELS, scores) >= 0.9


def test_bags_of_one_instance(learner):
    scores = scores_after(learner, lambda bags: [bag[[bag.sum(axis=1).argmax()]] for bag in bags])
    assert np.mean((scores > 0) == NEW_LABELS) >= 0.9


def test_bags_that_are_all_alike_give_finite_scores(learner):
    assert np.isfinite(scores_after(learner, lambda bags: [np.ones((2, 3)) for _ in bags])).all()


@pytest.mark.parametrize("concept", [2, 4])
def test_10_positive_bags_against_200(learner, concept):
    bags, labels, _ = planted(positive=10, negative=200, concept=concept, distance=8)
    new, new_labels, _ = planted(seed=1, concept=concept, distance=8)
    assert balanced_accuracy_score(new_labels, learner.fit(bags, labels).predict(new)) >= 0.85


@pytest.mark.parametrize("learner", [mil.BagMarginSVM, mil.SingleInstanceSVM, mil.SetKernelSVM, mil.MILES, mil.MInD])
def test_class_weight_moves_the_boundary(learner):
    bags, labels, _ = planted(distance=1.5)
    names = np.array(["no", "yes"])[labels]
    models = (learner(C=0.2, class_weight={name: 20}).fit(bags, names) for name in ("no", "yes"))
    few, many = (np.sum(model.predict(NEW + bags) == "yes") for model in models)
    assert few < many


def with_bag_7(bag):
    return [*BAGS[:7], bag, *BAGS[8:]]


@pytest.mark.parametrize(
    ("bags", "labels", "message"),
    [
        (BAGS, [1] * 60, "one class"),
        (with_bag_7(np.empty((0, 5))), LABELS, "Bag 7 is empty"),
        (with_bag_7([[0, 0, np.nan, 0, 0]]), LABELS, "Bag 7 holds NaN in instance 0, feature 2"),
        (with_bag_7([[0, 0, 0, 0, -np.inf]]), LABELS, "Bag 7 holds infinity"),
        (with_bag_7([[1, 2]]), LABELS, "Bag 7 has 2 features"),
        (with_bag_7([[1, 2], [3]]), LABELS, "Bag 7 is not a table"),
        (with_bag_7([1, 2, 3, 4, 5]), LABELS, "Bag 7 has shape"),
        (BAGS, TRUTH, "Bag 0 has a label for each instance"),
        (BAGS, np.concatenate(TRUTH), "a label for each instance"),
        (BAGS, [np.nan, *LABELS[1:]], "Bag 0 has no label"),
        (BAGS, np.arange(60) % 3, "OneVsRestClassifier"),
        (np.concatenate(BAGS), LABELS, "not one matrix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bags_are_named(learner, bags, labels, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(bags, labels)


def test_bags_of_another_width_are_refused_after_fit(learner):
    with pytest.raises(ValueError, match="Bag 0 has 4 features, but the training bags have 5"):
        learner.fit(BAGS, LABELS).predict([bag[:, :4] for bag in NEW])


@pytest.mark.parametrize(
    "setting", [{"C": 0}, {"kernel": "RBF"}, {"width": -1}, {"class_weight": {7: 1}}, {"alpha": 0}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        mil.GammaRule(**setting).fit(BAGS, LABELS)


def test_three_classes_through_one_vs_rest(learner):
    def three(bags, labels, truth):
        kinds = np.arange(len(bags)) % 3
        parts = zip(bags, truth, kinds, labels, strict=True)
        moved = [bag + np.outer(flags, 8 * np.eye(5)[kind]) for bag, flags, kind, _ in parts]
        return moved, np.array(["ant", "bee", "cat"])[kinds]

    train, test = (three(*planted(seed, positive=60, negative=0, distance=0)) for seed in (0, 1))
    assert OneVsRestClassifier(learner).fit(*train).score(*test) >= 0.9


def test_a_positive_word_that_sorts_first_is_still_the_concept(learner):
    words = np.array(["non-musk", "musk"])
    model, plain = clone(learner).fit(BAGS, words[LABELS]), learner.fit(BAGS, LABELS)
    assert (model.classes_.tolist(), model.positive_class_) == (["musk", "non-musk"], "musk")
    assert model.predict(NEW).tolist() == words[plain.predict(NEW)].tolist()
    assert get_scorer("roc_auc")(model, NEW, words[NEW_LABELS]) == pytest.approx(
        get_scorer("roc_auc")(plain, NEW, NEW_LABELS)
    )


def test_columns_in_another_order_are_refused(learner):
    frames = [pd.DataFrame(bag, columns=list("abcde")) for bag in BAGS]
    with pytest.raises(ValueError, match="Bag 7 has other columns"):
        learner.fit([*frames[:7], frames[7].iloc[:, ::-1], *frames[8:]], LABELS)
    with pytest.raises(ValueError, match="other columns than the training bags"):
        learner.fit(frames, LABELS).predict([frames[0].iloc[:, ::-1]])
