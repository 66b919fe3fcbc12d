import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import hda_mil
from hda_mil.evaluation.across_runs.factors import find_factors
from hda_mil.evaluation.across_runs.runs import Run
from tests.pictures import photograph, save
from tests.support import ROOT, SMALL, contents, edit

FEWER_FITS = ("evaluate.kernels=linear", "evaluate.methods=MI-SVM,gamma-rule")
QUICK = SMALL.changed(*FEWER_FITS)


@pytest.fixture(scope="module")
def runs(scene, finished, tmp_path_factory):
    """Two of the three were made from a copy of the data, which is gone. Tests must not change them."""
    folder = tmp_path_factory.mktemp("runs")
    hda_mil.evaluate(shutil.copytree(finished, folder / "large"), *FEWER_FITS, jobs=1)
    data = shutil.copytree(scene, folder / "scene")
    recipes = {
        "small": QUICK.changed("bags.size=5", "bags.test_rates=[0.2, 0.6]"),
        "<b>odd": QUICK.changed("replicates=1", "bags.rates=[0.5]", "evaluate.methods=MI-SVM,mi-SVM"),
    }
    for name, recipe in recipes.items():
        hda_mil.build(data, folder / name, recipe)
        hda_mil.extract_features(folder / name, jobs=1)
        hda_mil.evaluate(folder / name, jobs=1)
    shutil.rmtree(data)
    return folder


@pytest.fixture(scope="module")
def sizes(runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("sizes")
    hda_mil.compare([runs / "large", runs / "small"], out)
    return out


@pytest.fixture
def stored(tmp_path):
    """Two small runs of earlier releases."""
    return [Path(shutil.copytree(ROOT / "tests/stored" / name, tmp_path / name)) for name in ("version-1", "version-2")]


def bag_accuracy(results):
    rows = results[(results.level == "bag") & (results.metric == "balanced_accuracy")]
    return rows[rows.train_rate.notna()]


def test_the_results_are_the_runs_with_a_column_for_each_setting_that_differs(runs, sizes):
    results = pd.read_csv(sizes / "results.csv")
    assert list(results.columns[:4]) == ["run", "bags.size", "bags.test_rates", "replicate"]
    for name, size in (("large", 10), ("small", 5)):
        own = results[results["bags.size"] == size].iloc[:, 3:].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, pd.read_csv(runs / name / "results.csv"))


def test_effects_are_differences_of_the_runs_own_results(sizes):
    means = bag_accuracy(pd.read_csv(sizes / "results.csv")).pivot_table("value", "method", "bags.size")
    changes = means[10] - means[5]
    effects = pd.read_csv(sizes / "tables/effects-of-bags-size.csv")
    assert effects.Method.tolist() == ["Mean of the methods", "MI-SVM", "γ-rule"]
    assert effects.Change.tolist() == pytest.approx([changes.mean(), *changes], abs=6e-4)
    assert (effects.Low < effects.Change).all()
    assert (effects.Change < effects.High).all()

    doubled = pd.read_csv(sizes / "tables/rate-or-count.csv").query("Doubled == 'count'")
    assert doubled.Change.tolist() == pytest.approx(effects.Change.tolist(), abs=1.1e-3)  # 10 is twice 5


def test_the_terminal_and_the_page_give_the_same_answer(runs, sizes, cli):
    before = {path: path.stat().st_mtime_ns for path in sizes.rglob("*.*") if not path.name.startswith(".")}
    printed = cli("compare", runs / "large", runs / "small", "--out", sizes)
    assert before == {path: path.stat().st_mtime_ns for path in before}
    page = (sizes / "report.html").read_text("utf-8")
    sentences = " ".join(printed.partition("\n\n")[0].split())
    assert "doubling the count at a fixed rate" in sentences
    assert sentences in " ".join(page.replace("<p>", "").replace("</p>", "").split())
    assert "changes along with it: bags.test_rates" in page
    assert {"figures/witnesses.png", "figures/witnesses.pdf", "tables/answer.tex"} <= contents(sizes).keys()


def test_runs_with_other_methods_rates_and_replicates_are_ranked_where_all_methods_ran(runs, tmp_path):
    results = hda_mil.compare([runs / "large", runs / "<b>odd"], tmp_path)
    assert list(results.columns[:4]) == ["run", "replicates", "bags.rates", "evaluate.methods"]
    at_half = bag_accuracy(results).query("train_rate == 0.5 and method == 'gamma-rule'")
    answer = pd.read_csv(tmp_path / "tables/answer.csv", index_col="Method")
    assert answer.Accuracy["γ-rule"].startswith(f"{at_half.value.mean():.2f}")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "only at the settings at which all of them were run" in page
    assert "&lt;b&gt;odd" in page
    assert "<b>odd" not in page


def test_methods_that_share_no_setting_are_not_called_better_or_worse(runs, tmp_path):
    for name, method in (("large", "MI-SVM"), ("small", "gamma-rule")):
        hda_mil.evaluate(shutil.copytree(runs / name, tmp_path / name), f"methods={method}", jobs=1)
    hda_mil.compare([tmp_path / "large", tmp_path / "small"], tmp_path)
    assert (tmp_path / "answer.txt").read_text("utf-8").startswith("These runs cannot say which method is best")
    answer = pd.read_csv(tmp_path / "tables/answer.csv")
    assert list(answer.columns) == ["Method", "Accuracy", "AUC"]
    assert set(answer.Method) == {"MI-SVM", "γ-rule"}
    assert not {"figures/leads.png", "tables/differences.csv"} & contents(tmp_path).keys()


