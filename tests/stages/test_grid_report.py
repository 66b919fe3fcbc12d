import html
import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator

import hda_mil
from hda_mil.evaluation.grid.findings import compute_grid_findings
from hda_mil.report.grid.pictures import outcome_figures
from hda_mil.run.folder import RunFolder
from hda_mil.stages.report import stored_study

SIDE = 30
GRID = hda_mil.Recipe().changed(
    "source.classes=spot", "bags.scheme=grid", f"bags.window={SIDE}", "evaluate.kernels=linear"
)
SHAPES = [(90, 120), (30, 400), (300, 40), (30, 30), (150, 150)]


def write_pictures(folder, with_boxes=True, count=15):
    """Dark pictures of many shapes. A positive one has a bright spot, but some are faint, and some negatives shine."""
    random = np.random.RandomState(0)
    rows = ["filename,class,xmin,ymin,xmax,ymax"]
    for part in ("train", "test"):
        for number in range(2 * count):
            height, width = SHAPES[number % len(SHAPES)]
            is_positive = number < count
            is_misleading = part == "test" and number % 7 == 0
            pixels = random.randint(0, 90, (height, width, 3)).astype(np.uint8)
            x, y = random.randint(width - 16), random.randint(height - 16)
            if is_positive != is_misleading:
                pixels[y : y + 16, x : x + 16] = random.randint(200, 256, (16, 16, 3))
            subfolder = "" if with_boxes else "spot/" if is_positive else "plain/"
            name = f"{part}/{subfolder}{part}-{number}.png"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / name), pixels)
            rows.append(f"{name},spot,{x},{y},{x + 16},{y + 16}" if is_positive else f"{name},,,,,")
    if with_boxes:
        (folder / "boxes.csv").write_text("\n".join(rows))
    return folder


def page(run):
    text = re.sub(r"<[^>]*>", "", (run / "report.html").read_text("utf-8"))
    return " ".join(html.unescape(text).split())


def windows_of(run, method):
    scores = pd.read_csv(run / "window_scores.csv").query("method == @method").set_index("row")
    return pd.read_csv(run / "manifests/replicate-00/testing.csv").assign(score=scores.score)


def best_windows(windows):
    return pd.DataFrame(max(bag.itertuples(), key=lambda row: row.score) for _, bag in windows.groupby("bag_id"))


class AlwaysPositive(BaseEstimator):
    """It gives no scores, for bags or for windows."""

    def fit(self, bags, labels):
        return self

    def predict(self, bags):
        return np.ones(len(bags), int)

    def predict_instances(self, bags):
        return [np.ones(len(bag), int) for bag in bags]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    recipe = GRID.changed("evaluate.methods=set-kernel,supervised,MI-SVM")
    hda_mil.run_study(write_pictures(folder / "data"), folder / "run", recipe)
    return folder / "run"


@pytest.mark.parametrize("method", ["bag-margin", "supervised"])
def test_hit_is_the_share_of_positive_bags_whose_best_window_touches_the_object(run, method):
    positive = windows_of(run, method).query("bag_label == 1")
    hits = pd.read_csv(run / "results.csv").query("metric == 'hit' and level == 'bag'").set_index("method").value
    assert set(hits.index) == {"bag-margin", "supervised"}
    assert hits[method] == pytest.approx(best_windows(positive).instance_label.mean())
    chance = positive.groupby("bag_id").instance_label.mean().mean()
    assert hits[method] > chance
    assert f"{chance:.3f}" in hda_mil.paper_tables(run)[1].cells["Hit by chance"].tolist()


def test_a_run_with_rates_has_no_hit(finished):
    assert "hit" not in set(pd.read_csv(finished / "results.csv").metric)
    assert "hit_by_chance" not in pd.read_csv(finished / "sets.csv")


def test_the_reports_scores_are_scikit_learns(run):
    shown = pd.read_csv(run / "tables/intervals.csv").query("Method == 'MI-SVM'").set_index("Measure")
    bags = pd.read_csv(run / "bag_scores.csv").query("method == 'bag-margin'")
    assert shown.Value.to_dict() == pytest.approx(
        {
            "AUC": metrics.roc_auc_score(bags.label, bags.score),
            "Accuracy": metrics.accuracy_score(bags.label, bags.predicted),
            "Balanced accuracy": metrics.balanced_accuracy_score(bags.label, bags.predicted),
            "Recall": metrics.recall_score(bags.label, bags.predicted),
            "Specificity": metrics.recall_score(bags.label, bags.predicted, pos_label=0),
            "Hit": best_windows(windows_of(run, "bag-margin")).query("bag_label == 1").instance_label.mean(),
        }
    )
    assert ((shown.Low < shown.Value) & (shown.Value <= shown.High)).all()
    auc = shown.loc["AUC"]
    assert f"MI-SVM. Bag AUC is {auc.Value:.2f} (95% interval {auc.Low:.2f} to {auc.High:.2f})" in page(run)


def test_recall_and_hit_by_the_share_of_positive_windows(run):
    windows = windows_of(run, "bag-margin").query("bag_label == 1")
    bags = best_windows(windows).set_index("bag_id")
    bags["share"] = windows.groupby("bag_id").instance_label.mean()
    bags["found"] = pd.read_csv(run / "bag_scores.csv").query("method == 'bag-margin'").set_index("bag_id").predicted
    shown = pd.read_csv(run / "tables/scores-by-share.csv").query("Method == 'MI-SVM'")
    assert shown.Bags.sum() == len(bags)
    for _, name, *numbers in shown.itertuples(index=False):
        low, high = (int(end) / 100 for end in re.findall(r"\d+", name))
        members = bags[(low < bags.share) & (bags.share <= high)]
        assert numbers == pytest.approx([len(members), *members[["found", "instance_label", "share"]].mean()])


