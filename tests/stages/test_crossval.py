import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict

import hda_mil
from hda_mil.evaluation.methods import METHODS
from hda_mil.mil import BagMarginSVM
from hda_mil.mil.folds import stratified_folds
from tests.mil.extras import needs_deep
from tests.support import planted

BAGS, LABELS, TRUTH = planted(distance=2.5)
DATA = hda_mil.BagData(BAGS, LABELS, np.arange(60), TRUTH)


class NearestBag(ClassifierMixin, BaseEstimator):
    """A user's estimator, with no scores and no instance labels."""

    def fit(self, bags, y):
        assert isinstance(bags, list)
        self.means_, self.y_ = np.array([bag.mean(axis=0) for bag in bags]), y
        return self

    def predict(self, bags):
        return [self.y_[np.abs(self.means_ - bag.mean(axis=0)).sum(axis=1).argmin()] for bag in bags]


def value(results, metric="accuracy"):
    return results.query("level == 'bag' and metric == @metric").value.mean()


def test_tuning_is_nested_as_scikit_learn_would_nest_it():
    class PooledSearch(GridSearchCV):
        def fit(self, bags, y):
            self.cv = stratified_folds(y == 1, None, 3)  # of equal size here, so their mean is their pool
            return super().fit(bags, y)

    search = PooledSearch(BagMarginSVM(kernel="linear"), {"C": [0.1, 1, 10, 100]}, scoring="balanced_accuracy")
    expected = cross_val_predict(search, BAGS, LABELS, cv=stratified_folds(LABELS == 1, None, 5))
    results = hda_mil.crossval(DATA, "MI-SVM", kernels="linear", folds=5, repeats=1)
    assert value(results) == pytest.approx(np.mean(expected == LABELS))


@needs_deep
def test_every_method_works_in_crossval_and_evaluate(own_run):
    for results in (
        hda_mil.crossval(DATA, METHODS, kernels="rbf", folds=3, repeats=1),
        hda_mil.evaluate(own_run, f"methods={','.join(METHODS)}", "kernels=rbf"),
    ):
        assert set(results.method) == set(METHODS)
        assert set(METHODS) - set(results.method[results.level == "instance"]) == {"set-kernel", "miles", "mind"}
        assert (results.query("metric == 'auc'").groupby("method").value.mean() > 0.6).all()


def test_a_users_estimator_joins_a_study(own_run):
    mine = {"=nearest": NearestBag(), "tuned": (BagMarginSVM(), {"start": ["kernel-mean", "feature-mean"]})}
    results = hda_mil.evaluate(own_run, estimators=mine)
    nearest = results[results.method == "=nearest"]
    train, test = (
        hda_mil.load_bags(own_run / f"features/replicate-00/{name}.npz") for name in ("training-80", "testing")
    )
    expected = NearestBag().fit(train.bags, train.labels).score(test.bags, test.labels)
    assert value(nearest.query("replicate == 0 and train_rate == 0.8")) == pytest.approx(expected)
    assert set(nearest.level) == {"bag"}
    assert nearest.value[nearest.metric == "auc"].isna().all()
    assert "tuned" in str(hda_mil.paper_tables(own_run)[2])
    assert ",'=nearest," in (own_run / "results.csv").read_text()


class SumOfFeatures(NearestBag):
    """A user's estimator that scores instances, but does not label them."""

    def score_instances(self, bags):
        return [bag.sum(axis=1) for bag in bags]


def test_instance_scores_alone_give_an_instance_auc_in_crossval():
    results = hda_mil.crossval(DATA, (), estimators={"sum": SumOfFeatures()}, folds=3, repeats=1)
    expected = [
        roc_auc_score(np.concatenate([TRUTH[i] for i in held]), np.concatenate([BAGS[i].sum(axis=1) for i in held]))
        for _, held in stratified_folds(LABELS == 1, None, 3)
    ]
    of_instances = results[results.level == "instance"]
    assert of_instances.metric.tolist() == ["auc"]
    assert of_instances.value.item() == pytest.approx(np.mean(expected))


