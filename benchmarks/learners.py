"""The learners and `evaluate`, against refit loops, misvm and `LinearSVC`."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import hda_mil
from benchmarks import libsvm_loops, refit_loops
from benchmarks.timing import Line, seconds
from hda_mil import BagData
from hda_mil.mil import BagMarginSVM, InstanceMarginSVM
from hda_mil.mil.folds import stratified_folds
from hda_mil.mil.svm.approximation import ApproximateMachine
from hda_mil.mil.svm.machines import Costs, Solution, instance_costs

PAPERS = "methods=instance-margin,bag-margin,gamma-rule"


def fits(shared: Path, scratch: Path) -> Iterator[Line]:
    """One fit on 1,500 × 600 with the RBF kernel: the geometric mean over five rates and C = 1, 10."""
    run = _one_replicate(shared, scratch / "fits")
    cases = [(_load(run, f"training-{percent}"), C) for percent in (10, 30, 50, 70, 90) for C in (1, 10)]

    def mean_time(fit: Callable[[BagData, float], object], repeats: int) -> float:
        return geometric_mean(seconds(partial(fit, *case), repeats) for case in cases)

    mi_svm = mean_time(lambda data, C: InstanceMarginSVM(C, probability=False).fit(data.bags, data.labels), 5)
    loop = mean_time(lambda data, C: refit_loops.fit("instance-margin", data.bags, data.labels, C, "rbf"), 1)
    yield Line("mi-SVM", "a loop that refits `SVC`", mi_svm, loop, 1 / 25)
    kernel_mean = mean_time(lambda data, C: BagMarginSVM(C, probability=False).fit(data.bags, data.labels), 5)
    for name, method, ours in (("mi-SVM", "instance-margin", mi_svm), ("MI-SVM", "bag-margin", kernel_mean)):
        peer = mean_time(partial(_fit_by_libsvm, method), 5)
        yield Line(name, "libsvm with one kernel matrix and working sets", ours, peer)
    calibrated = mean_time(lambda data, C: InstanceMarginSVM(C).fit(data.bags, data.labels), 5)
    yield Line("mi-SVM with probabilities", "the same without", calibrated, mi_svm)
    if importlib.util.find_spec("misvm"):
        classic = partial(BagMarginSVM, start="feature-mean", probability=False)
        bag_margin = mean_time(lambda data, C: classic(C).fit(data.bags, data.labels), 5)
        for name, ours, theirs, target in (("mi-SVM", mi_svm, "miSVM", 25), ("MI-SVM", bag_margin, "MISVM", 15)):
            yield Line(name, "misvm", ours, geometric_mean(_misvm(theirs, *case) for case in cases), 1 / target)


def _fit_by_libsvm(method: str, data: BagData, C: float) -> np.ndarray:
    return libsvm_loops.fit(method, data.bags, data.labels, C)


def linear_solver(shared: Path, scratch: Path) -> Iterator[Line]:
    """One approximate fit on 30,000 × 100, with our Newton solver and with `LinearSVC` in its place."""
    bags = np.random.RandomState(0).normal(size=(3000, 10, 100))
    labels = np.arange(len(bags)) % 2
    bags[labels == 1, :3, :4] += 2
    for name, learner in (("mi-SVM", InstanceMarginSVM), ("MI-SVM", BagMarginSVM)):
        fit = partial(learner(probability=False).fit, bags, labels)
        with threadpool_limits(1):
            ours = seconds(fit)
            with patch.object(ApproximateMachine, "fit", _fit_by_liblinear):
                theirs = seconds(fit)
        yield Line(f"{name}, 30,000 instances", "the same with `LinearSVC`", ours, theirs)


def _fit_by_liblinear(
    machine: ApproximateMachine, targets: np.ndarray, costs: Costs, start: Solution | None = None
) -> Solution:
    """The same problem. The primal solver is the faster of liblinear's two here, and its tolerance is loose."""
    used = targets != 0
    svm = LinearSVC(class_weight={-1: costs[0] / 2, 1: costs[1] / 2}, dual=False, intercept_scaling=10, tol=1e-2)
    svm.fit(np.vstack([machine.matrix, machine.appended])[used], targets[used])
    w, intercept = svm.coef_[0], svm.intercept_[0]
    scores = machine._scores(w, intercept)
    slack = np.maximum(0, 1 - targets * scores)
    return Solution(w, intercept, scores, objective=(w @ w + instance_costs(targets, costs) @ slack**2) / 2)


