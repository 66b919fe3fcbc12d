"""Bags of a size that training never met, against scoring each piece by itself."""

from dataclasses import replace

import numpy as np
import pytest

import hda_mil


@pytest.mark.parametrize("with_shortlist", [True, False])
def test_one_pass_gives_what_each_piece_gives_alone(scene_model, finished, with_shortlist):
    model = hda_mil.load_model(scene_model)
    model = model if with_shortlist else replace(model, shortlist=None)
    windows = np.concatenate(hda_mil.load_bags(finished / "features/replicate-00/testing.npz").bags)
    bags = [windows[-3:], windows[:40], np.concatenate([windows, windows[::-1] * 0.9])]
    assert len(bags[1]) < model.sizes.smallest <= model.sizes.largest < len(bags[2])

    log_odds, scores = model.score_bags_and_instances(bags)
    alone = np.concatenate([model.decision_function(model.sizes.pieces(bag)) for bag in bags])
    assert log_odds == pytest.approx(model.sizes.pooled(alone, np.array(list(map(len, bags)))))
    assert np.concatenate(scores) == pytest.approx(np.concatenate(model.learner.score_instances(bags)))


@pytest.mark.parametrize("counts", [(3, 40, 900), (640, 640)])
def test_rough_instance_scores_leave_the_log_odds_as_they_are(scene_model, finished, counts):
    model = hda_mil.load_model(scene_model)
    model = model if len(set(counts)) > 1 else replace(model, sizes=None)
    windows = np.concatenate(hda_mil.load_bags(finished / "features/replicate-00/testing.npz").bags)
    random = np.random.RandomState(0)
    bags = [windows[random.randint(len(windows), size=count)] for count in counts]

    log_odds, scores = model.score_bags_and_instances(bags, rough=True)
    assert log_odds == pytest.approx([model.decision_function([bag])[0] for bag in bags], abs=1e-9)
    rough, exact = np.concatenate(scores), np.concatenate(model.score_instances(bags))
    assert 0 < np.abs(rough - exact).max() < 1e-3
