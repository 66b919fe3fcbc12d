"""The report says only what is so in its run."""

import html
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hda_mil
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.rates.curves import Curve
from hda_mil.evaluation.stored import StoredStudy
from hda_mil.evaluation.unit_counts import count_units
from hda_mil.manifests.index import read_index
from hda_mil.report.basis import interval_note
from hda_mil.report.crossval.tables import metrics_table
from hda_mil.report.rates import published
from hda_mil.report.rates.trends import sentences
from hda_mil.sampling.settings import BagSettings
from tests.support import SMALL


def words(run):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", (run / "report.html").read_text("utf-8"))).split())


def curve(C, low, high, **changes):
    points = [Estimate(0.6, 0.5, 0.7), Estimate(0.8, 0.7, 0.9)]
    slope = Estimate((low + high) / 2, low, high)
    return Curve("gamma-rule", C, "bag", "accuracy", [0.1, 0.9], points, slope, [0, 0], ("rbf",))._replace(**changes)


def answer(main, *sweep):
    [(_, text)] = sentences([main], list(sweep))
    return text


@pytest.mark.parametrize("kernels", [("linear",), ("rbf", "linear")])
def test_a_sweep_under_another_kernel_is_named_as_such(kernels):
    text = answer(curve(None, 0.1, 0.4, kernels=kernels), curve(1, 0.1, 0.3), curve(10, 0.1, 0.3))
    assert "holds" not in text
    assert text.endswith("With the kernel fixed to RBF, it also rises at each C.")


@pytest.mark.parametrize("one_class", [[1, 1], [0.2, 0]])
def test_models_that_predict_one_class_confirm_nothing(one_class):
    text = answer(curve(None, -0.1, 0.1), curve(0.1, -0.1, 0.1, one_class=one_class), curve(1, -0.1, 0.1))
    assert "holds" not in text
    assert text.endswith("no clear trend at C = 1. At least one model calls every bag the same at C = 0.1.")


@pytest.mark.parametrize(
    ("blind", "expected"),
    [
        (curve(None, -0.1, 0.1, one_class=[1, 1]), "it says nothing about the rate"),
        (curve(None, -0.1, 0.1, unchanged=True), "within ±1.0 points for each 0.1 of rate could have gone unseen"),
        (curve(None, -0.5, 0.6), "too small to say whether the rate matters"),
    ],
)
def test_no_clear_trend_is_no_finding_where_none_could_be_seen(blind, expected):
    text = answer(blind, blind._replace(C=1))
    assert expected in text
    assert "no clear trend" not in text
    assert "holds" not in text


def test_a_narrow_interval_is_not_rounded_to_nothing():
    assert "(95% interval −0.02 to +0.03)" in answer(curve(None, -0.002, 0.003))


def note(finished, places):
    """For positive and negative test bags from these frames of a video whose episodes have 100 frames each."""
    rows = [(label, "video", str(frame)) for label, frames in zip((1, 0), places, strict=True) for frame in frames]
    index = read_index(finished / "manifests").model_copy(update={"episodes": {"video": list(range(0, 2000, 100))}})
    return note_of(index, rows)


def note_of(index, rows):
    testing = pd.DataFrame(rows, columns=["bag_label", "sequence", "frame"])
    testing = testing.assign(replicate=0, bag_id=testing.index, instance_label=testing.bag_label)
    study = StoredStudy(index, {}, testing, testing)
    return interval_note(count_units(study.test_bags, study.units), index.replicates)


EVEN, OTHER = list(range(0, 600, 50)), list(range(1000, 1600, 50))  # two frames from each of six episodes


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ((EVEN, OTHER), "from 6 episodes. An episode"),
        ((EVEN, [frame + 1 for frame in EVEN]), "Both classes draw on 6 of these."),
        (([*EVEN, *range(1, 9)], OTHER), "1 of them had to be cut into 2 blocks of time, which are among the 13 units"),
        ((EVEN, range(1000, 1012)), "1 of them had to be cut into 6 blocks of time, which are among the 12 units"),
    ],
)
def test_an_episode_is_called_one_unit_only_if_none_was_cut(finished, places, expected):
    text = note(finished, places)
    assert expected in text
    assert ("Each is one unit" in text) == ("cut" not in expected)
    assert ("these recordings only" in text) == ("cut" in expected)


