"""A scheduler and two workers, as processes of their own on loopback."""

import subprocess
import sys
import threading
import time

import pytest

import hda_mil
from tests.mil.extras import needs_deep
from tests.support import SMALL, TINY_CHANGES, contents, planted, sets

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask_cluster(tmp_path):
    def start(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json", *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [start("dask_scheduler", "--port", "0")]
    processes += [start("dask_worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"]
    try:
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_results_are_the_same_though_a_worker_dies(scene, finished, tmp_path, cli, dask_cluster):
    client, worker = dask_cluster
    run, killed = tmp_path / "run", threading.Event()

    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count, on_error="ignore").values())

    def kill_half_way():
        while not any(run.glob("cache/*")):
            time.sleep(0.01)
        worker.kill()
        if not (run / "results.csv").exists():
            killed.set()

    hda_mil.build(scene, run, SMALL)
    cli("features", run, "--scheduler", client.scheduler.address)
    assert executed() >= 5
    threading.Thread(target=kill_half_way, daemon=True).start()
    cli("evaluate", run, "--scheduler", client.scheduler.address)
    assert killed.is_set()
    assert contents(run / "features") == contents(finished / "features")
    for name in ("results.csv", "selection.csv", "window_scores.csv"):
        assert (run / name).read_bytes() == (finished / name).read_bytes()


def test_predictions_are_the_same_on_a_cluster(scene, scene_model, tmp_path, cli, dask_cluster):
    client, _ = dask_cluster
    cli("predict", scene_model, scene, "--out", tmp_path / "there", "--scheduler", client.scheduler.address)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 5
    cli("predict", scene_model, scene, "--out", tmp_path / "here", "--jobs", 1)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_sweep_is_the_same_on_a_cluster(scene, tmp_path, cli, dask_cluster):
    client, _ = dask_cluster
    sweep = ("sweep", scene, "--vary", "bags.size=10,12", *sets(*TINY_CHANGES), "--out")
    cli(*sweep, tmp_path / "there", "--scheduler", client.scheduler.address)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 5
    cli(*sweep, tmp_path / "here", "--jobs", 1)
    there, here = contents(tmp_path / "there"), contents(tmp_path / "here")
    assert there.keys() == here.keys()
    assert [name for name in here if here[name] != there[name]] == []


@needs_deep
def test_a_neural_learner_scores_the_same_on_a_cluster(dask_cluster):
    client, _ = dask_cluster
    bags, labels, truth = planted(distance=2)
    data = hda_mil.BagData(bags, labels, range(len(bags)), truth)
    with hda_mil.cluster(client.scheduler.address):
        on_cluster = hda_mil.crossval(data, "abmil", folds=3, repeats=1)
    assert any(client.run(lambda: "torchmil" in sys.modules).values())
    assert on_cluster.equals(hda_mil.crossval(data, "abmil", folds=3, repeats=1, jobs=1))
