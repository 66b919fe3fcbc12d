"""hda-mil replaces or deletes only what it recorded as its own and can make again, and never writes to DATA."""

import errno
import os
import random
import shutil
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hda_mil
from hda_mil import InputError
from hda_mil.run import versions
from hda_mil.system import lock
from tests.pictures import photograph, save
from tests.support import SMALL, SMALL_CHANGES, contents, edit, sets

SEQUENCES = int(os.environ.get("HDA_MIL_SEQUENCES", "6"))
TINY = hda_mil.Recipe().changed(
    *("replicates=1", "source.train=81,82", "source.test=84", "evaluate.methods=set-kernel", "evaluate.kernels=linear"),
    *("bags.size=4", "bags.rates=0.5", "bags.test_rates=0.5", "bags.train=6,6", "bags.test=3,3"),
)
MAX_POOLED = make_pipeline(
    FunctionTransformer(lambda bags: np.array([bag.max(axis=0) for bag in bags])), LogisticRegression()
)
OUTPUT_NAMES = [
    *("results.csv", "sets.csv", "report.html", "recipe.toml", "index.csv", "figures/windows.png"),
    *("tables/table-1.csv", "features/replicate-00/training-25.npz", "manifests/replicate-01/testing.csv"),
    *("replicate-00/testing.csv", "replicate-00/testing/features/0.npy", "crops/000/000001.png", "kept/1/results.csv"),
    *("answer.txt", "predictions.csv", "heatmaps/000001-still.jpg", "my.model", "seed=1/results.csv"),
]

pytestmark = pytest.mark.filterwarnings("ignore:Moved")


def mean_colour(crops):
    return crops.mean(axis=(1, 2))


def own_rows(path, method="mine"):
    return sorted(line for line in path.read_text().splitlines() if f",{method}," in line)


class User:
    """Runs commands at random in `top`, and leaves files everywhere."""

    def __init__(self, top, draws, model):
        self.top, self.draws, self.data, self.run = top, draws, top / "data", top / "run"
        self.model = model
        self.planted = {}  # by path: these must stay where they are
        self.work = set()  # edits, and what their own code made: these must stay somewhere
        self.scores = []  # of their own estimator

    def plant(self):
        folders = [path for path in self.top.rglob("*") if path.is_dir() and not path.is_relative_to(self.data)]
        path = self.draws.choice(folders) / "notes.txt"
        if self.draws.random() < 0.25:
            path = self.top / self.draws.choice(["run", "out"]) / self.draws.choice(OUTPUT_NAMES)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            self.planted[path] = f"# mine {self.draws.random()}\n".encode()
            path.write_bytes(self.planted[path])

    def edit_an_output(self):
        outputs = [path for name in ("*.csv", "*.html", "*.png") for path in sorted(self.top.glob(f"[ro]*/**/{name}"))]
        outputs = [path for path in outputs if path not in self.planted and path.read_bytes() not in self.work]
        if outputs:
            path = self.draws.choice(outputs)
            path.write_bytes(path.read_bytes() + b"\n")
            self.work.add(path.read_bytes())

    def clear_the_way(self, message):
        for path in [path for path in self.planted if message.startswith(f"{path}:")]:
            path.unlink()
            del self.planted[path]

    def build(self):
        changes = self.draws.choice([[], [], ["bags.rates=0.25,0.5"], ["replicates=2"], ["seed=1"]])
        out = self.draws.choice([self.run] * 6 + [self.data, self.data / "hda_annotations/run", self.top])
        hda_mil.build(self.data, out, TINY.changed(*changes), overwrite=self.draws.random() < 0.7)

    def features(self):
        hda_mil.extract_features(self.run)

    def own_features(self):
        factor = self.draws.random()
        made = hda_mil.extract_features(self.run, describe=lambda crops: factor * mean_colour(crops))
        self.work.update(path.read_bytes() for path in made)

    def evaluate(self):
        self.features()
        hda_mil.evaluate(self.run, *self.draws.choice([[], ["folds=2"], ["methods=MI-SVM"]]))

    def own_estimator(self):
        self.features()
        name = f"mine-{len(self.scores)}"
        hda_mil.evaluate(self.run, estimators={name: (MAX_POOLED, {"logisticregression__C": [0.1, 1]})})
        self.scores.append((name, own_rows(self.run / "bag_scores.csv", name)))

    def report(self):
        hda_mil.write_report(self.run)

    def somewhere(self):
        return self.draws.choice([self.top / "out"] * 3 + [self.run, self.run / "manifests", self.data])

    def export(self):
        format = self.draws.choice(["csv", "mat", "torchmil", "crops"])
        hda_mil.export(self.run, format, self.somewhere(), overwrite=self.draws.random() < 0.8)

    def crossval(self):
        out, bags = self.draws.choice([self.top / "out", self.run]), self.run / "features/replicate-00/training-cl.npz"
        hda_mil.crossval(bags, "set-kernel", kernels="linear", folds=2, repeats=1, out=out, overwrite=True)

    def compare(self):
        self.evaluate()
        hda_mil.compare([self.run], self.somewhere(), overwrite=self.draws.random() < 0.8)

    def sweep(self):
        vary = self.draws.choice(["seed=0,1", "seed=1,2"])
        hda_mil.sweep(self.data, self.somewhere(), TINY, vary=vary, overwrite=self.draws.random() < 0.8)

    def train(self):
        self.features()
        out = self.somewhere() / self.draws.choice(["my.model", "my.model", "notes.txt", "results.csv"])
        hda_mil.train(self.run, "set-kernel", out, overwrite=self.draws.random() < 0.8)

    def predict(self):
        still, out = self.top / "new/still.png", self.draws.choice([self.top / "out", self.top / "out", self.run])
        save(photograph(self.draws.randrange(2)), still)
        heat_maps = self.draws.choice(["all", "none"])
        hda_mil.predict(self.model, [still], out, heat_maps=heat_maps, overwrite=self.draws.random() < 0.8)

    def check(self):
        assert {path: path.read_bytes() for path in self.planted} == self.planted
        assert self.work <= set(contents(self.top).values())
        for name, rows in self.scores:
            assert rows in [own_rows(path, name) for path in self.run.rglob("bag_scores.csv")]
        assert not list(self.top.rglob("*.partial"))


