import numpy as np
import pytest

from hda_mil.mil import AutoMIL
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
