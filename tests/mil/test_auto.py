from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier

from hda_mil.mil import AutoMIL
from hda_mil.mil.auto import mixture
from hda_mil.mil.auto.forest import Forest
from hda_mil.mil.auto.holding_out import join_lookalikes
from hda_mil.mil.bags import Bags, as_bags
from tests.support import planted


@pytest.mark.parametrize("trained_on", [1, 4, 8])
def test_bags_of_any_rate_are_found_whatever_the_training_rate(trained_on):
    model = AutoMIL().fit(*planted(concept=trained_on, distance=8)[:2])
    for tested_on in (2, 8):
        bags, labels, truth = planted(seed=1, concept=tested_on, distance=8)
        assert model.score(bags, labels) >= 0.95
        assert np.mean(np.concatenate(model.predict_instances(bags)) == np.concatenate(truth)) >= 0.95


def test_a_difference_of_whole_bags_is_found_too():
    def wider(seed):
        bags, labels, _ = planted(seed, size=30, distance=0)
        return [bag * (1 + 0.4 * label) for bag, label in zip(bags, labels, strict=True)], labels

    assert AutoMIL().fit(*wider(0)).score(*wider(1)) >= 0.9


def test_its_validation_keeps_groups_together():
    bags, labels, _ = planted(distance=0)
    twins = bags * 2, np.tile(labels, 2)
    apart, together = (AutoMIL().fit(*twins, groups).member_aucs_ for groups in (None, np.arange(120) % 60))
    assert apart["summary forest"] > 0.85 > 0.7 > together["summary forest"]


def test_one_bag_of_each_class_is_enough_to_fit():
    bags, labels, _ = planted(positive=1, negative=1)
    assert AutoMIL().fit(bags, labels, groups=[0, 0]).predict(bags).tolist() == labels.tolist()


def assert_errs_little(model, bags, labels):
    predicted = model.predict(bags)
    assert predicted[labels == 0].mean() <= 0.15
    assert predicted[labels == 1].mean() >= 0.85


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(("positive", "negative"), [(90, 10), (10, 90)])
def test_the_share_of_positive_bags_does_not_move_the_decision(positive, negative, seed):
    design = {"concept": 2, "features": 10, "distance": 4.5}
    model = AutoMIL().fit(*planted(seed, positive, negative, **design)[:2])
    assert_errs_little(model, *planted(9, 100, 100, **design)[:2])


@pytest.mark.parametrize("witnesses", [2, 50])
def test_bags_25_times_the_training_size_are_decided_well(witnesses):
    model = AutoMIL().fit(*planted(0, 50, 50, concept=2, features=10)[:2])
    assert_errs_little(model, *planted(9, 60, 60, size=225, concept=witnesses, features=10)[:2])


def test_the_probability_is_above_a_half_just_for_positive_predictions():
    model = AutoMIL().fit(*planted(positive=10, negative=50, distance=2)[:2])
    bags = planted(1, distance=2)[0]
    assert 0 < model.predict(bags).mean() < 1
    assert ((model.predict_proba(bags)[:, 1] > 0.5) == model.predict(bags)).all()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(-8, 8), min_size=1, max_size=6))
def test_a_bags_ratio_is_the_sum_over_every_choice_of_witnesses(log_ratios):
    ratios = np.exp(log_ratios)
    choices = np.array(list(product([False, True], repeat=len(ratios))))[1:]  # the first has no witness
    expected = []
    for rate in mixture._RATES:
        chances = np.where(choices, rate, 1 - rate).prod(axis=1)
        expected.append(np.average(np.where(choices, ratios, 1).prod(axis=1), weights=chances))
    bag = Bags(np.zeros((len(ratios), 1)), np.array([len(ratios)]))
    assert mixture.log_ratios_of_bags(bag, np.array(log_ratios)) == pytest.approx(np.log(np.mean(expected)), abs=1e-8)


def test_a_forest_scores_as_scikit_learns():
    random = np.random.RandomState(0)
    X, new = random.normal(size=(2, 200, 9)).astype(np.float32)
    positive = X[:, 0] + random.normal(size=200) > 0.5
    X[100:110] = X[:10]  # twins with both labels make leaves that are not pure
    rows = np.vstack([X, new])
    theirs = ExtraTreesClassifier(500, random_state=3).fit(X, positive).predict_proba(rows)[:, 1]
    differences = np.abs(Forest.fit(X, positive, 500, seed=3).score(rows) - theirs)
    assert differences[:200].max() < 1e-6
    assert differences[200:].mean() < np.sqrt(2 * 0.25 / 500)  # the most that two such forests differ by chance


@pytest.mark.parametrize(("name", "value"), [("roots", -1), ("feature", 6), ("children", 0), ("children", 10**6)])
def test_a_forest_with_a_wrong_index_is_refused(name, value):
    forest = Forest.fit(np.eye(6), np.arange(6) < 3, 2, seed=0)
    getattr(forest, name)[0] = value
    with pytest.raises(ValueError, match="do not form trees"):
        forest.score(np.eye(6))


@pytest.mark.parametrize("concept", [1, 7])
def test_a_scenes_positive_and_negative_groups_are_held_out_together(concept):
    bags, labels, _ = planted(positive=40, negative=40, concept=concept, features=20)
    scenes = np.arange(80) % 5
    backgrounds = 2 * np.random.RandomState(1).normal(size=(5, 20))
    shifted = as_bags([bag + backgrounds[scene] for bag, scene in zip(bags, scenes, strict=True)])
    names = np.random.RandomState(2).permutation(10)[scenes + 5 * labels]
    joined = join_lookalikes(shifted, labels == 1, names)
    assert (np.equal.outer(joined, joined) == np.equal.outer(scenes, scenes)).all()