def evaluation(shared: Path, scratch: Path) -> Iterator[Line]:
    run = _one_replicate(shared, scratch / "evaluation")

    def evaluate(change: str, jobs: int | None) -> float:
        def forget() -> None:
            shutil.rmtree(run / "cache", ignore_errors=True)
            (run / "results.csv").unlink(missing_ok=True)

        return seconds(partial(hda_mil.evaluate, run, change, jobs=jobs), 2, forget)

    yield Line("`auto`", "mi-SVM with its selection", evaluate("methods=auto", 1), evaluate("methods=mi-SVM", 1), 3)
    on_all, on_one = evaluate(PAPERS, None), evaluate(PAPERS, 1)
    with threadpool_limits(1):
        loops = seconds(partial(_repeat_by_loops, run))
    yield Line("`evaluate`, one core", "the same fits by loops, one core", on_one, loops, 1 / 30)
    yield Line("`evaluate`, all cores", "the same fits by loops, one core", on_all, loops, 1 / 30)


def _one_replicate(shared: Path, run: Path) -> Path:
    hda_mil.build(shared / "walkers", run, hda_mil.Recipe.load(shared / "walkers/walkers.toml", ["replicates=1"]))
    hda_mil.extract_features(run)
    return run


def _load(run: Path, name: str) -> BagData:
    return hda_mil.load_bags(run / f"features/replicate-00/{name}.npz")


def _misvm(name: str, data: BagData, C: float) -> float:
    """The seconds of one fit. Standardising and the median distance are not on its clock."""
    import misvm

    scaler = StandardScaler().fit(np.concatenate(data.bags))
    bags = [scaler.transform(bag).astype(float) for bag in data.bags]
    gamma = 1 / np.median(pdist(np.concatenate(bags), "sqeuclidean"))
    model = getattr(misvm, name)(kernel="rbf", gamma=gamma, C=float(C), scale_C=False, verbose=False)
    elapsed = seconds(partial(model.fit, bags, 2.0 * data.labels - 1))
    if not np.ptp(model.predict(bags[::15])):  # it swallows its errors, and then scores every bag 0
        raise RuntimeError("misvm gave up. It needs NumPy older than 2.4.")
    return elapsed


def _repeat_by_loops(run: Path) -> None:
    """Every fit of the selection, of Tables 2 and 3 and of the sweep over C, each once."""
    columns = ["train_set", "method", "kernel", "C", "width", "degree"]
    selection = pd.read_csv(run / "selection.csv").fillna({"width": 1, "degree": 2}).astype({"degree": int})
    mixed, testing = _load(run, "training-cl"), np.concatenate(_load(run, "testing").bags)
    for train, held_out in stratified_folds(mixed.labels == 1, mixed.groups, 3):
        for _, method, kernel, C, width, degree in selection[columns].to_numpy():
            score = refit_loops.fit(
                method, [mixed.bags[i] for i in train], mixed.labels[train], C, kernel, width, degree
            )
            score(np.concatenate([mixed.bags[i] for i in held_out]))
    widths = selection.query("kernel == 'rbf' and best_of_kernel == 1").set_index("method").width
    sweep = pd.read_csv(run / "sweep_scores.csv").assign(
        width=lambda rows: rows.method.str.removesuffix("-classic").map(widths)
    )
    final = (
        pd.concat([pd.read_csv(run / "models.csv"), sweep]).fillna({"width": 1, "degree": 2}).astype({"degree": int})
    )
    for name, method, kernel, C, width, degree in final[columns].drop_duplicates().to_numpy():
        data = _load(run, name)
        refit_loops.fit(method, data.bags, data.labels, C, kernel, width, degree)(testing)