@pytest.mark.filterwarnings("ignore:This model is hardly", "ignore:.*which a model cannot hold")
@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_no_sequence_of_commands_loses_a_users_file(own_scene, scene_model, monkeypatch, seed):
    def data_state():
        return {path: path.stat().st_mtime_ns for path in [own_scene, *own_scene.rglob("*")]}

    monkeypatch.setattr("hda_mil.stages.sweep.write_report", lambda run: None)  # slow, and `user.report` covers it
    draws, before = random.Random(seed), data_state()
    user = User(own_scene.parent, draws, scene_model)
    hda_mil.build(own_scene, user.run, TINY)
    commands = [user.build, user.features, user.evaluate, user.own_estimator, user.export] * 2
    commands += [user.own_features, user.report, user.crossval, user.compare, user.sweep, user.train, user.predict]
    succeeded = 0
    for _ in range(30):
        user.plant()
        if draws.random() < 0.2:
            user.edit_an_output()
        try:
            draws.choice(commands)()
            succeeded += 1
        except InputError as error:
            user.check()
            user.clear_the_way(str(error))
        user.check()
        assert data_state() == before
    assert succeeded >= 5


def test_adding_a_lower_rate_keeps_a_users_features_and_their_results(scene, own_run):
    hda_mil.extract_features(own_run, describe=mean_colour)
    hda_mil.evaluate(own_run, "methods=set-kernel")
    before = contents(own_run / "features"), (own_run / "results.csv").read_bytes()
    with pytest.raises(InputError, match="came from your own function"):
        hda_mil.run_study(scene, own_run, SMALL.changed("bags.rates=0.1,0.2,0.5,0.8"))
    assert (contents(own_run / "features"), (own_run / "kept/1/results.csv").read_bytes()) == before


def test_overwriting_a_run_keeps_a_users_features_with_their_manifests(scene, own_run):
    hda_mil.extract_features(own_run, describe=mean_colour)
    before = {name: contents(own_run / name) for name in ("features", "manifests")}
    with pytest.warns(UserWarning, match="kept"):
        hda_mil.build(scene, own_run, SMALL.changed("seed=1"), overwrite=True)
    assert {name: contents(own_run / "kept/1" / name) for name in before} == before
    assert hda_mil.verify(own_run)


def test_a_users_estimator_stays_through_later_evaluations(scene, own_run):
    tables = [own_run / f"{name}.csv" for name in ("results", "models", "bag_scores", "selection")]
    hda_mil.evaluate(own_run, estimators={"mine": MAX_POOLED})
    before = list(map(own_rows, tables))
    assert all(before)
    hda_mil.run_study(scene, own_run, SMALL)
    hda_mil.evaluate(own_run, estimators={"other": MAX_POOLED})
    results = hda_mil.evaluate(own_run, "methods=set-kernel", "folds=2")
    assert set(results.method) == {"set-kernel", "mine", "other"}
    assert list(map(own_rows, tables)) == before
    assert "mine" in hda_mil.write_report(own_run).read_text("utf-8")
    assert not (own_run / "kept").exists()


