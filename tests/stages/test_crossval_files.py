"""`crossval` on several sets of bags, and its folder."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

import hda_mil
from hda_mil import InputError
from hda_mil.evaluation.crossval import tuning
from hda_mil.mil import SetKernelSVM
from hda_mil.mil.folds import stratified_folds
from hda_mil.report.crossval import page
from hda_mil.report.crossval.names import report_files
from hda_mil.sources.named_bags import name_sources
from tests.stages.test_crossval import NearestBag
from tests.support import planted

QUICK = {"kernels": "linear", "folds": 3, "repeats": 1, "jobs": 1}
STORED = Path(__file__).parents[1] / "stored/crossval-0.1.0"


def bags(seed, **options):
    instances, labels, _ = planted(seed=seed, **options)
    return hda_mil.BagData(instances, labels, np.arange(len(labels)))


def saved(path, data):
    path.parent.mkdir(exist_ok=True)
    sizes = list(map(len, data.bags))
    rows = [np.repeat(data.labels, sizes), np.repeat(data.bag_ids, sizes), np.concatenate(data.bags)]
    np.savetxt(path, np.column_stack(rows), fmt="%.17g", delimiter=",")
    return path


class AlwaysNegative(BaseEstimator):
    def fit(self, bags, y):
        return self

    def predict(self, bags):
        return np.zeros(len(bags), int)


@pytest.fixture
def fitted(monkeypatch):
    """The method of each outer fit."""
    methods, original = [], tuning._tune_and_test

    def counting(data, task):
        methods.extend(grid[0].method.id for grid in task.grids)
        return original(data, task)

    monkeypatch.setattr(tuning, "_tune_and_test", counting)
    return methods


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(page, "_figures", lambda findings: {})


def test_each_data_set_scores_as_it_does_alone():
    both = hda_mil.crossval({"one": bags(0), "two": bags(1)}, "set-kernel", **QUICK)
    alone = hda_mil.crossval(bags(1), "set-kernel", **QUICK)
    assert both.value[both.dataset == "two"].tolist() == alone.value.tolist()
    assert set(alone.dataset) == {"bags"}


def test_the_kept_settings_give_the_kept_predictions_and_scores():
    data = bags(0, distance=1.5)
    found = hda_mil.crossval(data, "set-kernel", details=True, **QUICK)
    for number, fold in enumerate(splits := stratified_folds(data.labels == 1, None, 3)):
        model = SetKernelSVM(kernel="linear", C=found.fold_settings.C[number])
        expected = cross_val_predict(model, data.bags, data.labels, cv=splits)[fold[1]]
        rows = found.bag_scores[found.bag_scores.fold == number]
        assert (rows.bag_id.tolist(), rows.predicted.tolist()) == (fold[1].tolist(), expected.tolist())
        kept = found.fold_scores.query("fold == @number and metric == 'balanced_accuracy'").value.item()
        assert kept == pytest.approx(balanced_accuracy_score(data.labels[fold[1]], expected))


def test_unequal_classes_do_not_reward_calling_every_bag_negative():
    data = bags(0, positive=6, negative=114)
    found = hda_mil.crossval(data, (), estimators={"never": AlwaysNegative()}, details=True, **QUICK)
    assert found.results.query("metric == 'accuracy'").value.item() == 0.95
    assert "balanced accuracy is 0.50.\nnever is not shown to beat chance (0.50).\nIt finds 0% of" in str(found)


def test_the_answer_names_a_clearly_better_method():
    found = hda_mil.crossval(
        bags(0, distance=6), "MI-SVM", estimators={"never": AlwaysNegative()}, details=True, **QUICK | {"folds": 10}
    )
    best, chance, matters = str(found).splitlines()[:3]
    assert best.startswith("MI-SVM is the best method")
    assert chance == "MI-SVM clearly beats chance (0.50)."
    assert matters.startswith("The choice of method matters: MI-SVM is ahead of never")


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/fox.mat", "a/tiger.mat"], ["fox", "tiger"]),
        (["a/fox.mat", "a/fox.csv", "owl.csv"], ["fox.mat", "fox.csv", "owl"]),
        (["a/train.csv", "b/train.csv"], ["a/train.csv", "b/train.csv"]),
        (["fox.mat", "./fox.mat"], ["fox", "fox-2"]),
        (["fox.mat", "fox.mat", "fox-2.mat"], ["fox", "fox-2", "fox-2.mat"]),
    ],
)
def test_names_do_not_collide(paths, names):
    assert list(name_sources(paths)) == names


def test_the_same_bags_count_once_in_any_order_and_precision():
    data = bags(0)
    turned = hda_mil.BagData(
        [bag[::-1].astype("float32") for bag in data.bags[::-1]], 1 - data.labels[::-1], data.bag_ids
    )
    relabelled = replace(data, labels=np.arange(60) % 2)
    with pytest.warns(UserWarning, match="copy has the same bags as first"):
        results = hda_mil.crossval({"first": data, "copy": turned, "other task": relabelled}, "set-kernel", **QUICK)
    assert list(results.dataset.unique()) == ["first", "other task"]
    with pytest.raises(InputError, match="in other groups"):
        hda_mil.crossval([data, replace(data, groups=np.arange(60) // 2)])


def test_musk1_is_known_in_another_layout(shared):
    with pytest.warns(UserWarning, match="clean1 has the same bags as musk1"):
        hda_mil.crossval([shared / "bags/musk1.csv", shared / "bags/clean1.data"], "set-kernel", **QUICK)


def test_every_data_set_is_checked_before_the_first_fit(tmp_path, fitted):
    instances, labels, truth = planted()
    good = hda_mil.BagData(instances, labels, np.arange(60), truth)
    for bad, methods, message in [
        (tmp_path / "absent.csv", "mind", "absent.csv: no such file"),
        (bags(1, positive=1), "mind", "last: Cross-validation needs each class"),
        (bags(1, positive=2), "mind", "last: To choose settings"),
        (bags(1), "mind,supervised", "last: These bags have no instance_labels"),
    ]:
        with pytest.raises(InputError, match=message):
            hda_mil.crossval({"good": good, "last": bad}, methods, out=tmp_path / "out", **QUICK)
    assert not fitted
    assert not (tmp_path / "out").exists()


def test_a_further_file_method_or_repeat_costs_only_its_own_fits(tmp_path, fitted, no_figures):
    files = [saved(tmp_path / "a/bags.csv", bags(0)), saved(tmp_path / "b/bags.csv", bags(1))]

    def fits(files, methods, **options):
        fitted.clear()
        hda_mil.crossval(files, methods, out=tmp_path / "out", **QUICK | options)
        return fitted

    assert fits(files[0], "mind") == ["mind"] * 3
    assert fits(files, "mind") == ["mind"] * 3
    assert fits(files, "mind,set-kernel") == ["set-kernel"] * 6
    assert len(fits(files[::-1], "mind,set-kernel", repeats=2)) == 12
    with pytest.raises(InputError, match=r"other bags \(b/bags.csv\) that this run would drop"):
        fits(files[0], "mind,set-kernel", repeats=2)
    assert not fits(files[0], "mind", overwrite=True)
    assert not (tmp_path / "out/tables/differences.csv").exists()
    assert not (tmp_path / "out/kept").exists()


def test_the_users_files_and_estimators_are_never_lost(tmp_path, fitted, no_figures):
    options = QUICK | {"out": tmp_path, "overwrite": True}
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="is in the way"):
        hda_mil.crossval(bags(0), "mind", **options)
    assert not fitted
    (tmp_path / "report.html").unlink()

    for sources in ([bags(0)], [bags(0), bags(1)]):
        hda_mil.crossval(sources, (), estimators={"mine": NearestBag()}, **options)
    assert not (tmp_path / "kept").exists()
    predictions = (tmp_path / "bag_scores.csv").read_bytes()
    with pytest.warns(UserWarning, match="Moved"):
        hda_mil.crossval(bags(0), "mind", **options)
    assert (tmp_path / "kept/1/bag_scores.csv").read_bytes() == predictions


def test_a_folder_of_the_first_release_takes_a_further_file(tmp_path, no_figures):
    out = shutil.copytree(STORED / "out", tmp_path / "out")
    options = {"kernels": "linear", "folds": 2, "repeats": 1, "out": out, "jobs": 1}
    with pytest.raises(InputError, match="other bags"):
        hda_mil.crossval(bags(1), "set-kernel", **options)
    with pytest.warns(UserWarning, match="Moved results.csv"):
        results = hda_mil.crossval({"old": STORED / "bags.csv", "new": bags(1)}, "set-kernel", **options)
    earlier = pd.read_csv(out / "kept/1/results.csv")
    assert results.value[results.dataset == "old"].tolist() == pytest.approx(earlier.value.tolist())
    assert "bags" not in json.loads((out / "crossval.json").read_text())["purpose"]


def test_the_command_answers_first_and_names_stay_text(tmp_path, cli):
    files = [saved(tmp_path / f"{name}.csv", bags(seed)) for seed, name in enumerate(["=1+1", "<i>$x$"])]
    out = tmp_path / "out"
    command = ["crossval", *files, "--methods", "mind,set-kernel", "--kernels", "linear", "--folds", 3, "--repeats", 1]
    printed = cli(*command, "--out", out)
    assert "2 data sets are too few" in " ".join(printed.split("\n\n")[0].split())
    assert set(pd.read_csv(out / "results.csv").dataset) == {"'=1+1", "<i>$x$"}
    html = (out / "report.html").read_text()
    assert "&lt;i&gt;$x$" in html
    assert "<i>$x$" not in html
    written = {path.relative_to(out).as_posix() for path in [*out.glob("figures/*"), *out.glob("tables/*")]}
    assert {"figures/ranks.pdf", "tables/differences.tex"} <= written <= set(report_files())

    stamp = (out / "report.html").stat().st_mtime_ns
    assert cli(*command, "--out", out) == printed
    assert (out / "report.html").stat().st_mtime_ns == stamp
