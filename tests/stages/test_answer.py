"""The answer comes first, and says only what the intervals support."""

import re
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil.evaluation.differences import AgainstChance, Difference, rank
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import METHODS, method_name
from hda_mil.report.answer import best_sentence, chance_sentence
from hda_mil.report.rates.answer import _rate_sentence
from hda_mil.report.style import method_style
from tests.stages.test_report_wording import AlwaysPositive, curve, words


def ranking(half, **scores):
    """Every interval reaches `half` to each side."""

    def around(value):
        return Estimate(value, value - half, value + half)

    differences = [Difference(a, b, around(scores[a] - scores[b])) for a, b in combinations(scores, 2)]
    return rank({name: around(score) for name, score in scores.items()}, differences)


@pytest.mark.parametrize(
    ("ranked", "expected"),
    [
        (ranking(0.05, a=0.7, b=0.9), "b is the best method: its AUC, 0.90, is clearly above that of a."),
        (
            ranking(0.05, a=0.7, b=0.9, c=0.6, supervised=1),
            "b is the best method: its AUC, 0.90, is clearly above that of every other method.",
        ),
        (ranking(0.05, a=0.88, b=0.9, c=0.6), "b has the highest AUC, 0.90, but a is not clearly worse."),
        (ranking(0.5, a=0.8, b=0.9, c=0.6), "but is not clearly better than any other method."),
        (ranking(0.05, a=0.9, b=0.9, c=0.6), "a and b share the highest AUC, 0.90."),
        (ranking(0.05, a=0.9, b=0.9, c=0.88), "a and b share the highest AUC, 0.90, but c is not clearly worse."),
        (ranking(np.nan, a=0.5, b=1), "too little test data to say whether any method is better than another."),
        (ranking(0.05, a=0.7, supervised=0.9), "a is the only method besides the reference, and its AUC is 0.70."),
        (ranking(0.05, supervised=0.9), "Supervised is the only method, and its AUC is 0.90."),
    ],
)
def test_a_method_is_called_best_only_if_its_lead_is_clear(ranked, expected):
    assert best_sentence(ranked, "AUC").endswith(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.6, 0.9, "clearly beats"),
        (0.5, 0.9, "not shown to beat"),
        (0.1, 0.4, "worse than"),
        (np.nan, np.nan, "too little"),
    ],
)
def test_chance_is_beaten_only_by_a_whole_interval(low, high, expected):
    assert expected in chance_sentence(ranking(0.1, a=0.7), AgainstChance(Estimate(0.7, low, high), 0.5))


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (curve(None, -0.3, -0.1), "The training rate matters: as it grows, accuracy falls for γ-rule."),
        (curve(None, -0.1, 0.1), "The training rate has no clear effect on any method."),
        (curve(None, -0.5, 0.6), "The training rate has no clear effect on a; for γ-rule the study cannot say."),
    ],
)
def test_the_third_sentence_says_whether_the_rate_matters(second, expected):
    assert _rate_sentence([curve(None, -0.1, 0.1, method="a"), second]) == expected


def test_the_table_holds_plain_counts_of_the_predictions(finished):
    manifests = {int(path.parent.name[-2:]): pd.read_csv(path) for path in finished.glob("manifests/*/testing.csv")}
    witnesses = pd.concat(manifests, names=["replicate"]).groupby(["replicate", "bag_id"]).instance_label.sum()
    bags = (
        pd.read_csv(finished / "bag_scores.csv").dropna(subset="train_rate").join(witnesses, on=["replicate", "bag_id"])
    )
    bags["Method"] = bags.method.map(method_name)
    accuracy = (bags.label == bags.predicted).groupby(bags.Method).mean()
    table = pd.read_csv(finished / "tables/answer.csv").set_index("Method")

    assert accuracy[table.index[0]] == accuracy.drop("Supervised", errors="ignore").max()
    for name, rows in bags.groupby("Method"):
        shown = {column: re.search(r"[\d.]+", cell) for column, cell in table.loc[name].items()}
        assert float(shown["Accuracy"][0]) == pytest.approx(accuracy[name], abs=0.0051)
        for column, which in [
            ("Found", "label == 1"),
            ("With 1 witness", "instance_label == 1"),
            ("False alarms", "label == 0"),
        ]:
            assert float(shown[column][0]) == pytest.approx(100 * rows.query(which).predicted.mean(), abs=1)
    differences = pd.read_csv(finished / "tables/differences.csv")
    assert len(differences) == len(list(combinations(accuracy, 2)))
    np.testing.assert_allclose(
        differences.Difference, differences.First.map(accuracy) - differences.Second.map(accuracy), atol=1e-9
    )


def test_the_terminal_and_the_page_begin_with_the_same_answer(own_run, cli):
    stored = hda_mil.answer(own_run)
    sentences = " ".join(stored.split("\n\n")[0].split())
    assert f"The answer {sentences} The methods by" in words(own_run)
    (own_run / "answer.txt").unlink()
    printed = cli("evaluate", own_run)
    assert printed.index(stored) < printed.index("Table 1.")


def test_new_results_get_a_new_answer_even_from_an_estimator_without_scores(own_run):
    hda_mil.evaluate(own_run, "methods=supervised", estimators={"mine": AlwaysPositive()})
    text = " ".join(hda_mil.answer(own_run).split())
    assert text.startswith("mine is the only method besides the reference, and its accuracy is 0.50.")
    assert "mine is not shown to beat chance (0.50); it calls every bag positive." in text
    assert "cannot show whether the training rate matters" in text


def test_a_run_without_results_has_no_answer(own_run):
    for name in ("answer.txt", "bag_scores.csv"):
        (own_run / name).unlink()
    with pytest.raises(hda_mil.InputError, match="hda-mil evaluate"):
        hda_mil.answer(own_run)


def test_the_answer_loads_no_slow_library(own_run):
    (own_run / "answer.txt").unlink()
    program = (
        "import sys, hda_mil; hda_mil.answer(sys.argv[1]);"
        "print({'matplotlib', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, own_run], text=True) == "set()\n"


def test_twelve_methods_have_twelve_colours():
    methods = list(METHODS)[:12]
    assert len({method_style(method, methods)["color"] for method in methods}) == 12