def test_a_group_of_stills_is_one_unit_across_folders_and_classes(finished):
    """One large group, and in each folder five other pictures, whose names the folders share."""
    rows = [(label, folder, f"{number}.png") for label, folder in ((1, "a"), (0, "b")) for number in range(15)]
    group = [(folder, f"{number}.png") for folder in "ab" for number in range(10)]
    index = read_index(finished / "manifests").model_copy(update={"episodes": {}, "groups": [group]})
    text = note_of(index, rows)
    assert text.count("6 groups of 15 pictures in all") == 2
    assert "Both classes draw on 1 of these." in text
    assert "Each is one unit" in text


@pytest.mark.parametrize("own_features", [False, True])
def test_the_rectangles_are_claimed_only_for_our_features(own_features):
    index = SimpleNamespace(replicates=1, bags=BagSettings(size=(5, 20), rates=(0.5,), negatives="background"))
    findings = SimpleNamespace(index=index, kernels_tried={"rbf"}, methods=["gamma-rule"])
    text = " ".join(published.differences(findings, "function" if own_features else "channels"))
    assert ("600 rectangles" in text) != own_features
    assert "Bags have 5 to 20 windows" in text
    assert not re.search("MI-SVM|kernel|All rates|draws", text)


class AlwaysPositive:
    """Gives no scores, and has an `alpha_` that is no rate."""

    alpha_ = 7.0

    def fit(self, bags, labels):
        return self

    def predict(self, bags):
        return np.ones(len(bags), int)


def test_a_users_estimator_gets_nothing_that_is_true_only_of_ours(own_run):
    hda_mil.evaluate(own_run, "methods=set-kernel", "select=each-rate", estimators={"mine": AlwaysPositive()})
    hda_mil.write_report(own_run)
    text = words(own_run)
    assert "mine. At every rate it calls every bag the same" in text
    assert "does not make the user’s own estimators: mine." in text
    assert "chosen anew at each rate" in text
    assert "not that the score is certain" in text
    assert not re.search("MI-SVM is|Supervised|α|no kernel|for windows", text)
    table = pd.read_csv(own_run / "tables/table-3.csv")
    assert table[table.Method == "mine"].Measure.tolist() == ["bag accuracy"]


def test_one_rate_and_one_replicate_have_no_slopes_means_or_growth(scene, tmp_path):
    changes = "replicates=1", "bags.rates=0.5", "bags.test=[3, 3]", "evaluate.methods=sum-rule", "evaluate.kernels=rbf"
    hda_mil.run_study(scene, tmp_path, SMALL.changed(*changes))
    text = words(tmp_path)
    assert "Sum rule: the out-of-fold estimate" in text
    assert not re.search("γ-rule|95%|over replicates|A slope|slope at|grows|lowest", text)


def write_stills(folder, count):
    """Pictures of noise, every other one with a white square, in YOLO's format. Half of them are for testing."""
    random = np.random.RandomState(0)
    for name in ("images/train", "images/val", "labels/train", "labels/val"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("person\n")
    for number in range(count):
        pixels = np.kron(random.randint(90, size=(12, 16, 3)), np.ones((10, 10, 1))).astype(np.uint8)
        if number % 2:
            pixels[30:90, 10:70] = 255
        part = "train" if number < count / 2 else "val"
        Image.fromarray(pixels).save(folder / f"images/{part}/p{number}.png")
        (folder / f"labels/{part}/p{number}.txt").write_text("0 0.25 0.5 0.375 0.5\n" if number % 2 else "")


def test_six_easy_pictures_a_class_give_no_certainty(tmp_path):
    write_stills(tmp_path / "data", 24)
    sizes = "bags.train=[6, 6]", "bags.test=[6, 6]", "bags.size=4", "bags.window=20", "bags.test_rates=0.5"
    changes = "replicates=2", "bags.rates=[0.25, 0.75]", "evaluate.methods=MI-SVM", "evaluate.kernels=linear"
    hda_mil.run_study(tmp_path / "data", tmp_path / "run", hda_mil.Recipe().changed(*sizes, *changes))
    text = words(tmp_path / "run")
    assert "positive bags come from 6 pictures, and its negative bags from 6 pictures. Each is one unit" in text
    assert not re.search("no clear trend|holds at every|episode|blocks", text)
    for name, least in (("curves", 0.3), ("slopes", 0.05), ("slopes-by-cost", 0.05)):
        table = pd.read_csv(tmp_path / f"run/tables/{name}.csv")
        assert (table.High - table.Low).min() > least


def test_one_repeat_has_no_deviation():
    results = pd.DataFrame({"repeat": 0, "method": "miles", "level": "bag", "metric": ["accuracy"], "value": 0.8})
    assert "±" not in str(metrics_table(results))
