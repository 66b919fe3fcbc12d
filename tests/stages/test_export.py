import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy import io

import hda_mil
from hda_mil.formats.video.seq import SeqFile
from tests.support import SMALL, contents, edit

SET = "replicate-01/training-50"


@pytest.fixture
def stored(finished):
    return hda_mil.load_bags(finished / f"features/{SET}.npz")


@pytest.mark.parametrize("format", ["csv", "arff", "mat"])
def test_files_read_back_equal(own_run, stored, tmp_path, cli, format):
    assert len(cli("export", own_run, "--format", format, "--out", tmp_path / "out").splitlines()) == 10
    back = hda_mil.load_bags(tmp_path / f"out/{SET}.{format}")
    np.testing.assert_array_equal(back.bags, stored.bags)
    assert (back.labels.tolist(), back.bag_ids.tolist()) == (stored.labels.tolist(), stored.bag_ids.tolist())
    other_readers = {
        "csv": lambda path: np.loadtxt(path, delimiter=",")[:, 2:],
        "arff": lambda path: np.concatenate([bag.tolist() for bag in io.arff.loadarff(path)[0]["bag"]]),
        "mat": lambda path: io.loadmat(path)["X"],
    }
    np.testing.assert_array_equal(other_readers[format](tmp_path / f"out/{SET}.{format}"), np.concatenate(stored.bags))
    np.testing.assert_array_equal(back.instance_labels, stored.instance_labels)
    np.testing.assert_array_equal(back.groups, stored.groups)


def test_torchmil_has_a_file_a_bag_in_each_folder(own_run, stored, tmp_path):
    for _ in range(2):
        hda_mil.export(own_run, "torchmil", tmp_path / "out")
    rows = pd.read_csv(own_run / f"manifests/{SET}.csv")
    expected = {
        "features": stored.bags,
        "labels": stored.labels,
        "inst_labels": stored.instance_labels,
        "corners": rows[["x", "y"]].to_numpy().reshape(36, 10, 2),
        "coords": rows[["x", "y"]].to_numpy().reshape(36, 10, 2) / 60,
    }
    for name, arrays in expected.items():
        np.testing.assert_array_equal(list(map(np.load, sorted((tmp_path / "out" / SET / name).iterdir()))), arrays)


def test_crops_are_the_windows_pixels(scene, own_run, tmp_path):
    [index] = hda_mil.export(own_run, "crops", tmp_path / "out")
    rows = pd.read_csv(index)
    assert len(rows) == 2 * (4 * 360 + 240)
    assert (
        rows.file.nunique()
        == len(rows.groupby(["sequence", "frame", "x", "y"]))
        == len(list(tmp_path.rglob("*/crops/*/*.png")))
    )
    for row in rows[::211].itertuples():
        [frame] = SeqFile(scene / f"hda_image_sequences_matlab/camera{row.sequence}.seq").read([row.frame])
        crop = cv2.imread(str(index.parent / row.file), cv2.IMREAD_COLOR_RGB)
        np.testing.assert_array_equal(crop, frame[row.y : row.y + 60, row.x : row.x + 60])


def test_a_folder_of_other_files_is_left_alone(own_run, tmp_path, refused):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/index.csv").write_text("mine")
    assert "--overwrite" in refused("export", own_run, "--format", "crops", "--out", tmp_path / "out")
    assert contents(tmp_path / "out") == {"index.csv": b"mine"}


def test_a_function_on_crops_stands_in_for_the_channels(own_run, tmp_path):
    before = hda_mil.evaluate(own_run)
    hda_mil.extract_features(
        own_run, describe=lambda crops: np.hstack([crops.mean(axis=(1, 2)), crops.std(axis=(1, 2))])
    )
    assert hda_mil.extract_features(own_run) == []  # they may have taken hours
    after = hda_mil.evaluate(own_run)
    assert after.shape == before.shape
    assert not after.equals(before)
    assert after.query("metric == 'auc' and level == 'instance'").value.mean() > 0.7
    assert hda_mil.load_bags(hda_mil.export(own_run, "csv", tmp_path / "out")[0]).bags[0].shape == (10, 6)
    with pytest.raises(hda_mil.InputError, match="a vector of finite numbers for each crop"):
        hda_mil.extract_features(own_run, describe=lambda crops: crops)
    edit(own_run / "recipe.toml", '"random"', '"grid"')
    with pytest.raises(hda_mil.InputError, match="came from your own function"):
        hda_mil.extract_features(own_run)
    shutil.rmtree(own_run / "features")
    assert hda_mil.load_bags(hda_mil.extract_features(own_run)[0]).bags[0].shape == (10, 600)


def test_another_runs_export_is_replaced_whole_and_only_on_request(scene, own_run, tmp_path, cli, refused):
    command = ["export", own_run, "--format", "csv", "--out", tmp_path / "out"]
    cli(*command)
    (tmp_path / "out/replicate-01/notes.txt").write_text("mine")
    hda_mil.build(scene, own_run, SMALL.changed("replicates=1", "bags.rates=0.3"), overwrite=True)
    hda_mil.extract_features(own_run)
    assert "other manifests" in refused(*command)
    cli(*command, "--overwrite")
    assert sorted(path.stem for path in tmp_path.glob("out/*/*.csv")) == ["testing", "training-30", "training-cl"]
    assert (tmp_path / "out/replicate-01/notes.txt").exists()
