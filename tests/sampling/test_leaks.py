"""A group of stills is never parted: not by the split, the `group` column or the units of the intervals."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageOps

import hda_mil
from hda_mil import Recipe
from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Frame
from hda_mil.manifests.episodes import episode_numbers
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.groups import find_episodes, group_bags
from hda_mil.sampling.schemes.controlled.strata import training_pictures
from hda_mil.sources.copies.groups import Survey
from tests.pictures import photograph, save
from tests.support import sets

CHANGES = ("replicates=2", "bags.rates=0.5", "bags.test_rates=0.5", "bags.size=4", "bags.window=24")
CHANGES += ("bags.train=[6, 6]", "bags.test=[4, 4]")
FEW = Recipe().changed(*CHANGES)
PERSON = Annotation("person", Box(10, 10, 80, 100))


def lay_out(root, pictures):
    """From names to a picture and whether it has a box."""
    for name, (image, _) in pictures.items():
        save(image, root / name)
    rows = [f"{name},10,10,80,100" if has_box else f"{name},,,," for name, (_, has_box) in pictures.items()]
    (root / "boxes.csv").write_text("\n".join(["file,x,y,w,h", *rows]))
    return root


def bags_of(run):
    """Every bag, with the `source` that its picture's name starts with."""
    paths = (run / "manifests").rglob("*.csv")
    rows = pd.concat(
        pd.read_csv(path).assign(file=str(path), replicate=path.parent.name, tests=path.stem == "testing")
        for path in paths
    )
    return rows.drop_duplicates(["file", "bag_id"]).assign(source=lambda bags: bags.frame.str.extract(r"(\d+)")[0])


def assert_never_parted(bags):
    assert bags.groupby(["replicate", "source"]).tests.nunique().max() == 1
    assert bags.groupby(["file", "source"]).group.nunique().max() == 1
    assert bags.groupby(["file", "group"]).source.nunique().max() == 1


@pytest.fixture
def with_copies(tmp_path):
    """Twelve pictures, each with a copy in two more folders. Only pixels tell."""
    changes = {"a": lambda image: image, "b": ImageOps.mirror, "c": ImageOps.flip}
    pictures = {
        f"{folder}/{folder}{seed}.jpg": (change(photograph(seed)), seed % 2)
        for folder, change in changes.items()
        for seed in range(12)
    }
    return lay_out(tmp_path / "data", pictures)


def test_copies_in_several_folders_stay_together(with_copies, tmp_path):
    index = hda_mil.build(with_copies, tmp_path / "run", FEW).manifests
    bags = bags_of(tmp_path / "run")
    assert_never_parted(bags)
    tested = bags[bags.tests]
    episodes = set(
        zip(tested.source, episode_numbers(index, zip(tested.sequence, tested.frame, strict=True)), strict=True)
    )
    assert len(episodes) == tested.source.nunique() == len({episode for _, episode in episodes})
    assert hda_mil.verify(tmp_path / "run") > 0


def test_a_videos_positive_and_negative_frames_are_one_group(tmp_path):
    pictures = {
        f"clip{video}_mp4-{frame}.jpg": (photograph(6 * video + frame), frame % 2)
        for video in range(5)
        for frame in range(6)
    }
    hda_mil.build(lay_out(tmp_path / "data", pictures), tmp_path / "run", FEW)
    bags = bags_of(tmp_path / "run")
    assert_never_parted(bags)
    assert bags.groupby(["file", "group"]).bag_label.nunique().min() == 2


def test_one_video_cannot_serve_both_parts(tmp_path, refused):
    data = lay_out(tmp_path / "data", {f"clip_mp4-{frame}.jpg": (photograph(frame), frame % 2) for frame in range(30)})
    assert "another video" in refused("build", data, "--out", tmp_path / "run", *sets(*CHANGES))


@pytest.mark.parametrize(
    ("train", "test", "named"), [("train", "val", ()), ("a", "b", ("source.train=a", "source.test=b"))]
)
def test_a_given_split_loses_its_copies_from_the_test_set(tmp_path, cli, train, test, named):
    pictures = {f"{train if seed < 12 else test}/p{seed}.jpg": (photograph(seed), seed % 2) for seed in range(20)}
    pictures |= {f"{test}/q{seed}.png": (ImageOps.mirror(photograph(seed)), seed % 2) for seed in range(5)}
    data, changes = lay_out(tmp_path / "data", pictures), sets(*CHANGES, *named)
    assert "Left out of the test set: 5 " in cli("inspect", data, *changes)
    assert "Left out of the test set: 5 " in cli("build", data, "--out", tmp_path / "run", *changes)
    bags = bags_of(tmp_path / "run")
    assert set(bags[bags.tests].frame) == {f"p{seed}.jpg" for seed in range(12, 20)}
    assert set(bags[~bags.tests].frame) == {f"p{seed}.jpg" for seed in range(12)}
    assert cli("verify", tmp_path / "run").startswith("OK")


def test_manifests_of_version_1_verify_though_they_part_copies(with_copies, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("hda_mil.run.drawing.survey_stills", lambda *_, **__: Survey([], {}))
        hda_mil.build(with_copies, tmp_path / "run", FEW.changed("replicates=1"))
    assert json.loads((tmp_path / "run/manifests/index.json").read_text())["format_version"] == 1
    assert bags_of(tmp_path / "run").groupby("source").tests.nunique().max() == 2
    assert hda_mil.verify(tmp_path / "run") > 0


def test_inferring_groups_can_be_turned_off(with_copies, tmp_path):
    assert hda_mil.build(with_copies, tmp_path / "run", FEW.changed("bags.infer_groups=false")).manifests.groups == []
    assert hda_mil.extract_features(tmp_path / "run")


def test_roboflows_copies_stay_in_one_part(shared, tmp_path):
    case = shared.parent / "cases/roboflow-augmented"
    hda_mil.build(case / "data", tmp_path, Recipe.load(case / "recipe.toml"))
    assert_never_parted(bags_of(tmp_path))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=9), min_size=1, max_size=12), st.integers(0, 9))
def test_any_groups_are_split_and_numbered_whole(videos, seed):
    frames = [
        Frame(f"folder{i % 2}", f"{video}-{i}", (192, 128), (PERSON,) * has_box, group=f"video {video}")
        for video, boxes in enumerate(videos)
        for i, has_box in enumerate(boxes)
    ]
    training = training_pictures(frames, FEW.bags, Draws(seed))
    assert len({(frame.group, frame[:2] in training) for frame in frames}) == len(videos)
    positives, negatives = ([frame for frame in frames if bool(frame.annotations) == kind] for kind in (True, False))
    if sum(map(any, videos)) > 1:
        assert {frame[:2] in training for frame in positives} == {True, False}
        groups = group_bags(positives, negatives, find_episodes([frames]))
        assert len(set(zip(groups, (frame.group for frame in positives + negatives), strict=True))) == len(videos)
        assert set(groups) == set(range(len(videos)))


def test_frames_beside_a_video_column_are_split_by_video(tmp_path):
    rows = ["file,video,x,y,w,h"]
    for number in range(36):
        name = f"p{number // 6}-{number}.jpg"
        save(photograph(number), tmp_path / "data" / name)
        rows.append(f"{name},take {number // 6},{'10,10,80,100' if number % 2 else ',,,'}")
    (tmp_path / "data/boxes.csv").write_text("\n".join(rows))
    hda_mil.build(tmp_path / "data", tmp_path / "run", FEW)
    assert_never_parted(bags_of(tmp_path / "run"))