def test_an_estimator_tuned_under_other_settings_is_not_passed_off_as_current(own_run):
    hda_mil.evaluate(own_run, estimators={"mine": (MAX_POOLED, {"logisticregression__C": [0.1, 1]})})
    before = own_rows(own_run / "results.csv")
    assert "mine" not in set(hda_mil.evaluate(own_run, "methods=set-kernel", "folds=2").method)
    assert own_rows(own_run / "kept/1/results.csv") == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_export_leaves_a_users_files_inside_it(own_run, tmp_path, overwrite):
    [first, *_] = hda_mil.export(own_run, "torchmil", tmp_path / "out")
    (first / "features/999.npy").write_text("mine")
    before = contents(tmp_path / "out")
    hda_mil.export(own_run, "torchmil", tmp_path / "out", overwrite=overwrite)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("missing", [None, "tables/table-1.csv"])
def test_the_report_keeps_its_figures_when_the_data_has_moved(own_run, own_scene, missing):
    hda_mil.extract_features(own_run, own_scene)
    hda_mil.write_report(own_run)
    before = contents(own_run / "figures"), (own_run / "report.html").read_bytes()
    own_scene.rename(own_scene.with_name("elsewhere"))
    if missing:
        (own_run / missing).unlink()
    hda_mil.write_report(own_run)
    assert (contents(own_run / "figures"), (own_run / "report.html").read_bytes()) == before


def test_comments_and_edits_in_the_recipe_stay(scene, own_run, cli):
    recipe = own_run / "recipe.toml"
    edit(recipe, "folds = 3", "# Two are enough.\nfolds = 2  # see my notes")
    edit(recipe, '["linear", "rbf"]', "['rbf']")
    edited = recipe.read_text()
    cli("features", own_run)
    cli("run", scene, "--out", own_run, *sets(*SMALL_CHANGES))
    assert recipe.read_text() == edited
    assert set(pd.read_csv(own_run / "results.csv").kernel) == {"rbf"}
    assert cli("verify", own_run).startswith("OK")
    cli("evaluate", own_run, "--set", "folds=4")
    cli("build", scene, "--out", own_run, *sets(*SMALL_CHANGES, "replicates=3"))
    assert recipe.read_text() == edited.replace("folds = 2", "folds = 4").replace("replicates = 2", "replicates = 3")


def test_a_command_that_names_a_new_value_or_drops_one_is_obeyed(scene, tmp_path):
    def stored():
        return hda_mil.Recipe.load(tmp_path / "recipe.toml")

    hda_mil.build(scene, tmp_path, TINY.changed("features.layout=grid", "evaluate.folds=4"))
    edit(tmp_path / "recipe.toml", "folds = 4", "folds = 5")
    hda_mil.build(scene, tmp_path, TINY.changed("evaluate.folds=2"))
    assert (stored().features.layout, stored().evaluate.folds) == ("random", 2)


def test_an_edit_to_the_sampling_is_not_undone(scene, own_run, refused):
    edit(own_run / "recipe.toml", "replicates = 2", "replicates = 3")
    assert "replicates = 3" in refused("run", scene, "--out", own_run, *sets(*SMALL_CHANGES))
    hda_mil.build(scene, own_run, hda_mil.Recipe.load(own_run / "recipe.toml"))
    assert (own_run / "manifests/replicate-02").is_dir()


def test_a_file_that_hda_mil_did_not_write_is_never_replaced(scene, tmp_path, refused):
    (tmp_path / "results.csv").write_text("mine")
    message = refused("run", scene, "--out", tmp_path, "--overwrite", *sets(*SMALL_CHANGES))
    assert "results.csv: is in the way" in message
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_an_edited_output_is_kept_and_made_again(own_run, finished):
    edit(own_run / "results.csv", "replicate", "my notes\nreplicate")
    edited = (own_run / "results.csv").read_bytes()
    with pytest.warns(UserWarning, match=r"Moved results\.csv"):
        hda_mil.evaluate(own_run)
    assert contents(own_run / "kept") == {"1/results.csv": edited}
    assert (own_run / "results.csv").read_bytes() == (finished / "results.csv").read_bytes()


