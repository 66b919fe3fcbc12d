"""Label noise changes some training bags' labels, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import hda_mil
from hda_mil.run.folder import RunFolder
from hda_mil.run.material import run_material
from tests.support import SMALL

ONE = SMALL.changed(
    "replicates=1", "bags.rates=[0.2, 0.8]", "evaluate.kernels=linear", "evaluate.methods=MI-SVM,supervised"
)
TRAINING = "manifests/replicate-00/training-20.csv"
TESTING = "manifests/replicate-00/testing.csv"


@pytest.fixture(scope="module")
def runs(scene, tmp_path_factory):
    """Without noise, and with it."""
    clean, noisy = (tmp_path_factory.mktemp("noise") / "run" for _ in range(2))
    hda_mil.build(scene, clean, ONE)
    hda_mil.extract_features(clean)
    hda_mil.evaluate(clean)
    hda_mil.run_study(scene, noisy, ONE.changed("bags.label_noise=0.3"))
    return clean, noisy


@pytest.mark.parametrize(("scheme", "name"), [("controlled", "training-20"), ("grid", "training")])
def test_more_noise_only_adds_wrong_labels(scene, tmp_path, scheme, name):
    recipe, file = ONE.changed(f"bags.scheme={scheme}", "bags.stride=200"), f"manifests/replicate-00/{name}.csv"
    hda_mil.build(scene, tmp_path / "0", recipe)
    clean, flipped_before = pd.read_csv(tmp_path / "0" / file), set()
    assert "true_label" not in clean
    for share in (0.1, 0.4):
        run = tmp_path / str(share)
        hda_mil.build(scene, run, recipe.changed(f"bags.label_noise={share}"))
        rows = pd.read_csv(run / file)
        assert rows.assign(bag_label=rows.true_label).drop(columns="true_label").equals(clean)
        assert (run / TESTING).read_bytes() == (tmp_path / "0" / TESTING).read_bytes()
        for label, bags in rows.groupby("bag_id").first().groupby("true_label"):
            assert abs((bags.bag_label != label).sum() - share * len(bags)) <= 0.5
        flipped = set(rows.bag_id[rows.bag_label != rows.true_label])
        assert flipped > flipped_before
        flipped_before = flipped
        assert hda_mil.verify(run) > 0


@pytest.mark.parametrize(("share", "wrong"), [(0.04, 0), (0.05, 2)])
def test_noise_that_rounds_to_no_bag_is_pointed_out(scene, tmp_path, recwarn, share, wrong):
    hda_mil.build(scene, tmp_path, ONE.changed("bags.train=[10, 10]", f"bags.label_noise={share}"))
    bags = pd.read_csv(tmp_path / TRAINING).groupby("bag_id").first()
    assert (bags.bag_label != bags.true_label).sum() == wrong
    assert any("changes no label" in str(warning.message) for warning in recwarn) == (wrong == 0)


def test_paired_rates_have_the_same_wrong_labels(runs):
    low, high = (pd.read_csv(runs[1] / f"manifests/replicate-00/training-{rate}.csv") for rate in (20, 80))
    assert low[["frame", "bag_label"]].equals(high[["frame", "bag_label"]])


def test_verify_counts_the_wrong_labels(runs, scene, tmp_path, refused):
    hda_mil.build(scene, tmp_path, manifests=runs[1])
    assert (tmp_path / TRAINING).read_bytes() == (runs[1] / TRAINING).read_bytes()
    rows = pd.read_csv(tmp_path / TRAINING)
    rows.assign(bag_label=rows.true_label).to_csv(tmp_path / TRAINING, index=False)
    assert "has 0 positive bags with the wrong label, and bags.label_noise makes 5" in refused("verify", tmp_path)


def test_learners_get_the_noise_and_the_supervised_reference_does_not(runs):
    for table, column in (("bag_scores", "score"), ("selection", "balanced_accuracy")):
        clean, noisy = (pd.read_csv(run / f"{table}.csv").set_index("method")[column] for run in runs)
        assert noisy["supervised"].equals(clean["supervised"])
        assert not noisy["bag-margin"].equals(clean["bag-margin"])


def test_the_report_counts_bags_as_they_are_and_tells_of_the_noise(runs):
    assert (runs[0] / "sets.csv").read_bytes() == (runs[1] / "sets.csv").read_bytes()
    assert "30% of the training bags were given the wrong label" in (runs[1] / "report.html").read_text("utf-8")


def test_exports_have_the_labels_that_learners_get(runs, tmp_path):
    rows = pd.read_csv(runs[1] / TRAINING)
    for format in ("csv", "mat"):
        data = hda_mil.load_bags(hda_mil.export(runs[1], format, tmp_path)[0])
        assert data.labels.tolist() == rows.groupby("bag_id").bag_label.first().tolist()
        assert np.concatenate(data.instance_labels).tolist() == rows.instance_label.tolist()
    assert loadmat(tmp_path / "replicate-00/training-20.mat")["true_label"].ravel().tolist() == rows.true_label.tolist()
    crops = pd.read_csv(hda_mil.export(runs[1], "crops", tmp_path)[0])
    assert crops.true_label.equals(crops.groupby(["set", "bag_id"]).instance_label.transform("max"))


def test_a_model_is_trained_on_the_same_frames_with_the_wrong_labels(runs):
    clean, noisy = (run_material(RunFolder(run), None, 1) for run in runs)
    assert np.array_equal(clean.frames.bags.X, noisy.frames.bags.X)
    assert (clean.data.labels != noisy.data.labels).sum() == 10


def test_test_size_holds_the_test_bags_while_the_training_bags_change(runs, scene, tmp_path):
    hda_mil.build(scene, tmp_path, ONE.changed("bags.size=12", "bags.test_size=10"))
    assert (tmp_path / TESTING).read_bytes() == (runs[0] / TESTING).read_bytes()
    assert set(pd.read_csv(tmp_path / TRAINING).groupby("bag_id").size()) == {12}
    assert hda_mil.verify(tmp_path) > 0
    with pytest.raises(hda_mil.InputError, match=r"needs bags\.test_size = 10 or more"):
        ONE.changed("bags.test_size=5")
