import json
import shutil

import numpy as np
import pandas as pd
import pytest
import simplejpeg

import hda_mil
from hda_mil.features.channels import channels
from hda_mil.features.kinds import KINDS
from hda_mil.features.kinds.base import FeatureKind
from hda_mil.features.kinds.channels import ChannelFeatures
from hda_mil.features.plan import crops
from hda_mil.formats.video import seq
from tests.support import SMALL, contents, edit

VIDEO = "hda_image_sequences_matlab"


def test_each_row_is_its_manifest_rows_window(scene, finished):
    rows = pd.read_csv(finished / "manifests/replicate-01/training-50.csv")
    stored = dict(np.load(finished / "features/replicate-01/training-50.npz"))
    assert (stored["X"].dtype, stored["X"].shape) == (np.float32, (360, 600))
    for column in ("bag_id", "bag_label", "instance_label", "group"):
        assert stored[column].tolist() == rows[column].tolist()
    for row in rows[::37].itertuples():
        [pixels] = seq.SeqFile(scene / VIDEO / f"camera{row.sequence}.seq").read([row.frame])
        window = channels(pixels)[row.y :, row.x :]
        expected = [window[y : y + h, x : x + w, channel].mean() for channel, x, y, w, h in stored["rectangles"]]
        np.testing.assert_allclose(stored["X"][row.Index], expected, atol=1e-5)


def test_each_frame_is_decoded_once(scene, tmp_path, monkeypatch):
    hda_mil.build(scene, tmp_path, SMALL)
    decoded, decode = [], seq.decode
    monkeypatch.setattr(seq, "decode", lambda content, place: decoded.append(place) or decode(content, place))
    hda_mil.extract_features(tmp_path)
    rows = pd.concat(map(pd.read_csv, tmp_path.glob("manifests/*/*.csv")))
    assert len(decoded) == len(rows.groupby(["sequence", "frame"]))


def test_manifests_and_video_alone_give_the_same_bytes(finished, own_scene, tmp_path, cli):
    shutil.copytree(finished / "manifests", tmp_path / "copy/manifests")
    shutil.rmtree(own_scene / "hda_annotations")
    cli("features", tmp_path / "copy", "--data", own_scene, "--jobs", 1)
    assert contents(tmp_path / "copy/features") == contents(finished / "features")


def test_only_what_changed_is_made_again(own_run, own_scene):
    assert hda_mil.extract_features(own_run) == []
    damaged = own_run / "features/replicate-00/testing.npz"
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert hda_mil.extract_features(own_run) == [damaged]
    edit(own_run / "recipe.toml", '"random"', '"grid"')
    assert len(hda_mil.extract_features(own_run)) == 10


def test_video_encoded_anew_makes_the_features_stale(own_run, own_scene, refused):
    hda_mil.extract_features(own_run, own_scene)
    before, path = contents(own_run / "features"), own_scene / VIDEO / "camera84.seq"
    jpegs = [simplejpeg.encode_jpeg(frame, quality=60) for frame in seq.SeqFile(path).read(range(68))]
    with path.open("wb") as file:
        seq.write_seq(file, (640, 480), 68, jpegs)
    (own_scene / VIDEO / "camera82.seq").rename(own_scene / "away")  # which must not hide that
    assert "hda-mil features" in refused("evaluate", own_run)
    (own_scene / "away").rename(own_scene / VIDEO / "camera82.seq")
    hda_mil.extract_features(own_run)
    assert not list(own_run.glob("re[sp]*"))  # results and report
    assert contents(own_run / "features")["replicate-00/testing.npz"] != before["replicate-00/testing.npz"]


@pytest.mark.parametrize("command", ["features", "evaluate"])
def test_an_edited_manifest_is_refused(own_run, refused, command):
    edit(own_run / "manifests/replicate-00/testing.csv", ",60,60,1,", ",60,60,0,")
    assert "testing.csv: was edited" in refused(command, own_run)


def test_without_video_it_says_how_to_get_it(shared, tmp_path, cli, refused):
    cli("build", shared / "hda", "--out", tmp_path, "--set", "replicates=1")
    message = refused("features", tmp_path)
    assert "camera50.seq" in message
    assert "on request" in message


def test_a_cut_off_video_leaves_no_file(own_scene, tmp_path, refused):
    hda_mil.build(own_scene, tmp_path / "run", SMALL)
    before, video = contents(tmp_path / "run"), own_scene / VIDEO / "camera85.seq"
    video.write_bytes(video.read_bytes()[:-5000])
    assert "camera85.seq: frame 67" in refused("features", tmp_path / "run")
    assert contents(tmp_path / "run") == before


def test_frames_of_another_size_are_refused(shared, own_run, own_scene, refused):
    shutil.copy(shared / "walkers" / VIDEO / "camera93.seq", own_scene / VIDEO / "camera81.seq")
    assert "is 1280×800, but the manifests were made for 640×480" in refused("features", own_run, "--data", own_scene)


def test_a_features_file_says_what_made_it_and_a_new_version_is_made_again(own_run, monkeypatch):
    made_by = json.loads(np.load(own_run / "features/replicate-00/testing.npz")["made_by"].item())
    assert made_by == {"kind": "channels", "layout": "random", "version": 1}
    monkeypatch.setattr(ChannelFeatures, "version", 2)
    assert len(hda_mil.extract_features(own_run)) == 10


class MeanColour(FeatureKind):
    name = "mean-colour"

    def describe(self, frames):
        return np.concatenate([crops(*frame, self.window).mean(axis=(1, 2), dtype=np.float32) for frame in frames])


def test_a_new_kind_is_one_class_and_one_line(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "mean-colour", f"{__name__}:MeanColour")
    recipe = SMALL.changed("features.kind=mean-colour", "replicates=1", "evaluate.methods=set-kernel")
    hda_mil.run_study(scene, tmp_path, recipe)
    assert hda_mil.load_bags(tmp_path / "features/replicate-00/testing.npz").bags[0].shape == (10, 3)