def test_overwrite_reaches_neither_data_nor_manifests(own_run, own_scene, tmp_path, refused):
    hda_mil.extract_features(own_run, own_scene)
    video = own_scene / "hda_image_sequences_matlab"
    video.symlink_to(video.rename(tmp_path / "video"))
    (tmp_path / "link").symlink_to(own_scene)
    before = contents(own_scene), contents(tmp_path / "video"), contents(own_run / "manifests/replicate-00")
    for out in (own_scene, own_scene / "new/run", tmp_path / "link", tmp_path / "video"):
        assert "never written" in refused("build", own_scene, "--out", out, "--overwrite", *sets(*SMALL_CHANGES))
        assert "never written" in refused("export", own_run, "--format", "crops", "--out", out, "--overwrite")
    hda_mil.extract_features(own_run)
    assert "in the way" in refused("export", own_run, "--format", "csv", "--out", own_run / "manifests", "--overwrite")
    assert (contents(own_scene), contents(tmp_path / "video"), contents(own_run / "manifests/replicate-00")) == before


def test_data_inside_the_run_folder_is_not_written(scene, tmp_path):
    shutil.copytree(scene, tmp_path / "features")
    with pytest.raises(InputError, match="never written"):
        hda_mil.run_study(tmp_path / "features", tmp_path, TINY, overwrite=True)
    assert contents(tmp_path / "features") == contents(scene)


def test_manifests_that_a_user_copied_here_are_not_overwritten(scene, finished, tmp_path):
    shutil.copytree(finished / "manifests", tmp_path / "manifests")
    with pytest.raises(InputError, match="in the way"):
        hda_mil.build(scene, tmp_path, SMALL.changed("seed=1"), overwrite=True)
    assert contents(tmp_path / "manifests") == contents(finished / "manifests")


@pytest.mark.parametrize("renames", range(1, 9))
def test_a_crash_between_two_renames_leaves_no_file_unrecorded(scene, tmp_path, monkeypatch, renames):
    replace, done = Path.replace, []

    def crashing(path, target):
        done.append(target)
        if len(done) > renames:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", crashing)
        hda_mil.build(scene, tmp_path, TINY)
    hda_mil.build(scene, tmp_path, TINY.changed("seed=1"), overwrite=True)
    assert hda_mil.verify(tmp_path)
    assert not (tmp_path / "kept").exists()


@pytest.mark.parametrize("format", ["csv", "crops"])
def test_a_read_only_run_can_be_exported(own_run, tmp_path, monkeypatch, format):
    """Permissions do not bind the superuser, so the lock is made to fail as it would on a read-only disk."""

    class ReadOnlyLock(lock.FileLock):
        def acquire(self, *arguments, **options):
            if Path(self.lock_file).parent == own_run:
                raise OSError(errno.EROFS, "Read-only file system")
            return super().acquire(*arguments, **options)

    monkeypatch.setattr(lock, "FileLock", ReadOnlyLock)
    before = {path: path.stat().st_mtime_ns for path in [own_run, *own_run.rglob("*")]}
    assert all(path.is_file() for path in hda_mil.export(own_run, format, tmp_path / "out"))
    assert {path: path.stat().st_mtime_ns for path in [own_run, *own_run.rglob("*")]} == before


def test_the_report_names_the_libraries_that_made_the_fits(scene, tmp_path, monkeypatch):
    installed = versions.metadata.version
    with monkeypatch.context() as patch:
        patch.setattr(versions.metadata, "version", lambda name: "0.0.1" if name == "scipy" else installed(name))
        hda_mil.run_study(scene, tmp_path, TINY)
        hda_mil.evaluate(tmp_path, estimators={"mine": MAX_POOLED})
    assert "scipy 0.0.1" in hda_mil.write_report(tmp_path).read_text("utf-8")

    cached = len(list(tmp_path.glob("cache/set-kernel*")))
    with warnings.catch_warnings(action="error"):
        hda_mil.evaluate(tmp_path, "methods=set-kernel,MI-SVM")
    assert len(list(tmp_path.glob("cache/set-kernel*"))) == 2 * cached
    assert f"scipy 0.0.1 and {installed('scipy')}" in hda_mil.write_report(tmp_path).read_text("utf-8")


def test_the_report_gives_no_channel_recipe_for_a_users_features(own_run):
    assert "layout" in (own_run / "report.html").read_text("utf-8")
    hda_mil.extract_features(own_run, describe=mean_colour)
    hda_mil.evaluate(own_run, "methods=set-kernel")
    page = hda_mil.write_report(own_run).read_text("utf-8")
    assert "layout" not in page
    assert "features are the user’s own" in page


def test_crossval_does_not_write_into_a_folder_of_bags(own_run, tmp_path, refused):
    [bags, *_] = hda_mil.export(own_run, "torchmil", tmp_path / "out")
    before = contents(bags)
    assert "never written" in refused("crossval", bags, "--out", bags / "features", "--overwrite")
    with pytest.raises(InputError, match="never written"):
        hda_mil.crossval(bags, out=bags / "results")
    assert contents(bags) == before
