import subprocess
import sys

import pandas as pd

from tests.support import ROOT, SMALL, sets


def test_the_study_on_real_video(shared, tmp_path, cli):
    walkers = shared / "walkers"
    printed = cli(
        "run",
        walkers,
        "--recipe",
        walkers / "walkers.toml",
        "--out",
        tmp_path,
        "--set",
        "evaluate.methods=mi-SVM,MI-SVM",
        "--set",
        "replicates=10",
    )
    assert all(f"Table {number}." in printed for number in (1, 2, 3))
    results = pd.read_csv(tmp_path / "results.csv").query("level == 'bag'")
    means = results.pivot_table(index=["metric", "method"], columns="train_rate", values="value")
    assert (means.loc["auc"].loc[:, 0.3:] >= 0.9).all(axis=None)
    assert (means.loc["accuracy"].mean(axis=1) >= 0.8).all()


def test_whole_pictures_show_where_real_defects_are(shared, tmp_path, cli):
    changes = sets("bags.scheme=grid", "source.mask_object=128-255", "evaluate.methods=MI-SVM")
    cli("run", shared / "tiles", "--out", tmp_path, *changes)
    results = pd.read_csv(tmp_path / "results.csv").query("level == 'bag'").set_index("metric").value
    assert results["auc"] >= 0.7
    assert results["hit"] >= 0.4


def test_the_demo_says_that_it_is_synthetic(tmp_path, cli):
    printed = cli("demo", "--out", tmp_path)
    assert printed.startswith("Synthetic data")
    assert "Training-90" in printed
    assert cli("verify", tmp_path).startswith("OK")


def test_the_three_scripts_in_a_row_equal_one_run(scene, finished, tmp_path):
    def script(name, *arguments):
        command = [sys.executable, ROOT / "pipelines" / name, *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    (tmp_path / "recipe.toml").write_text(SMALL.render())
    script("make_training_sets.py", scene, tmp_path / "a", "--recipe", tmp_path / "recipe.toml")
    script("regenerate_features.py", tmp_path / "a/manifests", scene, tmp_path / "b")
    (tmp_path / "b/recipe.toml").write_text(SMALL.render())
    assert "Table 3." in script("rate_sensitivity.py", tmp_path / "b")
    assert (tmp_path / "b/results.csv").read_bytes() == (finished / "results.csv").read_bytes()