def test_the_effect_on_one_method_is_not_called_the_mean_of_the_methods(runs, sizes, tmp_path):
    hda_mil.evaluate(shutil.copytree(runs / "small", tmp_path / "small"), "methods=MI-SVM", jobs=1)
    hda_mil.compare([runs / "large", tmp_path / "small"], tmp_path / "out")
    of_one, of_both = (pd.read_csv(out / "tables/effects-of-bags-size.csv") for out in (tmp_path / "out", sizes))
    assert of_one.Method.tolist() == ["MI-SVM"]
    assert of_one.Change.tolist() == of_both.query("Method == 'MI-SVM'").Change.tolist()


def test_a_copy_of_a_run_is_paired_with_it_and_adds_no_certainty(runs, tmp_path):
    hda_mil.compare(runs / "<b>odd", tmp_path / "one")
    copy = shutil.copytree(runs / "<b>odd", tmp_path / "copy")
    hda_mil.compare([runs / "<b>odd", copy], tmp_path / "two")
    effects = pd.read_csv(tmp_path / "two/tables/effects-of-run.csv")
    assert set(zip(effects.Change, effects.Paired, strict=True)) == {(0, "by frame")}
    assert (tmp_path / "one/tables/answer.csv").read_bytes() == (tmp_path / "two/tables/answer.csv").read_bytes()


def test_grid_runs_on_the_same_pictures_are_paired_though_the_data_was_laid_out_anew(tmp_path):
    for data, negative in (("first", "ok"), ("second", "fine")):
        for seed in range(36):
            folder = Path("train" if seed < 24 else "test", "defect" if seed % 2 else negative)
            save(photograph(seed), tmp_path / data / folder / f"{seed}.png")
        recipe = hda_mil.Recipe().changed("source.classes=defect", "bags.stride=60", "evaluate.methods=mind")
        hda_mil.build(tmp_path / data, tmp_path / "runs" / data, recipe.changed("evaluate.kernels=linear"))
        hda_mil.extract_features(tmp_path / "runs" / data, jobs=1)
        hda_mil.evaluate(tmp_path / "runs" / data, jobs=1)
    hda_mil.compare(sorted((tmp_path / "runs").iterdir()), tmp_path / "out")
    [effects] = (tmp_path / "out/tables").glob("effects-*.csv")
    assert pd.read_csv(effects).Paired.tolist() == ["by frame"]


def test_runs_of_earlier_releases_are_compared_in_the_folder_that_holds_them_and_stay_as_they_are(stored, tmp_path):
    before = [contents(run) for run in stored]
    assert hda_mil.compare(stored, tmp_path).run.unique().tolist() == ["version-1", "version-2"]
    assert all(files.items() <= contents(run).items() for files, run in zip(before, stored, strict=True))


def test_a_run_that_is_stale_or_not_evaluated_is_refused_by_name(stored, tmp_path, refused):
    out = tmp_path / "out"
    assert "is given twice" in refused("compare", stored[0], stored[0], "--out", out)
    assert "nowhere: is not a run" in refused("compare", stored[0], tmp_path / "nowhere", "--out", out)
    assert f"Name each of them, such as {stored[0]}." in refused("compare", tmp_path, "--out", out)
    assert "version-2: is a run" in refused("compare", *stored, "--out", stored[1], "--overwrite")
    edit(stored[1] / "recipe.toml", '["linear"]', '["rbf"]')
    assert f"hda-mil evaluate {stored[1]}" in refused("compare", *stored, "--out", out)
    (stored[0] / "results.csv").unlink()
    assert f"hda-mil evaluate {stored[0]}" in refused("compare", *stored, "--out", out)
    assert not out.exists()


def test_other_files_and_other_comparisons_are_not_lost(stored, tmp_path, refused, cli):
    out = tmp_path / "out"
    out.mkdir()
    (out / "results.csv").write_text("mine")
    assert "holds other files" in refused("compare", *stored, "--out", out)
    assert "is in the way" in refused("compare", *stored, "--out", out, "--overwrite")
    assert (out / "results.csv").read_text() == "mine"

    (out / "results.csv").unlink()
    cli("compare", *stored, "--out", out)
    assert "such as version-2" in refused("compare", stored[0], "--out", out)
    assert list(out.glob("figures/*"))
    cli("compare", stored[0], "--out", out, "--overwrite")
    assert not list(out.glob("figures/*"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"a": [20, 5, 10]}, [("a", ["5", "10", "20"], ())]),
        ({"a": [1, 1, 2, 2], "b": ["x", "y", "x", "y"]}, [("a", ["1", "2"], ()), ("b", ["x", "y"], ())]),
        ({"a": [1, 2, 1], "b": [None, None, 0.5]}, [("a", ["1", "2"], ()), ("b", ["default", "0.5"], ())]),
        ({"a": [[1, 2], [3, 4]], "data": ["long name", "other"]}, [("data", ["long name", "other"], ("a",))]),
        ({"a": [True, True, False], "b": [1, 2, 3]}, [("b", ["1", "2", "3"], ("a",))]),
        ({"a": [[10, 10], [20, 20]], "replicates": [1, 2]}, [("a", ["[10, 10]", "[20, 20]"], ())]),
        ({"a": [1, 1]}, [("run", ["0", "1"], ())]),
    ],
)
def test_factors_are_the_settings_that_vary_by_themselves(settings, expected):
    without_rates = SimpleNamespace(index=SimpleNamespace(sets=list))
    rows = zip(*settings.values(), strict=True)
    runs = [Run(str(name), dict(zip(settings, row, strict=True)), without_rates) for name, row in enumerate(rows)]
    assert [(factor.key, factor.labels, factor.companions) for factor in find_factors(runs)] == expected
