import os
import shutil

import numpy as np
import pandas as pd
import pytest
import simplejpeg

import hda_mil
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.rates.curves import Curve
from hda_mil.formats.video.seq import write_seq
from hda_mil.report.rates.trends import sentences
from tests.support import ROOT, SMALL, contents, edit

FIGURES = [
    "alpha",
    "cost-curves",
    "leads",
    "rate-by-rate",
    "rate-curves",
    "right-by-class",
    "windows",
    "windows-by-rate",
    "witnesses",
]


def page(run):
    return (run / "report.html").read_text("utf-8")


def curve(method, C, low, high):
    points = [Estimate(0.6, 0.5, 0.7), Estimate(0.8, 0.7, 0.9)]
    return Curve(method, C, "bag", "accuracy", [0.1, 0.9], points, Estimate((low + high) / 2, low, high), [False] * 2)


def test_every_figure_and_table_stands_alone_too(finished):
    assert sorted(contents(finished / "figures")) == sorted(
        f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")
    )
    assert page(finished).count("data:image/png;base64") == len(FIGURES)
    assert {path.stem for path in finished.glob("tables/*.csv")} == {
        path.stem for path in finished.glob("tables/*.tex")
    }
    latex = (finished / "tables/table-3.tex").read_text("utf-8").split(r"\begin{tabular}")[1]
    assert latex.isascii()
    assert r"$\gamma$-rule" in latex
    assert "synthetic" in page(finished)
    assert "as published" not in page(finished)


def test_curves_and_slopes_are_those_of_the_results(finished):
    results = pd.read_csv(finished / "results.csv").query(
        "method == 'gamma-rule' and level == 'instance' and metric == 'auc'"
    )
    means, where = (
        results.groupby("train_rate").value.mean(),
        "Method == 'γ-rule' and Level == 'instance' and Measure == 'AUC'",
    )
    curves, slopes = (pd.read_csv(finished / f"tables/{name}.csv").query(where) for name in ("curves", "slopes"))
    np.testing.assert_allclose(curves.Mean, means, atol=1e-6)
    assert ((curves.Low <= curves.Mean) & (curves.Mean <= curves.High + 1e-9)).all()
    assert slopes.Slope.item() == pytest.approx(0.1 * np.polyfit(means.index, means, 1)[0], abs=1e-6)


def test_both_starts_are_swept_at_every_cost(finished):
    swept = pd.read_csv(finished / "tables/slopes-by-cost.csv")
    assert (
        swept[swept.Method.str.startswith("MI-SVM")].groupby("Method").C.agg(list).tolist() == [[0.1, 1, 10, 100]] * 2
    )


def test_a_sentence_says_where_the_answer_changes():
    sweep = [
        curve("bag-margin", 1, -0.1, 0.2),
        curve("bag-margin-classic", 10, 0.1, 0.4),
        curve("gamma-rule", 1, 0.1, 0.3),
    ]
    said = dict(sentences([curve("bag-margin", None, -0.1, 0.2), curve("gamma-rule", None, 0.1, 0.4)], sweep))
    assert "no clear trend" in said["MI-SVM"]
    assert said["MI-SVM"].endswith("from the classic start it rises at C = 10.")
    assert "rises with the rate: +2.5 points for each 0.1 of rate (95% interval +1.0 to +4.0)" in said["γ-rule"]
    assert said["γ-rule"].endswith("That holds at every C.")


def test_a_stale_result_is_refused_and_a_current_report_is_kept(own_run, refused):
    hda_mil.write_report(own_run)
    written = (own_run / "report.html").stat().st_mtime_ns
    hda_mil.write_report(own_run)
    assert (own_run / "report.html").stat().st_mtime_ns == written
    edit(own_run / "recipe.toml", "folds = 3", "folds = 2")
    assert "hda-mil evaluate" in refused("report", own_run)


def test_without_frames_or_instance_labels_the_rest_is_shown(own_run, own_scene):
    hda_mil.extract_features(own_run, own_scene)
    shutil.rmtree(own_scene)
    hda_mil.evaluate(own_run, "methods=set-kernel")
    hda_mil.write_report(own_run)
    assert "out of reach" in page(own_run)
    assert {path.stem for path in own_run.glob("figures/*")} == {
        "cost-curves",
        "rate-by-rate",
        "rate-curves",
        "right-by-class",
    }


@pytest.mark.parametrize(
    "changes",
    [
        ["bags.size=100", "bags.rates=[0.01, 0.05]", "bags.test_rates=[0.01, 0.05]", "bags.window=30"],
        ["bags.size=[5, 20]", "bags.rates=0.3", "bags.test=[3, 3]"],
    ],
)
def test_low_rates_and_varying_sizes_reach_the_report(scene, tmp_path, changes):
    hda_mil.run_study(
        scene, tmp_path, SMALL.changed("replicates=1", "evaluate.methods=MI-SVM,auto", "evaluate.kernels=rbf", *changes)
    )
    assert ("at rate 0.01" if "bags.size=100" in changes else "too few for an interval") in page(tmp_path)


def test_the_published_figures_stand_beside_hdas(shared, tmp_path):
    """On the shipped manifests, with stand-in video."""
    shutil.copytree(shared / "hda/hda_annotations", tmp_path / "data/hda_annotations")
    (video := tmp_path / "data/hda_image_sequences_matlab").mkdir()
    jpeg = simplejpeg.encode_jpeg(np.zeros((800, 1280, 1), np.uint8), 1, "GRAY")
    with (video / "camera50.seq").open("wb") as file:
        write_seq(file, (1280, 800), 3800, [jpeg] * 3800)
    for camera in (53, 56, 57, 58, 59):
        os.link(video / "camera50.seq", video / f"camera{camera}.seq")
    recipe = hda_mil.Recipe().changed("evaluate.methods=MI-SVM", "evaluate.kernels=linear")
    hda_mil.run_study(tmp_path / "data", tmp_path / "run", recipe, manifests=ROOT / "manifests/hda")
    text = page(tmp_path / "run")
    assert all(f"Table {number} as published" in text for number in (1, 2, 3))
    assert "On the paper’s it scores 0.500 and 0.789" in text
    assert "calls every bag the same" in text


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_in_a_browser_names_stay_text_and_nothing_is_fetched(own_scene, tmp_path):
    from selenium import webdriver

    name = "<img src=x onerror=alert(1)>$a_b$"
    for path in own_scene.glob("hda_annotations/*"):
        path.write_text(path.read_text().replace("person", name))
    source = SMALL.source.model_copy(update={"classes": (name,)})
    recipe = SMALL.changed("replicates=1", "evaluate.methods=MI-SVM").model_copy(update={"source": source})
    hda_mil.run_study(own_scene, tmp_path / "run", recipe)

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    for argument in ["--headless", "--disable-gpu", *quiet] + ["--no-sandbox"] * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((tmp_path / "run/report.html").as_uri())
        assert name in browser.find_element("tag name", "body").text
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.execute_script("return [...document.images].map(i => i.naturalWidth > 0)") == [True] * 7
        assert not browser.find_element("id", "slopes").is_displayed()
        browser.find_element("tag name", "summary").click()
        assert "MI-SVM" in browser.find_element("id", "slopes").text
        for width in (360, 1400):
            metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
            assert browser.execute_script("return document.documentElement.scrollWidth") <= width
