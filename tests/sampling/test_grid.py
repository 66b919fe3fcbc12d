import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import hda_mil
from hda_mil.sampling.schemes.grid import grid_lines
from tests.support import sets

GRID = hda_mil.Recipe().changed("bags.scheme=grid", "bags.regions=boxes", "bags.window=100")


def manifest(run, name, replicate=0):
    return pd.read_csv(run / f"manifests/replicate-{replicate:02}/{name}.csv", dtype={"sequence": str})


@pytest.fixture(scope="module")
def coco_run(shared, tmp_path_factory):
    run = tmp_path_factory.mktemp("grid")
    hda_mil.build(shared / "coco50", run, GRID.changed("replicates=2"))
    return run


@given(st.integers(10, 99), st.integers(0, 900), st.integers(1, 120))
def test_lines_run_evenly_from_edge_to_edge_with_no_more_than_it_takes(window, room, stride):
    lines = grid_lines(window + room, window, stride)
    assert (lines[0], lines[-1]) == (0, room)
    if room:
        gaps = np.diff(lines)
        assert 0 < gaps.min() <= gaps.max() <= min(stride, gaps.min() + 1)
        assert (len(gaps) - 1) * stride < room


def test_every_picture_is_one_bag_and_windows_are_labelled_by_its_boxes(shared, coco_run):
    [path] = (shared / "coco50").rglob("*.json")
    coco = json.loads(path.read_text())
    rows = pd.concat([manifest(coco_run, "training"), manifest(coco_run, "testing")])
    assert rows.groupby("frame").bag_id.nunique().tolist() == [1] * 50
    for image in coco["images"]:
        bag = rows[rows.frame == image["file_name"]]
        boxes = [
            each["bbox"] for each in coco["annotations"] if (each["image_id"], each["category_id"]) == (image["id"], 1)
        ]
        assert set(bag.bag_label) == {int(bool(boxes))}
        assert (bag.x.max() + 100, bag.y.max() + 100) == (image["width"], image["height"])
        assert bag.instance_label.tolist() == [
            any(left - 100 < x < left + width and top - 100 < y < top + height for left, top, width, height in boxes)
            for x, y in zip(bag.x, bag.y, strict=True)
        ]


def test_each_replicate_draws_a_split_where_none_is_given(coco_run, cli):
    first, second = ({name: set(manifest(coco_run, name, n).frame) for name in ("training", "testing")} for n in (0, 1))
    assert first["testing"] != second["testing"]
    assert not second["training"] & second["testing"]
    assert len(first["testing"]) == len(second["testing"]) == 20
    assert cli("verify", coco_run).startswith("OK")


def test_a_given_split_has_one_replicate_of_every_frame(scene, tmp_path):
    recipe = GRID.changed("source.test=84,85", "bags.stride=200", "source.exclude=[[0, 0, 10, 10]]")
    built = hda_mil.build(scene, tmp_path, recipe)
    assert [(each.replicate, each.set, each.bags) for each in built.sets] == [
        (0, "training", (3 * 24, 3 * 44)),
        (0, "testing", (2 * 24, 2 * 44)),
    ]
    assert set(manifest(tmp_path, "testing").groupby("bag_id").size()) == {4 * 3 - 1}
    assert hda_mil.build(scene, tmp_path, recipe).manifests == built.manifests
    assert hda_mil.verify(tmp_path)


@pytest.mark.parametrize(
    ("column", "fault"), [("x", "the grid has it at"), ("instance_label", "whether the window touches")]
)
def test_verify_names_a_changed_window(coco_run, tmp_path, refused, column, fault):
    run = shutil.copytree(coco_run, tmp_path / "run")
    rows = manifest(run, "testing", 1)
    rows.loc[7, column] ^= 1
    rows.to_csv(run / "manifests/replicate-01/testing.csv", index=False)
    assert any("line 9 " in line and fault in line for line in refused("verify", run).splitlines())


def test_torchmil_finds_each_windows_neighbours(coco_run, tmp_path):
    run = shutil.copytree(coco_run, tmp_path / "run")
    hda_mil.extract_features(run, describe=lambda crops: crops[:, 0, 0])
    folder = hda_mil.export(run, "torchmil", tmp_path / "out")[0]
    for path in sorted((folder / "coords").iterdir())[:5]:
        coords, corners = np.load(path), np.load(folder / "corners" / path.name)
        within_a_stride = cdist(corners, corners, "chebyshev") <= 67
        np.testing.assert_array_equal(cdist(coords, coords) <= 1.5, within_a_stride)  # torchmil's default


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("bags.window=400", [".jpg: is ", "smaller than the window", "Lower bags.window"]),
        ("bags.stride=1", [".jpg: gives", "Raise bags.stride"]),
        ("bags.scheme=gird", ["Did you mean 'grid'"]),
    ],
)
def test_bad_settings_name_the_picture_and_the_cure(shared, tmp_path, refused, change, words):
    message = refused("build", shared / "coco50", "--out", tmp_path / "run", *sets("bags.scheme=grid", change))
    assert all(word in message for word in words)


def test_masks_cannot_be_had_from_boxes(scene, refused):
    assert "no masks or outlines" in refused("inspect", scene, "--set", "bags.regions=masks")


def test_inspect_says_when_the_data_is_too_small(shared, scene, cli):
    printed = cli("inspect", shared / "mot17")
    assert "too small for a study" in printed
    assert "recipe that fits" not in printed
    assert "too small for a study" not in cli("inspect", scene)


def test_a_rare_picture_that_is_smaller_than_the_window_is_named_and_left_out(shared, tmp_path):
    with pytest.warns(UserWarning, match=r"000000425989\.jpg\. Lower bags\.window to 140"):
        hda_mil.build(shared / "photos", tmp_path, GRID.changed("bags.window=160", "bags.infer_groups=false"))
    assert manifest(tmp_path, "training").bag_id.nunique() == 208 - 1
    assert hda_mil.verify(tmp_path) > 0
