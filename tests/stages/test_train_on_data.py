"""`train` on a folder of data, against a run of the same data."""

import tempfile

import numpy as np
import pytest
from PIL import Image

import hda_mil
from hda_mil.features.kinds.channels import ChannelFeatures
from tests.support import SMALL, SMALL_CHANGES, contents, sets

DEFECTS = hda_mil.Recipe().changed("source.classes=defect", "evaluate.kernels=rbf")


def write_pictures(folder, count, seed):
    """Noise of 100×60, which gives two windows. A defect is a white square."""
    random = np.random.RandomState(seed)
    for label in ("defect", "ok"):
        (folder / label).mkdir(parents=True)
        for number in range(count):
            pixels = random.randint(0, 160, (15, 25, 3), np.uint8).repeat(4, axis=0).repeat(4, axis=1)
            if label == "defect":
                pixels[20:40, 10:30] = 255
            Image.fromarray(pixels).save(folder / label / f"{random.bytes(4).hex()}{number}x.png")


def test_it_gives_the_model_that_a_run_gives_and_leaves_nothing_behind(scene, scene_model, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before = contents(scene)
    cli("train", scene, *sets(*SMALL_CHANGES), "--method", "MI-SVM", "--out", "my.model", "--jobs", 1)
    assert contents(tmp_path) == {"my.model": scene_model.read_bytes()}
    assert contents(scene) == before


def test_without_a_split_it_learns_from_every_picture(tmp_path):
    write_pictures(tmp_path / "pictures", 12, seed=0)
    write_pictures(tmp_path / "new", 5, seed=1)
    model = hda_mil.train(tmp_path / "pictures", recipe=DEFECTS, jobs=1)
    assert (model.held_out.positives, model.held_out.negatives) == (12, 12)
    table = hda_mil.predict(model, tmp_path / "new", tmp_path / "found", jobs=1).table()
    assert table.predicted.tolist() == [1] * 5 + [0] * 5


def test_the_datas_own_test_part_gets_no_features(tmp_path, monkeypatch):
    write_pictures(tmp_path / "train", 8, seed=0)
    write_pictures(tmp_path / "test", 5, seed=1)
    windows, describe = [], ChannelFeatures.describe

    def counting(kind, frames):
        vectors = describe(kind, frames)
        windows.append(len(vectors))
        return vectors

    monkeypatch.setattr(ChannelFeatures, "describe", counting)
    model = hda_mil.train(tmp_path, "MI-SVM", recipe=DEFECTS, jobs=1)
    assert (model.held_out.positives, model.held_out.negatives, sum(windows)) == (8, 8, 16 * 2)


@pytest.mark.parametrize("source", [{}, {"train": ["81"]}])
def test_one_video_is_enough(own_scene, source):
    for path in [*own_scene.rglob("*8[2-5].seq"), *own_scene.rglob("*8[2-5].txt")]:
        path.unlink()
    recipe = hda_mil.Recipe(source=source, bags=SMALL.bags, evaluate=SMALL.evaluate)
    assert hda_mil.train(own_scene, "set-kernel", recipe=recipe, jobs=1).held_out.positives == 18


@pytest.mark.parametrize("layout", ["grid", "random"])
def test_a_model_of_grey_pictures_is_not_misled_by_a_faint_tint(tmp_path, cli, layout):
    write_pictures(tmp_path / "pictures", 10, seed=0)
    write_pictures(tmp_path / "new", 3, seed=1)
    for path in tmp_path.rglob("*.png"):
        Image.open(path).convert("L").save(path)
    changes = sets("source.classes=defect", "evaluate.kernels=rbf", f"features.layout={layout}")
    printed = cli("train", tmp_path / "pictures", *changes, "--out", tmp_path / "model", "--jobs", 1)
    grey = hda_mil.predict(tmp_path / "model", tmp_path / "new", tmp_path / "found", jobs=1).table()
    for path in tmp_path.glob("new/*/*.png"):
        pixels = np.array(Image.open(path).convert("RGB"))
        pixels[..., 2] = np.minimum(pixels[..., 2], 253) + 2
        Image.fromarray(pixels).save(path)
    tinted = hda_mil.predict(tmp_path / "model", tmp_path / "new", tmp_path / "found", jobs=1).table()
    assert tinted.predicted.tolist() == [1, 1, 1, 0, 0, 0]
    assert tinted.equals(grey)
    assert "turned grey" in printed


def test_a_model_keeps_a_colour_that_only_the_object_has(tmp_path):
    write_pictures(tmp_path / "pictures", 8, seed=0)
    for path in tmp_path.rglob("*.png"):
        pixels = np.array(Image.open(path).convert("L").convert("RGB"))
        if path.parent.name == "defect":
            pixels[28:32, 18:22, 2] = 240
        Image.fromarray(pixels).save(path)
    assert not hda_mil.train(tmp_path / "pictures", "MI-SVM", recipe=DEFECTS, jobs=1).pictures.grey
