"""A tiling, against the features of a run of grid bags."""

import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil.features.kinds import feature_kind
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.video.files import open_video
from hda_mil.models.tiling import Tiling
from hda_mil.sources.pixels import rescaled


@pytest.mark.parametrize(("scale", "exclude"), [(1, []), (0.7, [[0, 0, 90, 45]])])
def test_windows_and_features_are_those_of_a_grid_run(scene, tmp_path, scale, exclude):
    changes = ["bags.scheme=grid", "bags.window=50", "bags.stride=70", "source.train=81", "source.test=84"]
    recipe = hda_mil.Recipe().changed(*changes, f"source.scale={scale}", f"source.exclude={exclude}")
    hda_mil.build(scene, tmp_path, recipe)
    hda_mil.extract_features(tmp_path)
    rows = pd.read_csv(tmp_path / "manifests/replicate-00/testing.csv").query("bag_id == 0")
    [frame] = open_video(next(scene.rglob("camera84.seq"))).read([rows.frame[0]])

    tiling = Tiling(feature_kind(FeatureSettings(), 50), 70, scale, recipe.source.exclude)
    scaled = rescaled(frame, scale)
    assert tiling.corners(scaled.shape[1::-1]).tolist() == rows[["x", "y"]].to_numpy().tolist()
    [bag] = tiling.bags([scaled])
    assert np.array_equal(bag, hda_mil.load_bags(tmp_path / "features/replicate-00/testing.npz").bags[0])


@pytest.mark.parametrize(
    ("size", "message"),
    [((29, 500), "window of 30×30"), ((4000, 4000), "Cut it into parts"), ((40, 40), "every window touches")],
)
def test_a_picture_that_gives_no_bag_is_named(size, message):
    tiling = Tiling(feature_kind(FeatureSettings(), 60), 20, 2, exclude=((10, 10, 5, 5),))
    with pytest.raises(hda_mil.InputError, match=f"a.png: is {size[0]}×{size[1]}.*{message}"):
        tiling.check(size, "a.png")