def test_instance_scores_alone_give_an_instance_auc_in_a_study_and_its_report(own_run):
    results = hda_mil.evaluate(own_run, estimators={"summed": SumOfFeatures()})
    test = hda_mil.load_bags(own_run / "features/replicate-00/testing.npz")
    expected = roc_auc_score(np.concatenate(test.instance_labels), np.concatenate(test.bags).sum(axis=1))
    of_instances = results.query("method == 'summed' and level == 'instance' and replicate == 0")
    assert set(of_instances.metric) == {"auc"}
    np.testing.assert_allclose(of_instances.value, expected, atol=1e-6)

    windows = pd.read_csv(own_run / "window_scores.csv", dtype=str, keep_default_na=False)
    assert set(windows.predicted[windows.method == "summed"]) == {""}
    assert set(windows.predicted[windows.method != "summed"]) == {"0", "1"}

    hda_mil.write_report(own_run)
    [curves] = map(pd.read_csv, own_run.rglob("curves.csv"))
    shown = curves.query("Method == 'summed' and Level == 'instance'")
    assert set(shown.Measure) == {"AUC"}
    assert shown["One class"].isna().all()
    _, table_2, table_3 = (pd.read_csv(next(own_run.rglob(f"table-{number}.csv"))) for number in (1, 2, 3))
    assert table_2.Level[table_2.Method == "summed"].tolist() == ["bag"]
    assert table_3.Measure[table_3.Method == "summed"].tolist() == ["bag accuracy", "instance AUC"]


def test_groups_stay_together():
    bags, labels, _ = planted(distance=0)
    twins = [bags * 2, np.tile(labels, 2), np.arange(120)]
    apart, together = (
        value(
            hda_mil.crossval(hda_mil.BagData(*twins, groups=groups), (), estimators={"1-NN": NearestBag()}, repeats=1)
        )
        for groups in (None, np.arange(120) % 60)
    )
    assert apart > 0.85 > 0.7 > together


def test_the_command_writes_and_prints(shared, tmp_path, cli, refused):
    command = [
        "crossval",
        shared / "bags/musk1.csv",
        "--methods",
        "gamma-rule,sum-rule",
        "--kernels",
        "rbf",
        "--out",
        tmp_path,
    ]
    printed = cli(*command, "--repeats", 2)
    results = pd.read_csv(tmp_path / "results.csv")
    assert " ".join(results) == "repeat method level metric value dataset"
    accuracy = results.query("method == 'gamma-rule' and metric == 'accuracy'").value
    assert f"{accuracy.mean():.3f} ±{accuracy.std():.3f}" in printed
    assert "other folds" in refused(*command, "--folds", 5)
    assert "would drop" in refused(*command, "--methods", "MI-SVM")
    assert "instance_labels" in refused(*command[:2], "--methods", "supervised")


def test_a_run_folder_is_not_written_over(own_run, refused):
    assert "holds other files" in refused("crossval", own_run / "features/replicate-00/testing.npz", "--out", own_run)


def test_the_command_says_what_it_found_and_takes_columns(tmp_path, cli, refused):
    """The features are noise, and each patient's four bags are copies with one label."""
    bags, labels, _ = planted(positive=15, negative=15, distance=0)
    rows = [
        (label, f"b{patient}-{copy}", patient, copy % 2, *instance)
        for patient, (bag, label) in enumerate(zip(bags, labels, strict=True))
        for copy in range(4)
        for instance in bag
    ]
    path = tmp_path / "bags.csv"
    pd.DataFrame(rows, columns=["label", "bag", "patient_id", "fold", *"abcde"]).to_csv(path, index=False)
    command = ["crossval", path, "--methods", "mind", "--kernels", "rbf", "--repeats", 1, "--folds", 5]
    assert "--group" in refused(*command)
    printed = cli(*command, "--group", "patient_id", "--ignore", "fold", "--out", tmp_path / "out")
    assert all(words in printed for words in ("120 bags", "5 features", "30 groups"))
    assert value(pd.read_csv(tmp_path / "out/results.csv")) < 0.75


def test_sparse_counts_are_learnt_by_default_and_scaling_can_be_forced(shared, tmp_path, cli):
    def accuracy(name, *options):
        command = ["crossval", shared.parent / "cases/bag-files/sparse-text.csv", "--methods", "MI-SVM"]
        cli(*command, "--kernels", "linear", "--folds", 3, "--repeats", 1, "--out", tmp_path / name, *options)
        return value(pd.read_csv(tmp_path / name / "results.csv"))

    assert min(accuracy("default"), accuracy("raw", "--no-scale")) >= 0.8 > accuracy("standardised", "--scale")
