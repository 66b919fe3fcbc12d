"""Kills, a full disk, Ctrl-C and a second process. `HDA_MIL_KILLS=100` makes the first test long."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hda_mil
from hda_mil.run.folder import RunFolder
from hda_mil.system.lock import locked
from tests.pictures import write_masks, write_spotted
from tests.support import ROOT, SMALL, SMALL_CHANGES, SPOTTED, SPOTTED_CHANGES, TINY, TINY_CHANGES, contents, sets

KILLS = int(os.environ.get("HDA_MIL_KILLS", "6"))
DIE_WHILE_SAVING = """
import resource, signal
from hda_mil.cli import main
from hda_mil.models import file

def save_arrays(*arguments, save=file.save_arrays):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    save(*arguments)

file.save_arrays = save_arrays
main()
"""


def start(*arguments, **options):
    command = [sys.executable, "-m", "hda_mil", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8", **options)


def kill_at(folder, trigger, *arguments):
    """Kill a command as soon as a file in `folder` matches `trigger`."""
    with start(*arguments) as process:
        while not (is_there := any(folder.glob(trigger))) and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    assert is_there
    assert process.returncode != 0


def visible(run):
    return {name: content for name, content in contents(run).items() if not Path(name).name.startswith(".")}


def written(run):
    """When each finished piece of work was made."""
    recorded = [run / name for name in RunFolder(run).outputs if name.startswith("features")]
    return {path: path.stat().st_mtime_ns for path in [*recorded, *run.glob("cache/[!.]*")]}


def test_random_kills_lose_nothing_and_change_nothing(scene, finished, tmp_path):
    """Each kill comes a moment after a random one of the run's files appears, so that all stages are hit."""
    unbroken, draws = visible(finished), random.Random(0)
    stages = ["manifests/", "features/", "cache/", ("results", "sets", "window"), ("figures/", "tables/")]
    kills = attempts = 0
    while kills < KILLS:
        run, done = tmp_path / f"run-{(attempts := attempts + 1)}", {}
        for stage in stages[: KILLS - kills]:
            trigger = run / draws.choice(sorted(name for name in unbroken if name.startswith(stage)))
            with start("run", scene, "--out", run, *sets(*SMALL_CHANGES)) as process:
                while not trigger.exists() and process.poll() is None:
                    time.sleep(0.001)
                time.sleep(draws.uniform(0, 0.01))
                kills += process.poll() is None
                process.kill()
            assert all(content == unbroken[name] for name, content in visible(run).items() if name != "run.json")
            assert done.items() <= (done := written(run)).items()
        hda_mil.run_study(scene, run, SMALL)
        assert done.items() <= written(run).items()
        assert contents(run) == contents(finished)


def test_a_killed_sweep_goes_on_where_it_stopped(scene, tmp_path, monkeypatch):
    """Each kill hits another stage. The runs' own pages are slow to draw, and the test above covers them."""
    monkeypatch.setattr("hda_mil.stages.sweep.write_report", lambda run: None)
    vary, out, done = "bags.label_noise=0,0.2", tmp_path / "killed", {}
    for trigger in ("*=0.0/manifests/*.json", "*/features/*/*.npz", "*=0.0/cache/[!.]*"):
        kill_at(out, trigger, "sweep", scene, "--out", out, "--vary", vary, *sets(*TINY_CHANGES))
        assert done.items() <= (done := written(out / "bags.label_noise=0.0")).items()
    hda_mil.sweep(scene, out, TINY, vary=vary)
    assert done.items() <= written(out / "bags.label_noise=0.0").items()
    hda_mil.sweep(scene, tmp_path / "unbroken", TINY, vary=vary)
    assert contents(out) == contents(tmp_path / "unbroken")