def test_each_picture_is_drawn_under_its_outcome_with_its_best_window_and_its_object(run):
    examples = compute_grid_findings(stored_study(RunFolder(run))).examples
    data = run.parent / "data"
    figures = outcome_figures(examples, lambda places: {at: cv2.imread(str(data.joinpath(*at))) for at in places})
    best = best_windows(windows_of(run, "bag-margin")).set_index("frame")
    bags = pd.read_csv(run / "bag_scores.csv").query("method == 'bag-margin'").set_index("bag_id")
    boxes = pd.read_csv(data / "boxes.csv").set_index("filename")
    outcomes = {
        "true-positives": (1, 1),
        "false-negatives": (1, 0),
        "false-positives": (0, 1),
        "true-negatives": (0, 0),
    }
    assert figures.keys() == outcomes.keys()
    for name, figure in figures.items():
        for axes in figure.axes:
            frame = axes.get_title().split("\n")[0]
            window, [drawn] = best.loc[frame], axes.patches
            assert drawn.get_xy() == (window.x, window.y)
            assert (bags.label[window.bag_id], bags.predicted[window.bag_id]) == outcomes[name]
            assert bool(axes.collections) == bool(window.bag_label)
            if window.bag_label:
                corners = np.concatenate([line for each in axes.collections for line in each.get_segments()])
                box = boxes.loc[f"test/{frame}"]
                assert ([box.xmin, box.ymin] - corners.min(axis=0) >= 0).all()
                assert (corners.max(axis=0) - [box.xmax, box.ymax] >= 0).all()
                assert (np.ptp(corners, axis=0) < 16 + 2 * SIDE).all()


def test_the_answer_ranks_by_auc_and_leaves_the_reference_out(run):
    bags = pd.read_csv(run / "bag_scores.csv")
    auc = {method: metrics.roc_auc_score(rows.label, rows.score) for method, rows in bags.groupby("method")}
    best = max(["set-kernel", "bag-margin"], key=auc.get)
    table = pd.read_csv(run / "tables/answer.csv")
    assert table.AUC[0].startswith(f"{auc[best]:.2f} (")
    assert table.iloc[-1][["Method", "Against the highest"]].tolist() == ["Supervised", "a reference"]
    assert pd.read_csv(run / "tables/differences.csv").Difference[0] == pytest.approx(
        abs(auc["set-kernel"] - auc["bag-margin"])
    )
    assert "Supervised" not in hda_mil.answer(run).split("\n\n")[0]


def test_nothing_speaks_of_rates(run, cli):
    printed = cli("evaluate", run)
    assert "Hit by chance" in printed
    findings = page(run).split("To repeat it")[0]
    assert not re.search(r"\b(rates?|trends?|slopes?|Table \d|nan|NaN)\b", printed + findings)


def test_a_users_estimator_without_scores(run, tmp_path):
    own = shutil.copytree(run, tmp_path / "run")
    hda_mil.evaluate(own, "methods=set-kernel", estimators={"Yes": AlwaysPositive()})
    hda_mil.write_report(own)
    text = page(own)
    assert "Yes. Balanced accuracy is 0.50" in text
    assert "It calls every picture positive." in text
    assert "Set kernel is the best method: its accuracy" in text  # AUC would leave the user's estimator out
    assert "no best window is drawn" in text
    assert (own / "figures/true-positives.png").is_file()
    assert "Hit" not in hda_mil.paper_tables(own)[1].cells


def test_the_pictures_survive_a_move_of_the_data(tmp_path):
    data, run = write_pictures(tmp_path / "data", count=4), tmp_path / "run"
    hda_mil.run_study(data, run, GRID.changed("evaluate.methods=MI-SVM"))
    assert "too little test data to say whether MI-SVM beats chance" in page(run)
    drawn = (run / "figures/true-positives.png").read_bytes()
    data.rename(tmp_path / "moved")
    (run / "report.html").unlink()
    hda_mil.write_report(run)
    assert (run / "figures/true-positives.png").read_bytes() == drawn
    assert "out of reach" not in page(run)

    with pytest.warns(UserWarning, match="kept"):
        hda_mil.evaluate(run, "methods=mi-SVM")
    assert (run / "kept/1/figures/true-positives.png").read_bytes() == drawn
    hda_mil.write_report(run)
    assert "out of reach" in page(run)


def test_picture_labels_need_no_choice_of_methods(tmp_path, refused):
    run = tmp_path / "run"
    results = hda_mil.run_study(write_pictures(tmp_path / "data", with_boxes=False), run, GRID)
    assert set(results.method) == {"instance-margin", "bag-margin", "gamma-rule", "auto"}
    assert set(results.level) == {"bag"}
    assert "hit" not in set(results.metric)
    assert pd.read_csv(run / "window_scores.csv").label.isna().all()
    assert windows_of(run, "bag-margin").score.notna().all()
    assert "Only whole pictures are labelled" in page(run)
    assert "touch" not in page(run)
    assert (run / "figures/false-positives.png").is_file()
    assert "needs a label for each window" in refused("evaluate", run, "--set", "methods=supervised")
