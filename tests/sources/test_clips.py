"""The formats of video, and the frames beside them."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.formats.video.seq import SeqFile
from hda_mil.sources.dataset import read_dataset
from tests.support import SMALL, contents, sets

FEW = Recipe().changed("replicates=1", "bags.train=[6, 6]", "bags.test=[6, 6]", "source.unlisted=empty")
VIDEO = "hda_image_sequences_matlab"


def film(path, count=40):
    """Frame n is grey, at level 5n."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (400, 240))
    for number in range(count):
        writer.write(np.full((240, 400, 3), 5 * number, np.uint8))
    writer.release()


@pytest.fixture
def clips(tmp_path):
    (data := tmp_path / "données").mkdir()
    film(data / "hall.mp4")
    film(data / "yard.avi")
    rows = [f"{video},{frame},7,{frame},20,150,200" for video in ("hall.mp4", "yard") for frame in range(10, 25)]
    (data / "boxes.csv").write_text("\n".join(["video,frame,track,x,y,w,h", *rows]))
    return data


def test_mot17_says_what_is_missing_and_its_printed_recipe_runs(shared, tmp_path, cli):
    printed = cli("inspect", shared / "mot17")
    assert "seqinfo.ini counts 600 frames, but only 4 are there" in printed
    assert "There are no empty frames" in printed
    (tmp_path / "fits.toml").write_text(printed[printed.index("# A recipe") :])
    cli("run", shared / "mot17", "--recipe", tmp_path / "fits.toml", "--out", tmp_path / "run", *sets("replicates=2"))
    assert cli("verify", tmp_path / "run").startswith("OK")
    for (sequence, frame), bag in pd.read_csv(tmp_path / "run/manifests/replicate-01/training-cl.csv").groupby(
        ["sequence", "frame"]
    ):
        truth = np.loadtxt(shared / "mot17" / sequence / "gt/gt.txt", delimiter=",")
        people = truth[(truth[:, 0] == frame + 1) & np.isin(truth[:, 7], [1, 2, 7, 8, 12])]
        assert bag.bag_id.nunique() == 1
        for x, y, label in zip(bag.x + 1, bag.y + 1, bag.instance_label, strict=True):
            left, top, width, height, used, _, visible = people[:, 2:].T
            touched = (left - 60 < x) & (x < left + width) & (top - 60 < y) & (y < top + height)
            assert touched.any() == label
            assert (used[touched] == 1).all()
            assert (visible[touched] >= 0.8).all()


def test_mot17s_three_copies_of_a_video_never_meet(shared, tmp_path, refused):
    for name in ("MOT17-09-DPM", "MOT17-09-SDP"):
        shutil.copytree(shared / "mot17/MOT17-09-FRCNN", tmp_path / name)
    assert list(read_dataset(tmp_path, Recipe().source).sequences) == ["MOT17-09-DPM"]
    changes = sets("source.train=MOT17-09-DPM", "source.test=MOT17-09-SDP")
    assert "its copy" in refused("build", tmp_path, "--out", tmp_path / "run", *changes)


def test_csv_beside_ordinary_video_gets_the_right_frames(clips, tmp_path):
    hda_mil.build(clips, tmp_path / "run", FEW)
    hda_mil.extract_features(tmp_path / "run", describe=lambda crops: crops.mean(axis=(1, 2)))
    for name in ("training-50", "testing"):
        rows = pd.read_csv(tmp_path / f"run/manifests/replicate-00/{name}.csv")
        grey = np.load(tmp_path / f"run/features/replicate-00/{name}.npz")["X"].mean(axis=1)
        errors = grey - 5 * rows.frame
        assert np.ptp(errors) < 5
        assert abs(errors.mean() + 2) < 2.5  # the codec darkens a little
        assert set(rows.sequence) < {"hall", "yard"}


def test_unlisted_frames_are_not_taken_for_empty(clips, cli):
    assert 'set source.unlisted = "empty"' in cli("inspect", clips)
    assert [each["frames"] for each in hda_mil.inspect(clips).sequences] == [15, 15]


def test_video_shorter_than_its_boxes_is_refused(clips):
    film(clips / "hall.mp4", 20)
    with pytest.raises(InputError, match=r"hall\.mp4: ends before frame 20"):
        hda_mil.inspect(clips)


def test_one_video_cannot_be_both_parts(clips, tmp_path):
    (clips / "boxes.csv").write_text("video,frame,x,y,w,h\nhall,3,1,1,99,99\n")
    with pytest.raises(InputError, match="a sequence each"):
        hda_mil.build(clips, tmp_path / "run")


def test_frames_from_0_or_from_1_are_never_guessed(tmp_path):
    for number in (1, 2, 3):
        cv2.imwrite(str(tmp_path / f"f{number}.png"), np.zeros((99, 99), np.uint8))
    (tmp_path / "boxes.csv").write_text("frame,x,y,w,h\n2,1,1,70,70\n")
    with pytest.raises(InputError, match=r"source\.first_frame"):
        hda_mil.inspect(tmp_path)
    [footage] = read_dataset(tmp_path, Recipe().changed("source.first_frame=1").source).sequences.values()
    assert ([frame.key for frame in footage.frames], footage.first_number) == ([1], 1)


def test_cvat_tracks(tmp_path):
    film(tmp_path / "hall.mp4")
    shapes = "".join(f'<box frame="{n}" outside="{n // 7}" xtl="1" ytl="2" xbr="31" ybr="42"/>' for n in (5, 6, 7))
    meta = "<meta><task><size>40</size><source>hall.mp4</source></task></meta>"
    (tmp_path / "a.xml").write_text(f'<annotations>{meta}<track id="3" label="person">{shapes}</track></annotations>')
    frames = read_dataset(tmp_path, Recipe().source).sequences["hall"].frames
    assert len(frames) == 40
    assert {frame.key: frame.annotations for frame in frames if frame.annotations} == dict.fromkeys(
        (5, 6), (("person", (1, 2, 30, 40), "3", None, None),)
    )


@pytest.mark.parametrize("first", [0, 1])
def test_hda_beside_extracted_frames_gives_the_same_features(own_scene, finished, tmp_path, first):
    for path in (own_scene / VIDEO).iterdir():
        (folder := own_scene / "frames" / path.stem).mkdir(parents=True)
        content, video = path.read_bytes(), SeqFile(path)
        for number, offset in enumerate(video.offsets, first):
            length = int.from_bytes(content[offset : offset + 4], "little")
            (folder / f"I{number}.jpg").write_bytes(content[offset + 4 : offset + length])
    shutil.rmtree(own_scene / VIDEO)
    hda_mil.build(own_scene, tmp_path / "run", SMALL)
    hda_mil.extract_features(tmp_path / "run")
    assert contents(tmp_path / "run/features") == contents(finished / "features")


def test_mot_with_classes_of_its_own(tmp_path):
    for folder in ("gt", "img1"):
        (tmp_path / folder).mkdir()
    for number in (1, 2):
        cv2.imwrite(str(tmp_path / f"img1/{number}.png"), np.zeros((99, 99), np.uint8))
    (tmp_path / "gt/labels.txt").write_text("car\ndog\nperson\n")
    (tmp_path / "gt/gt.txt").write_text("1,1,5,5,70,70,1,1,1.0\n2,2,5,5,70,70,1,3,1.0\n")
    [footage] = read_dataset(tmp_path, Recipe().source).sequences.values()
    assert [frame.clean_boxes for frame in footage.frames] == [[], [(4, 4, 70, 70)]]
