"""A sweep is ordinary runs that share their work. Separate runs are the oracle."""

import shutil
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil.evaluation import study
from hda_mil.features import integral
from hda_mil.features.plan import Task
from hda_mil.run import drawing
from hda_mil.run.variants import variants
from tests.support import TINY, TINY_CHANGES, contents, sets


@pytest.fixture
def work(monkeypatch):
    """Everything costly that is done: readings of the data, decoded frames, described windows and fits."""
    done = {name: Counter() for name in ("read", "frames", "windows", "fits")}

    def watch(owner, function, name, items):
        real = getattr(owner, function)

        def watched(*arguments):
            done[name].update(items(*arguments))
            return real(*arguments)

        monkeypatch.setattr(owner, function, watched)

    def windows(pixels, corners, side, _):
        frame = hash(pixels.tobytes())
        return [(frame, side, *corner) for corner in corners.tolist() if pixels.any()]  # not the blank trial

    watch(drawing, "read_dataset", "read", lambda root, _: [root])
    watch(Task, "decoded", "frames", lambda task: [(task.sequence, frame) for frame in task.frames])
    watch(integral, "window_features", "windows", windows)
    watch(
        study,
        "_train_and_test",
        "fits",
        lambda task: [(task[0].name, each.method.id, repr(each.settings)) for each in task[1]],
    )
    return done


@pytest.fixture
def without_reports(monkeypatch):
    """Pages take most of the time, and other tests draw them."""
    monkeypatch.setattr("hda_mil.stages.sweep.write_report", lambda run: None)
    monkeypatch.setattr("hda_mil.stages.sweep.compare", lambda runs, out, overwrite: [run.name for run in runs])


@pytest.mark.usefixtures("without_reports")
def test_the_data_is_read_once_a_frame_decoded_once_and_a_window_described_once(scene, tmp_path, work):
    vary = "bags.window=60,50", "bags.label_noise=0,0.2"
    assert len(hda_mil.sweep(scene, tmp_path, TINY, vary=vary, jobs=1)) == 4
    assert [max(work[name].values()) for name in ("read", "frames", "windows")] == [1, 1, 1]


def test_each_value_is_what_run_gives(scene, tmp_path, cli):
    assert "report.html" in cli(
        "sweep", scene, "--out", tmp_path / "all", "--vary", "bags.window=60,50", *sets(*TINY_CHANGES)
    )
    results = pd.read_csv(tmp_path / "all/results.csv")
    assert set(results["bags.window"]) == {50, 60}
    hda_mil.run_study(scene, tmp_path / "one", TINY.changed("bags.window=50"))
    assert contents(tmp_path / "all/bags.window=50") == contents(tmp_path / "one")


@pytest.mark.usefixtures("without_reports")
def test_equal_fits_are_made_once_and_a_new_value_costs_only_its_run(scene, tmp_path, work):
    out, lines = tmp_path / "all", []
    hda_mil.sweep(scene, out, TINY, vary={"bags.rates": [[0.2, 0.8], [0.2, 0.5, 0.8]]}, jobs=1, progress=lines.append)
    assert max(work["fits"].values()) == 1
    assert "Evaluating run 1 of 2: bags.rates=0.2+0.8 (1 more to come)." in lines
    before = contents(out)
    (out / "bags.rates=0.2+0.5+0.8/notes.txt").write_text("mine")

    work["fits"].clear()
    compared = hda_mil.sweep(scene, out, TINY, vary="bags.rates=[0.2, 0.8],[0.4, 0.8]", overwrite=True)
    assert compared == ["bags.rates=0.2+0.8", "bags.rates=0.4+0.8"]
    assert {name for name, *_ in work["fits"]} == {"training-40.npz"}
    assert before.items() <= contents(out).items()
    assert (out / "bags.rates=0.2+0.5+0.8/notes.txt").read_text() == "mine"

    hda_mil.build(scene, tmp_path / "one", TINY.changed("bags.rates=0.4,0.8"))
    hda_mil.extract_features(tmp_path / "one")
    hda_mil.evaluate(tmp_path / "one")
    assert contents(out / "bags.rates=0.4+0.8") == contents(tmp_path / "one")


@pytest.mark.usefixtures("without_reports")
def test_other_settings_are_refused_before_a_run_is_added(scene, tmp_path):
    hda_mil.sweep(scene, tmp_path, TINY, vary={"bags.label_noise": np.array([0, 0.1])})
    before = contents(tmp_path)
    with pytest.raises(hda_mil.InputError, match="--overwrite"):
        hda_mil.sweep(scene, tmp_path, TINY.changed("seed=1"), vary="bags.label_noise=0.3,0.1")
    assert contents(tmp_path) == before


