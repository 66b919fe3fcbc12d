"""Every command on a small study and on one ten times as large, in processor time with start-up."""

import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import hda_mil
from benchmarks.timing import python
from benchmarks.video import lengthen
from hda_mil.sources.readers.hda import VIDEO

_SETTINGS = (
    "replicates=1",
    "source.test=93",
    "bags.rates=0.3",
    "bags.test_rates=0.3",
    "evaluate.methods=MI-SVM",
    "evaluate.kernels=rbf",
)


def lines(shared: Path, scratch: Path) -> Iterator[str]:
    list(_times(shared, scratch / "first", 1))  # Numba compiles on first use
    small, large = (dict(_times(shared, scratch / str(times), times)) for times in (1, 10))
    for name in small:
        yield f"| `{name}` | {small[name]:.2g} s | {large[name]:.2g} s | {large[name] / small[name]:.1f}× |"


def _times(shared: Path, scratch: Path, times: int) -> Iterator[tuple[str, float]]:
    """At the small size, there are 293 frames, 40 training bags and 30 test bags, and 110 frames to predict."""
    data = lengthen(shared / "walkers", scratch / "data", {"91": times, "93": times})
    run, sweep, model = scratch / "run", scratch / "sweep", scratch / "model"
    changes = (*_SETTINGS, f"bags.train={[20 * times] * 2}", f"bags.test={[15 * times] * 2}")
    settings = [word for change in changes for word in ("--set", change)]
    one_core = ("--jobs", 1)

    yield "--help", _command("--help")
    yield "inspect", _command("inspect", data)
    yield "build", _command("build", data, "--out", run, *settings, *one_core)
    yield "verify", _command("verify", run)
    yield "features", _command("features", run, *one_core)
    yield "evaluate", _command("evaluate", run, *one_core)
    yield "report", _command("report", run)
    yield "run, again", _command("run", data, "--out", run, *settings, *one_core)
    yield "export", _command("export", run, "--format", "csv", "--out", scratch / "export")
    yield "train", _command("train", run, "--method", "MI-SVM", "--out", model, *one_core)
    yield "predict", _command("predict", model, data / VIDEO / "camera93.seq", "--out", scratch / "found", *one_core)
    yield "sweep", _command("sweep", data, "--vary", "bags.size=4,5", "--out", sweep, *settings, *one_core)
    yield "compare", _command("compare", *sweep.glob("bags.size=*"), "--out", scratch / "compared")
    bags = max((scratch / "export").rglob("*train*.csv"), key=lambda path: path.stat().st_size)
    yield "crossval", _command("crossval", bags, "--methods", "MI-SVM", "--folds", 3, "--repeats", 1, *one_core)
    yield "load_bags", _call(hda_mil.load_bags, bags)
    yield "load_model", _call(hda_mil.load_model, model)


def _command(*arguments: object) -> float:
    before = _time_of_children()
    python("-m", "hda_mil", *arguments)
    return _time_of_children() - before


def _time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _call(function: Callable[[Path], object], path: Path) -> float:
    """The second call, which imports nothing."""
    function(path)
    start = time.process_time()
    function(path)
    return time.process_time() - start
