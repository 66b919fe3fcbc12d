"""The numbers behind the report's figures, against plain counts over a run's files."""

import subprocess
import sys

import pandas as pd
import pytest

from hda_mil.evaluation.rates.findings import compute_rate_findings
from hda_mil.evaluation.stored import StoredStudy
from hda_mil.formats.data_frames import read_frame
from hda_mil.manifests.index import read_index
from hda_mil.run.staleness import RESULT_TABLES


@pytest.fixture(scope="module")
def study(finished):
    def manifest(replicate, name):
        rows = pd.read_csv(finished / f"manifests/replicate-{replicate:02}/{name}.csv", dtype={"frame": str})
        return rows.assign(replicate=replicate, row=rows.index)

    index = read_index(finished / "manifests")
    tables = {name: read_frame(finished / f"{name}.csv") for name in RESULT_TABLES}
    testing = pd.concat([manifest(replicate, "testing") for replicate in range(index.replicates)], ignore_index=True)
    return StoredStudy(index, tables, testing, manifest(0, "training-cl"))


@pytest.fixture(scope="module")
def findings(study):
    return compute_rate_findings(study)


def test_the_shares_called_right_are_counts_of_the_predictions(study, findings):
    assert {level for _, level in findings.right_by_class} == {"bag", "instance"}
    for rate in study.index.bags.rates:
        for method in findings.general.methods:
            bags = study.tables["bag_scores"].query(f"method == '{method}' and train_rate == {rate}")
            found = 100 * (bags.predicted[bags.label == 1] == 1).mean()
            rejected = 100 * (bags.predicted[bags.label == 0] == 0).mean()
            right = findings.right_by_class[method, "bag"]
            assert (right.positive[rate], right.negative[rate]) == pytest.approx((found, rejected))
            assert right.one_class[rate] == (bags.groupby("replicate").predicted.nunique() == 1).any()
            assert findings.rate_by_rate[method].loc[rate, 0] == pytest.approx(rejected)


def test_a_witness_has_the_highest_score_of_its_positive_bag(study, findings):
    assert findings.witnesses
    for method, rate, witnesses in findings.witnesses:
        scores = study.tables["window_scores"].query(
            f"replicate == 0 and method == '{method}' and train_rate == {rate}"
        )
        for witness in witnesses.itertuples():
            bag = scores[scores.bag_id == witness.bag_id]
            assert bag.label.any()
            assert witness.score == bag.score.max()


def test_the_papers_tables_load_neither_matplotlib_nor_scikit_learn(finished):
    program = (
        "import sys, hda_mil; print(*hda_mil.paper_tables(sys.argv[1]));"
        "print({'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program, finished], capture_output=True, text=True, check=True)
    assert "Table 3." in printed.stdout
    assert printed.stdout.splitlines()[-1] == "set()"
