import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

import hda_mil
from hda_mil.evaluation import study
from hda_mil.evaluation.rates.paper import paper_numbers
from hda_mil.mil import BagMarginSVM, InstanceMarginSVM
from hda_mil.mil.folds import stratified_folds
from hda_mil.report.rates.paper_tables import table_3
from tests.support import SMALL


def bags_of(run, name):
    return hda_mil.load_bags(run / f"features/replicate-01/{name}.npz")


@pytest.fixture
def fits(monkeypatch):
    """The method of every candidate that gets fitted."""
    fitted, estimator = [], study.Candidate.estimator
    monkeypatch.setattr(study.Candidate, "estimator", lambda self: fitted.append(self.method.id) or estimator(self))
    return fitted


def test_results_are_one_long_table(finished):
    results = pd.read_csv(finished / "results.csv")
    assert " ".join(results) == "replicate train_set train_rate method kernel level metric value"
    assert len(results) == 2 * 3 * (3 + 2) * 2 * 7  # replicates, methods, rates and kernels, levels, metrics
    assert (results.train_rate.isna() == (results.train_set == "training-cl")).all()
    assert results.value.between(0, 1).all()


def test_selection_scores_are_plain_grouped_cross_validation(finished):
    data, selection = bags_of(finished, "training-cl"), pd.read_csv(finished / "selection.csv")
    folds = stratified_folds(data.labels == 1, data.groups, 3)
    assert all(not set(data.groups[train]) & set(data.groups[test]) for train, test in folds)
    rows = selection.query("replicate == 1 and method == 'instance-margin'")
    for row in rows.query("kernel == 'rbf'").itertuples():
        predicted = cross_val_predict(InstanceMarginSVM(row.C, width=row.width), data.bags, data.labels, cv=folds)
        assert row.balanced_accuracy == pytest.approx(balanced_accuracy_score(data.labels, predicted))
    winners = rows[rows.balanced_accuracy == rows.balanced_accuracy.max()]
    assert winners.C[winners.chosen == 1].tolist() == [winners.C.min()]


def test_results_are_the_chosen_model_on_testing(finished):
    where = "replicate == 1 and method == 'bag-margin'"
    chosen = pd.read_csv(finished / "selection.csv").fillna(1).query(f"{where} and chosen == 1").iloc[0]
    train, test = bags_of(finished, "training-20"), bags_of(finished, "testing")
    model = BagMarginSVM(chosen.C, chosen.kernel, width=chosen.width).fit(train.bags, train.labels)
    where += " and train_rate == 0.2"
    results = pd.read_csv(finished / "results.csv").query(where).set_index(["level", "metric"]).value
    scores = np.concatenate(model.score_instances(test.bags))
    assert results["bag", "accuracy"] == pytest.approx(model.score(test.bags, test.labels))
    assert results["instance", "auc"] == pytest.approx(roc_auc_score(np.concatenate(test.instance_labels), scores))
    np.testing.assert_allclose(pd.read_csv(finished / "window_scores.csv").query(where).score, scores, atol=5e-3)


def test_only_a_new_method_is_fitted(own_run, fits):
    before = hda_mil.evaluate(own_run)
    after = hda_mil.evaluate(own_run, "methods=bag-margin-classic,mi-SVM,MI-SVM,gamma-rule", jobs=1)
    assert set(fits) == {"bag-margin-classic"}
    assert after[after.method != "bag-margin-classic"].reset_index(drop=True).equals(before)


def test_only_a_new_replicate_is_fitted(scene, own_run, fits):
    hda_mil.run_study(scene, own_run, SMALL.changed("replicates=3"))
    chosen = (
        pd.read_csv(own_run / "selection.csv")
        .query("replicate == 2 and method == 'bag-margin' and chosen == 1")
        .iloc[0]
    )
    assert fits.count("bag-margin") == 3 * 16 + 2 + 3 * 4 + 3 * (
        chosen.kernel != "rbf"
    )  # selection, Table 2, the sweep, Table 3


def test_each_rate_selects_inside_each_set(own_run):
    hda_mil.evaluate(own_run, "select=each-rate", "evaluate.methods=MI-SVM")
    assert pd.read_csv(own_run / "selection.csv").query("chosen == 1").train_set.value_counts().tolist() == [2] * 4


def test_evaluate_changes_only_its_own_table(own_run, refused):
    assert "only its own table" in refused("evaluate", own_run, "--set", "bags.size=20")


def test_a_one_class_model_is_flagged(finished):
    results = pd.read_csv(finished / "results.csv").query("method == 'bag-margin' and level == 'bag'").copy()
    results.loc[results.metric == "one_class", "value"] = 0.0
    results.loc[results.query("metric == 'one_class' and train_rate == 0.5 and replicate == 0").index, "value"] = 1.0
    table = table_3(paper_numbers(pd.read_csv(finished / "sets.csv"), results))
    assert [cell.endswith("*") for cell in table.cells.iloc[0, 2:5]] == [False, True, False]
    assert "single class" in str(table)


def test_what_has_gone_stale_is_not_left_to_be_opened(scene, own_run):
    hda_mil.evaluate(own_run, "methods=MI-SVM")
    assert not [*own_run.glob("report.html"), *own_run.glob("tables/*")]
    hda_mil.build(scene, own_run, SMALL.changed("replicates=3"))
    assert not (own_run / "results.csv").exists()
    assert hda_mil.verify(own_run)
