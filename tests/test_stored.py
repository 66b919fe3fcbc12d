"""Runs and models that releases stored. They are never made again: every later release must open them as they are."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil.evaluation.methods import METHODS
from hda_mil.system.files import fingerprint
from tests.support import ROOT, contents, edit

FEATURES = "features/replicate-00/testing.npz"


@pytest.fixture(params=sorted((ROOT / "tests/stored").glob("version-*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "run"))


def test_a_stored_run_opens_whole(stored, tmp_path):
    data, rows = hda_mil.load_bags(stored / FEATURES), pd.read_csv(stored / "manifests/replicate-00/testing.csv")
    assert np.shape(data.bags) == (6, 2, 600)
    assert np.concatenate(data.instance_labels).tolist() == rows.instance_label.tolist()
    before = pd.read_csv(stored / "results.csv").value
    assert "MI-SVM" in hda_mil.write_report(stored).read_text("utf-8")
    np.testing.assert_allclose(hda_mil.evaluate(stored).value, before)
    assert len(hda_mil.export(stored, "csv", tmp_path / "out")) == 3


def test_stored_manifests_still_verify_and_give_the_same_features(stored, scene, tmp_path):
    hda_mil.build(scene, tmp_path / "new", manifests=stored / "manifests")
    hda_mil.extract_features(tmp_path / "new")
    assert hda_mil.verify(tmp_path / "new") > 0
    then, now = (hda_mil.load_bags(run / FEATURES).bags for run in (stored, tmp_path / "new"))
    np.testing.assert_allclose(now, then, atol=1e-5)


@pytest.mark.parametrize("name", ["run.json", "manifests/index.json"])
def test_a_newer_format_is_refused_by_name(stored, refused, name):
    version = json.loads((stored / name).read_text())["format_version"]
    edit(stored / name, f'"format_version": {version}', '"format_version": 99')
    before = contents(stored)
    assert f"{Path(name).name}: has format version 99" in refused("evaluate", stored)
    assert before.items() <= contents(stored).items()


def test_newer_features_are_refused_by_name(stored, refused):
    np.savez(stored / "new.npz", **dict(np.load(stored / FEATURES)) | {"format_version": 99})
    assert "new.npz: has format version 99" in refused("crossval", stored / "new.npz")


def test_a_strangers_index_cannot_point_outside_data(stored, scene, refused):
    path = stored / "manifests/index.json"
    index = json.loads(path.read_text())
    index["sequences"]["81"]["pixels"] = "../camera81.seq"
    index["checksum"] = fingerprint({key: index[key] for key in index.keys() - {"format_version", "checksum"}})
    path.write_text(json.dumps(index))
    assert "'../camera81.seq' leaves" in refused("features", stored, "--data", scene)


def test_an_edit_to_a_stored_recipe_stands_when_the_same_command_is_run_again(stored, scene):
    recipe = hda_mil.Recipe.load(stored / "recipe.toml")
    edit(stored / "recipe.toml", '["linear"]', '["rbf"]')
    with pytest.warns(UserWarning, match="was edited"):
        hda_mil.build(scene, stored, recipe)
    assert hda_mil.Recipe.load(stored / "recipe.toml").evaluate.kernels == ("rbf",)


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/stored/models-*/*.model")), ids=lambda path: path.stem)
def test_a_stored_model_predicts_what_it_did(path, request):
    if path.stem in METHODS and METHODS[path.stem].needs_extra:
        request.getfixturevalue("deep")
    expected = json.loads(path.with_name("expected.json").read_text())
    log_odds = hda_mil.load_model(path).decision_function(expected["bags"])
    np.testing.assert_allclose(log_odds, expected["log_odds"][path.stem], atol=1e-4)