@pytest.mark.parametrize("scheme", ["controlled", "grid"])
def test_killed_stages_on_masks_go_on_to_the_same_files(tmp_path, scheme):
    data, run, unbroken = tmp_path / "data", tmp_path / "killed", tmp_path / "unbroken"
    write_masks(data, write_spotted(data))
    changes = (*SPOTTED_CHANGES, "replicates=4", f"bags.scheme={scheme}")
    recipe = hda_mil.Recipe().changed(*changes)
    hda_mil.build(data, unbroken, recipe)
    hda_mil.extract_features(unbroken)

    def check_nothing_is_half_written():
        left = visible(run)
        del left["run.json"]
        assert left.items() <= contents(unbroken).items()

    kill_at(run, "manifests/*/*", "build", data, "--out", run, *sets(*changes))
    check_nothing_is_half_written()
    hda_mil.build(data, run, recipe)
    kill_at(run, "features/*/*", "features", run)
    check_nothing_is_half_written()
    hda_mil.extract_features(run)
    assert contents(run) == contents(unbroken)


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_train_that_dies_while_saving_leaves_the_earlier_model(tmp_path):
    """Saving is too quick to hit from outside. So the system kills the process, once the file passes a size."""
    data, model = tmp_path / "data", tmp_path / "models/spots.model"
    write_masks(data, write_spotted(data))
    hda_mil.train(data, "set-kernel", model, recipe=SPOTTED)
    earlier = model.read_bytes()
    hda_mil.train(data, "MI-SVM", tmp_path / "unbroken.model", recipe=SPOTTED)
    unbroken = (tmp_path / "unbroken.model").read_bytes()

    arguments = ["train", data, "--method", "MI-SVM", "--out", model, "--overwrite", *sets(*SPOTTED_CHANGES)]
    dying = subprocess.run([sys.executable, "-c", DIE_WHILE_SAVING, *map(str, arguments)], cwd=ROOT)
    assert dying.returncode == -signal.SIGXFSZ
    assert visible(model.parent) == {"spots.model": earlier}
    assert model.with_name(".spots.model.partial").stat().st_size == 1000

    hda_mil.train(data, "MI-SVM", model, recipe=SPOTTED, overwrite=True)
    assert contents(model.parent) == {"spots.model": unbroken}


def test_a_killed_train_leaves_its_run_as_it_was(own_run, scene_model, tmp_path):
    """The run's lock shows that the work has begun."""
    before, model = contents(own_run), tmp_path / "killed.model"
    (own_run / ".hda-mil.lock").unlink(missing_ok=True)
    kill_at(own_run, ".hda-mil.lock", "train", own_run, "--method", "MI-SVM", "--out", model)
    assert not model.exists()
    hda_mil.train(own_run, "MI-SVM", model)
    assert model.read_bytes() == scene_model.read_bytes()
    assert contents(own_run) == before


@pytest.mark.parametrize("trigger", [".predictions.csv.partial", "heatmaps/.*.partial", "heatmaps/[0-9]*.jpg"])
def test_a_killed_predict_leaves_nothing_half_written(scene, scene_model, tmp_path, trigger):
    videos, out = sorted(scene.rglob("*.seq")), tmp_path / "killed"
    hda_mil.predict(scene_model, videos, tmp_path / "all", heat_maps="all")
    kill_at(out, trigger, "predict", scene_model, *videos, "--out", out, "--heat-maps", "all")
    left = visible(out)
    del left["predict.json"]
    assert left.items() <= visible(tmp_path / "all").items()

    hda_mil.predict(scene_model, videos, out)  # which draws fewer heat maps
    hda_mil.predict(scene_model, videos, tmp_path / "unbroken")
    assert contents(out) == contents(tmp_path / "unbroken")


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
@pytest.mark.parametrize("most_bytes", [5_000, 2_000_000])
def test_a_write_that_fails_leaves_no_part_and_resumes(scene, finished, tmp_path, most_bytes):
    """A limit on the size of files stands in for a full disk."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    with start("run", scene, "--out", tmp_path, *sets(*SMALL_CHANGES), preexec_fn=limit) as process:
        message = process.communicate()[1]
    assert (process.returncode, len(message.splitlines())) == (2, 1)
    assert os.strerror(errno.EFBIG) in message
    assert str(tmp_path) in message
    assert not list(tmp_path.rglob("*.partial"))
    hda_mil.run_study(scene, tmp_path, SMALL)
    assert contents(tmp_path) == contents(finished)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_without_a_traceback(scene, tmp_path):
    def heed():  # a shell ignores the signal for what it starts in the background
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with start("run", scene, "--out", tmp_path, *sets(*SMALL_CHANGES, "replicates=9"), preexec_fn=heed) as process:
        while not any(tmp_path.glob("cache/*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    assert (process.returncode, message.strip()) == (130, "Stopped. The same command goes on from here.")
    assert not (tmp_path / "results.csv").exists()


def test_a_second_process_is_told(own_run):
    with locked(own_run), start("evaluate", own_run) as process:
        assert "another hda-mil process" in process.communicate()[1]
    assert process.returncode == 2


def test_data_is_never_written_to(own_scene, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in [own_scene, *own_scene.rglob("*")]}

    before = state()
    hda_mil.run_study(own_scene, tmp_path / "run", SMALL.changed("replicates=1", "evaluate.methods=MI-SVM"))
    hda_mil.export(tmp_path / "run", "crops", tmp_path / "crops")
    assert state() == before