@pytest.mark.usefixtures("without_reports")
def test_a_key_that_changes_nothing_is_pointed_out(scene, tmp_path):
    with pytest.warns(UserWarning, match="the key changes nothing"):
        hda_mil.sweep(scene, tmp_path, TINY, vary="features.input=28,56")


@pytest.mark.usefixtures("without_reports")
def test_shared_settings_need_be_valid_only_with_the_varied_ones(scene, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(sys.modules["hda_mil.cli.sweep"], "print_comparison", print)
    changes = sets(*TINY_CHANGES, "bags.rates=0.09", "bags.test_rates=0.2", "bags.test_size=10")
    cli("sweep", scene, "--out", tmp_path, "--vary", "bags.size=12,14", *changes)
    [testing] = {path.read_bytes() for path in tmp_path.glob("*/manifests/*/testing.csv")}
    assert testing.count(b"\n") == 1 + 10 * sum(TINY.bags.test)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("bags.size=10,5", "bags.size = 10 or more, or else bags.rates and bags.test_rates of 0.2 or more"),
        ("bags.size=5,10", "With bags.size = 5: "),
        ("bags.train=[9,9],[900,9]", "With bags.train = [900, 9]: Too few frames"),
        ("bags.train=[9,9],[1,1]", "Cross-validation needs"),
        ("bags.train=20,30", "needs a list of the right length"),
        ("evaluate.methods=MI-SVM,abmill", "Did you mean 'abmil'?"),
        ("source.classes=person,cat", "has no box of class 'cat'"),
        ("bags.sise=10,20", "Did you mean 'size'?"),
        ("bags=1,2", "is a table"),
        ("bags.label_noise=0.1,0.10", "is the same as"),
        ("bags.size=10", "two values or more"),
        ("bags.size=10,,20", "an empty value"),
        ("bags.train=[9,9],[8,8", "without its pair"),
        ("seed", "write it as"),
        ("seed=" + ",".join(map(str, range(201))), "the limit is 200"),
    ],
)
def test_a_bad_value_is_refused_before_anything_is_written(scene, tmp_path, refused, vary, message):
    assert message in refused("sweep", scene, "--out", tmp_path / "out", "--vary", vary, *sets(*TINY_CHANGES))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("vary", ["features.kind=channels,network", "evaluate.methods=MI-SVM,abmil"])
def test_a_missing_extra_is_found_first(scene, tmp_path, refused, monkeypatch, vary):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "[deep]" in refused("sweep", scene, "--out", tmp_path / "out", "--vary", vary, *sets(*TINY_CHANGES))
    assert not (tmp_path / "out").exists()


@pytest.mark.usefixtures("deep")
def test_a_folder_that_is_no_model_is_found_first(scene, tmp_path):
    with pytest.raises(hda_mil.InputError, match=r"With features\.kind = 'network': .* has no config\.json"):
        hda_mil.sweep(
            scene,
            tmp_path / "out",
            TINY.with_values({"features.model": str(tmp_path)}),
            vary="features.kind=channels,network",
        )
    assert not (tmp_path / "out").exists()


def test_a_folder_that_is_not_the_sweeps_is_left_alone(scene, own_run, tmp_path, refused):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    shutil.copytree(tmp_path / "mine", tmp_path / "taken")
    (tmp_path / "taken/results.csv").write_text("mine")
    before = contents(tmp_path)
    command = "sweep", scene, "--vary", "seed=0,1", *sets(*TINY_CHANGES), "--out"
    assert "holds other files" in refused(*command, tmp_path / "mine")
    assert "is in the way" in refused(*command, tmp_path / "taken", "--overwrite")
    assert "is a run" in refused(*command, own_run, "--overwrite")
    assert "is part of the data" in refused(*command, scene / "sweep")
    assert contents(tmp_path) == before


def test_folders_have_plain_names():
    def names(*vary):
        return [variant.name for variant in variants(TINY, vary)]

    assert names("bags.train=[20,20], [75, 75]") == ["bags.train=20+20", "bags.train=75+75"]
    assert names("evaluate.methods=mi-SVM,MI-SVM") == [
        "evaluate.methods=instance-margin",
        "evaluate.methods=bag-margin",
    ]
    assert names("seed=1", "bags.paired=true,false") == ["bags.paired=true,seed=1", "bags.paired=false,seed=1"]
    awkward = names(f'features.model=../../x,X,x,"a,b",a/b,{"y" * 999}')
    assert len({name.lower() for name in awkward}) == 6
    assert awkward[4].startswith("features.model=a-b~")
