"""Time and peak memory as the work grows. It needs 15 GB of free disk."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sklearn.metrics import roc_auc_score

import hda_mil
from benchmarks.timing import python, seconds
from benchmarks.video import lengthen
from hda_mil import mil
from hda_mil.formats.export_formats import EXPORT_FORMATS

LEARNERS = (
    "InstanceMarginSVM",
    "BagMarginSVM",
    "GammaRule",
    "SingleInstanceSVM",
    "SetKernelSVM",
    "MILES",
    "MInD",
    "AutoMIL",
)
_FIT = """
import numpy as np
from hda_mil import mil
bags, y = np.random.RandomState(0).normal(size=(6000, 20, 100)), np.arange(6000) % 2
bags[y == 1, :4, :10] += 1.5
model = mil.{}().fit(bags, y)
assert model.approximate_ and len(model.predict(bags)) == 6000
"""
_TIMED_FIT = """
import pathlib, sys, time
import numpy as np
from threadpoolctl import threadpool_limits
from hda_mil import mil
bags, y = np.random.default_rng(0).normal(size=({bags}, {size}, 100)), np.arange({bags}) % 2
bags[1::2, : {size} // 10, :10] += 1.2
mil.{name}().fit(bags[:4, :20], y[:4])  # loads the compiled loops
threadpool_limits(1)
start = time.process_time()
mil.{name}().fit(bags, y)
pathlib.Path(sys.argv[1]).write_text(str(time.process_time() - start))
"""


def stages(shared: Path, scratch: Path) -> Iterator[str]:
    """One replicate of so many times the paper's bags, from video of which one file has 5 GB."""
    data = lengthen(shared / "walkers", scratch / "huge", {"91": 455, "93": 125})
    for times in (1, 10, 100):
        run, cells = scratch / "scaled", []
        changes = ["replicates=1", "source.test=93", f"bags.train={[75 * times] * 2}", f"bags.test={[50 * times] * 2}"]
        for arguments in (
            ("build", data, "--out", run, *(word for change in changes for word in ("--set", change))),
            ("features", run),
            ("verify", run),
            ("export", run, "--format", "mat", "--out", run / "export"),
        ):
            cells.append("{} {:.1f} s, {:.0f} MiB".format(arguments[0], *python("-m", "hda_mil", *arguments)))
        shutil.rmtree(run)
        yield f"| {times}× the paper | {' | '.join(cells)} |"
    shutil.rmtree(data)


def outputs(shared: Path, scratch: Path) -> Iterator[str]:
    """Every export, the report and one fit of every learner, at the paper's size and at eight times that."""
    data = lengthen(shared / "walkers", scratch / "longer", dict.fromkeys(("91", "92", "93", "94"), 5))
    cells: dict[str, list[float]] = defaultdict(list)
    for times in (1, 8):
        run, counts = scratch / f"run-{times}", [f"bags.train={[75 * times] * 2}", f"bags.test={[50 * times] * 2}"]
        changes = ["replicates=1", "evaluate.methods=MI-SVM", "evaluate.kernels=rbf", *counts]
        hda_mil.build(data, run, hda_mil.Recipe.load(shared / "walkers/walkers.toml", changes))
        train = hda_mil.load_bags(hda_mil.extract_features(run)[2])
        hda_mil.evaluate(run)
        cells["`report`"].append(python("-m", "hda_mil", "report", run)[0])
        for name in EXPORT_FORMATS:
            cells[f"`export --format {name}`"].append(seconds(partial(hda_mil.export, run, name, run / name)))
        for name in LEARNERS:
            cells[name].append(seconds(partial(getattr(mil, name)().fit, train.bags, train.labels)))
    for name, (small, large) in cells.items():
        yield f"| {name} | {small:.2f} s | {large:.2f} s |"


def learners(shared: Path, scratch: Path) -> Iterator[str]:
    for name in LEARNERS:
        yield "| {} on 120,000 × 100 | {:.0f} s, {:.0f} MiB |".format(name, *python("-c", _FIT.format(name)))
    data = lengthen(shared / "walkers", scratch / "longer", {"91": 4, "92": 4, "93": 3, "94": 3})
    changes = ["replicates=1", "bags.rates=0.3", "bags.train=[500, 500]", "bags.test=[250, 250]"]
    hda_mil.build(data, scratch / "wide", hda_mil.Recipe.load(shared / "walkers/walkers.toml", changes))
    train, _, test = map(hda_mil.load_bags, hda_mil.extract_features(scratch / "wide"))
    for name in LEARNERS[:5]:
        models = (getattr(mil, name)(approximate=flag).fit(train.bags, train.labels) for flag in (False, True))
        exact, rough = (roc_auc_score(test.labels, model.decision_function(test.bags)) for model in models)
        yield f"| {name} on 10,000 windows | bag AUC {exact:.3f} exact, {rough:.3f} approximate |"


def huge(shared: Path, scratch: Path) -> Iterator[str]:
    """Processor seconds of one fit to instances of 100 features, and the peak memory, the bags' own included."""
    designs = [("AutoMIL", 20, size) for size in (1250, 2500, 5000)]
    designs += [(name, bags, 20) for name in ("BagMarginSVM", "AutoMIL") for bags in (12_500, 50_000)]
    for name, bags, size in designs:
        clock = scratch / "seconds"
        _, memory = python("-c", _TIMED_FIT.format(name=name, bags=bags, size=size), clock)
        elapsed = float(clock.read_text())
        each = 1e6 * elapsed / (bags * size)
        yield f"| {name}, {bags:,} bags of {size:,} | {elapsed:.1f} s | {each:.0f} µs an instance | {memory:.0f} MiB |"
