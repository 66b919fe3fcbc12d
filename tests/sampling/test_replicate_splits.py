"""Stills with no split of their own are split anew for each replicate."""

import shutil

import pandas as pd
import pytest

import hda_mil
from tests.pictures import photograph
from tests.sampling.test_leaks import FEW, lay_out
from tests.support import ROOT, contents

STORED = ROOT / "tests/sampling/stills-one-split"
"""Built by release 0.1.0 from `stills`, with one split for its two replicates."""


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("stills"), {f"p{i}.png": (photograph(i), i % 2 == 0) for i in range(20)})


def frames(run, replicate, name):
    return set(pd.read_csv(run / f"manifests/replicate-{replicate:02}/{name}.csv").frame)


def test_each_replicate_tests_on_other_pictures_and_never_on_its_own(stills, tmp_path):
    """The bags take every picture, so two replicates of one split would have the same frames."""
    hda_mil.build(stills, tmp_path, FEW.changed("replicates=1"))
    hda_mil.build(stills, tmp_path, FEW.changed("replicates=3"))
    assert len({frozenset(frames(tmp_path, replicate, "testing")) for replicate in range(3)}) == 3
    for replicate in range(3):
        assert not frames(tmp_path, replicate, "testing") & frames(tmp_path, replicate, "training-cl")
    assert contents(tmp_path / "manifests/replicate-00") == contents(STORED / "manifests/replicate-00")
    assert hda_mil.verify(tmp_path) > 0


def test_a_split_that_cannot_fill_the_bags_is_drawn_again(tmp_path):
    """The videos are of unequal length, so that many splits leave a part too few pictures."""
    lengths = (5, 3, 3, 2, 2, 1, 1, 1, 1, 1)
    names = [f"video{video}_{frame}.png" for video, length in enumerate(lengths) for frame in range(length)]
    data = lay_out(tmp_path / "data", {name: (photograph(i), i % 2 == 0) for i, name in enumerate(names)})
    recipe = FEW.changed("bags.train=5,5", "bags.test=4,4", "replicates=12")
    hda_mil.build(data, tmp_path / "run", recipe)
    assert len({frozenset(frames(tmp_path / "run", replicate, "testing")) for replicate in range(12)}) > 6
    assert hda_mil.verify(tmp_path / "run") > 0


def test_a_run_with_one_split_verifies_and_goes_on_with_it(stills, tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    assert hda_mil.verify(run, stills) > 0
    assert not hda_mil.build(stills, run, FEW.changed("replicates=3")).manifests.split_by_replicate
    assert contents(run / "manifests/replicate-01") == contents(STORED / "manifests/replicate-01")
    assert frames(run, 2, "testing") == frames(run, 0, "testing")
    assert hda_mil.verify(run) > 0
