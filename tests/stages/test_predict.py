"""`predict` on pictures and video. The scene's annotations say where its people are."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import hda_mil
from hda_mil.cli import main
from hda_mil.formats.video.files import open_video
from hda_mil.models.applying import tiling_of
from hda_mil.report.predictions.heat_maps import _smooth_heat
from hda_mil.sources.dataset import read_dataset
from tests.formats.test_video import COUNT, cut_off, film, packets, wipe_inside
from tests.pictures import save
from tests.support import SMALL, contents

WINDOW = ["x", "y", "width", "height"]


@pytest.fixture(scope="module")
def camera(scene):
    """A test camera's file, and its annotated frames."""
    return next(scene.rglob("camera84.seq")), read_dataset(scene, SMALL.source).sequences["84"].frames


@pytest.fixture(scope="module")
def stills(camera):
    """A frame with a person, and an empty one."""
    video, frames = camera
    with_person = [frame.key for frame in frames if frame.clean_boxes]
    empty = next(frame.key for frame in frames if not frame.annotations)
    return list(map(Image.fromarray, open_video(video).read([with_person[len(with_person) // 2], empty])))


@pytest.fixture
def pictures(stills, tmp_path):
    for image, name in zip(stills, ("person.png", "empty.png"), strict=True):
        save(image, tmp_path / "pictures" / name)
    return tmp_path / "pictures"


def warmth(path):
    """Red less blue, in each pixel."""
    pixels = np.asarray(Image.open(path), int)
    return pixels[..., 0] - pixels[..., 2]


def test_a_video_gets_a_row_for_each_frame_and_windows_on_its_people(scene_model, camera, tmp_path, cli):
    video, frames = camera
    printed = cli("predict", scene_model, video, "--out", tmp_path)
    table = pd.read_csv(tmp_path / "predictions.csv")
    assert list(table) == ["file", "frame", "probability", "predicted", *WINDOW]
    assert table.frame.tolist() == list(range(len(frames)))
    assert set(table.file) == {str(video)}
    assert table.predicted.equals((table.probability > 0.5).astype(int))
    assert f"{table.predicted.sum()} of {len(frames)} frames are called positive" in printed

    clean = [frame for frame in frames if frame.clean_boxes]
    hits = [any(box.touches(type(box)(*table.loc[each.key, WINDOW])) for box in each.clean_boxes) for each in clean]
    assert np.mean(hits) > 0.9
    assert table.predicted[[frame.key for frame in clean]].mean() > 0.8
    assert table.predicted[[frame.key for frame in frames if not frame.annotations]].mean() < 0.2
    assert len(list(tmp_path.glob("heatmaps/*"))) == 50 < len(frames)


def test_the_number_of_jobs_changes_no_byte(scene_model, camera, pictures, tmp_path):
    for jobs in (1, 3):
        hda_mil.predict(scene_model, [pictures, camera[0]], tmp_path / str(jobs), jobs=jobs)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_the_heat_is_on_the_person_and_an_empty_picture_is_cold(scene_model, stills, pictures, tmp_path):
    done = hda_mil.predict(scene_model, pictures, tmp_path / "out")
    assert [path.name for path in done.heat_maps] == ["000001-empty.jpg", "000002-person.jpg"]
    empty, person = map(warmth, done.heat_maps)
    assert person.shape == stills[0].size[::-1]
    x, y, width, height = done.table().loc[1, WINDOW]
    assert person[y + height // 2, x + width // 2] > 80
    assert empty.max() < 10
    assert done.table().frame.isna().all()

    [alone] = hda_mil.predict(scene_model, pictures / "empty.png", tmp_path / "alone").heat_maps
    assert alone.read_bytes() == done.heat_maps[0].read_bytes()


def test_windows_are_in_the_pictures_own_pixels(scene_model, stills, pictures, tmp_path):
    model = hda_mil.load_model(scene_model)
    halving = replace(model, pictures=replace(model.pictures, scale=0.5))
    save(stills[0].resize([2 * side for side in stills[0].size], Image.Resampling.NEAREST), tmp_path / "double.png")
    [(_, single)] = hda_mil.predict(model, pictures / "person.png", tmp_path / "a").table().iterrows()
    [(_, double)] = hda_mil.predict(halving, tmp_path / "double.png", tmp_path / "b").table().iterrows()
    assert double[WINDOW].tolist() == (2 * single[WINDOW]).tolist()
    assert double.probability == single.probability


def test_turned_grey_deep_and_transparent_pictures_score_as_plain_ones(scene_model, stills, tmp_path):
    colour, grey, exif = stills[0], stills[0].convert("L"), Image.Exif()
    exif[0x0112] = 6
    save(colour, tmp_path / "in/colour.png")
    save(colour.convert("RGBA"), tmp_path / "in/colour-alpha.png")
    save(colour.transpose(Image.Transpose.ROTATE_90), tmp_path / "in/colour-turned.png", exif=exif)
    save(grey.convert("RGB"), tmp_path / "in/grey.png")
    save(grey, tmp_path / "in/grey-8.bmp")
    save(Image.fromarray(np.asarray(grey, np.uint16) * 257), tmp_path / "in/grey-16.png")
    table = hda_mil.predict(scene_model, tmp_path / "in", tmp_path / "out").table()
    assert table[["probability", *WINDOW]].round(9).value_counts().tolist() == [3, 3]


def test_what_cannot_be_scored_is_named_and_skipped(scene_model, stills, pictures, tmp_path):
    save(stills[0], pictures / "cut.jpg")
    os.truncate(pictures / "cut.jpg", 2000)
    save(stills[0].resize((200, 59)), pictures / "small.png")
    for name in ("no-video.mp4", "no-video.seq", "phone.heic", "notes.txt"):
        (pictures / name).write_text("words")
    (pictures / "gone.png").symlink_to("nowhere")
    bad = ["cut.jpg", "gone.png", "no-video.mp4", "no-video.seq", "phone.heic", "small.png"]

    result = CliRunner().invoke(main, ["predict", str(scene_model), str(pictures), "--out", str(tmp_path / "out")])
    assert result.exit_code == 3
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [f"Skipped {pictures / n}" for n in bad]
    assert all(name in (tmp_path / "out/report.html").read_text("utf-8") for name in bad)
    done = hda_mil.predict(scene_model, pictures, tmp_path / "out")
    assert [each.file.name for each in done.skipped] == bad
    assert done.table().file.tolist() == [str(pictures / "empty.png"), str(pictures / "person.png")]


@pytest.mark.parametrize(("name", "harm"), [("v.mp4", wipe_inside), ("v.MTS", cut_off), ("v.seq", cut_off)])
def test_a_damaged_video_gives_only_frames_that_are_right(scene_model, camera, tmp_path, name, harm):
    path = shutil.copy(camera[0], tmp_path / name) if name == "v.seq" else film(tmp_path / name)
    whole = hda_mil.predict(scene_model, path, tmp_path / "out").table()
    content = bytearray(path.read_bytes())
    harm(content, [(len(content) // 2, 0)] if name == "v.seq" else packets(path)[:90])
    path.write_bytes(content)

    done = hda_mil.predict(scene_model, path, tmp_path / "out")
    table, [skipped] = done.table(), done.skipped
    assert 0.3 * len(whole) < len(table) < len(whole)
    assert table.probability.tolist() == pytest.approx(whole.probability[table.frame].tolist())
    assert (COUNT - 1 in table.frame.tolist()) == (harm is wipe_inside)
    assert name in skipped.reason
    assert skipped.reason.endswith(f": {len(table)}.")


@pytest.mark.skipif(os.name != "posix", reason="needs odd names")
def test_names_never_collide_and_stay_text(scene_model, stills, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a/x.png", "b/x.png", "b/x.bmp", "=1+1.png", '<img src="x">, #%.png', "é" * 120 + ".png", "c:\\..\\d.png"]
    for name in [*names, "\udcff.png"]:
        save(stills[0], tmp_path / name)
    done = hda_mil.predict(scene_model, [*names, "\udcff.png", "a"], "out")
    assert done.table().file.tolist() == [*names, "\\udcff.png"]
    assert "\n'=1+1.png," in done.csv.read_text("utf-8")
    assert len(list(tmp_path.glob("out/heatmaps/*"))) == 8
    assert '<img src="x">' not in done.report.read_text("utf-8")
    assert "&lt;img src=" in done.report.read_text("utf-8")


def test_a_second_predict_leaves_nothing_stale_and_keeps_the_users_files(scene_model, pictures, camera, refused):
    out = pictures / "found"
    first = hda_mil.predict(scene_model, pictures, out)
    assert len(hda_mil.predict(scene_model, pictures, out).table()) == 2  # and not its own heat maps
    (out / "heatmaps/mine.jpg").write_text("mine")
    first.heat_maps[0].write_text("edited")
    assert "--overwrite" in refused("predict", scene_model, camera[0], "--out", out)

    with pytest.warns(UserWarning, match="kept"):
        done = hda_mil.predict(scene_model, camera[0], out, heat_maps="all", overwrite=True)
    assert len(done.heat_maps) == len(camera[1])
    assert set(out.glob("heatmaps/*")) == {*done.heat_maps, out / "heatmaps/mine.jpg"}
    assert (out / "kept/1/heatmaps" / first.heat_maps[0].name).read_text() == "edited"
    hda_mil.predict(scene_model, camera[0], out, heat_maps="none")
    assert list(out.glob("heatmaps/*")) == [out / "heatmaps/mine.jpg"]


def test_the_users_files_are_never_in_danger(scene_model, pictures, tmp_path, refused):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/predictions.csv").write_text("mine")
    assert "holds other files" in refused("predict", scene_model, pictures, "--out", tmp_path / "out")
    assert "is in the way" in refused("predict", scene_model, pictures, "--out", tmp_path / "out", "--overwrite")
    assert (tmp_path / "out/predictions.csv").read_text() == "mine"
    assert "holds the input" in refused("predict", scene_model, pictures, "--out", pictures, "--overwrite")


def test_pictures_beside_earlier_predictions_are_still_found(scene_model, pictures, tmp_path):
    shutil.copytree(pictures, tmp_path / "all/first")
    assert hda_mil.predict(scene_model, pictures, tmp_path / "all/first", heat_maps="all", overwrite=True).heat_maps
    found = hda_mil.predict(scene_model, tmp_path / "all", tmp_path / "out").table().file
    assert sorted(map(os.path.basename, found)) == ["empty.png", "person.png"]


def test_a_file_that_is_given_by_two_paths_has_one_row(scene_model, pictures, tmp_path, monkeypatch):
    monkeypatch.chdir(pictures)
    done = hda_mil.predict(scene_model, ["person.png", pictures / "person.png"], tmp_path / "out")
    assert done.table().file.tolist() == ["person.png"]


def test_a_learner_that_scores_no_instances_has_no_heat_maps(finished, pictures, tmp_path):
    done = hda_mil.predict(hda_mil.train(finished, "set-kernel"), pictures, tmp_path / "out", heat_maps="all")
    assert done.table()[WINDOW].isna().all(axis=None)
    assert not (tmp_path / "out/heatmaps").exists()
    assert "no heat maps" in done.report.read_text("utf-8")
    assert done.report.read_text("utf-8").count("<img") == 2


def test_a_model_that_cannot_get_its_features_is_refused(scene_model, pictures, tmp_path, refused):
    model = hda_mil.load_model(scene_model)
    older = replace(model.pictures, identity=model.pictures.identity | {"version": 0})
    for name, settings, message in (("old", older, "trained with version 0, not 1"), ("bags", None, "model for bags")):
        replace(model, pictures=settings).save(tmp_path / name)
        error = refused("predict", tmp_path / name, pictures, "--out", tmp_path / "out")
        assert error.startswith(f"Error: {tmp_path / name}: ")
        assert message in error
    assert "no such file" in refused("predict", scene_model, tmp_path / "absent", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_pages_that_get_no_prediction_are_named(scene_model, stills, tmp_path, suffix):
    person, empty = (each.copy() for each in stills)
    save(empty, tmp_path / f"in/one.{suffix}")
    save(empty.copy(), tmp_path / f"in/stack.{suffix}", save_all=True, append_images=[person])
    save(empty.copy(), tmp_path / "in/with-thumbnail.tif", save_all=True, append_images=[empty.reduce(4)])
    done = hda_mil.predict(scene_model, tmp_path / "in", tmp_path / "out", jobs=1)
    [(file, reason)] = done.skipped
    assert file.name == f"stack.{suffix}"
    assert "only the first has a prediction" in reason
    assert len(done.table()) == 3


def test_a_misspelt_keyword_is_refused(scene_model, pictures, tmp_path):
    with pytest.raises(TypeError, match="unexpected keyword argument 'heatmaps'"):
        hda_mil.predict(scene_model, pictures, tmp_path / "out", heatmaps="all")


@pytest.mark.parametrize("stride", [20, 40, 60])
def test_a_lesser_window_in_a_corner_is_drawn_colder_than_the_best(scene_model, stride):
    tiling = replace(tiling_of(hda_mil.load_model(scene_model), "model"), stride=stride, scale=1, exclude=())
    side, middle = tiling.window + 6 * stride, tiling.window // 2 + 3 * stride
    heat = np.zeros((7, 7), np.uint8)
    heat[3, 3], heat[0, 0] = 250, 175
    drawn = _smooth_heat(heat.ravel(), tiling, (side, side), (side, side))
    assert drawn[middle, middle] == pytest.approx(250, abs=2)
    assert drawn[: tiling.window, : tiling.window].max() == pytest.approx(175, abs=5)
