import shutil
from itertools import combinations

import pandas as pd
import pytest

import hda_mil
from hda_mil.formats.annotations.vbb import read_vbb, render_vbb
from tests.support import ROOT, SMALL, SMALL_CHANGES, contents, edit, sets

WINDOW = ["sequence", "frame", "x", "y"]


def manifest(run, name, replicate=0):
    return pd.read_csv(run / f"manifests/replicate-{replicate:02}/{name}.csv", dtype={"sequence": str})


def csvs(run):
    return {name: content for name, content in contents(run).items() if name.endswith(".csv")}


@pytest.fixture(scope="module")
def paper(shared, tmp_path_factory):
    run = tmp_path_factory.mktemp("paper")
    hda_mil.build(shared / "hda", run)
    return run


@pytest.mark.parametrize("percent", [10, 30, 50, 70, 90])
def test_training_sets_have_the_papers_counts(paper, percent):
    rows = manifest(paper, f"training-{percent}")
    bags = rows.groupby("bag_id").first()
    assert rows.groupby("bag_label").instance_label.agg(["size", "sum"]).to_numpy().tolist() == [
        [750, 0],
        [750, 7.5 * percent],
    ]
    assert bags.bag_label.value_counts().tolist() == [75, 75]
    by_camera = pd.crosstab(bags.sequence, bags.bag_label)
    assert by_camera.index.tolist() == ["53", "56", "57", "58"]
    assert (by_camera[0] == by_camera[1]).all()


def test_testing_mixes_the_rates_on_other_cameras(paper):
    rows = manifest(paper, "testing")
    bags_by_count = rows.groupby("bag_id").instance_label.sum().value_counts().sort_index()
    assert set(rows.sequence) == {"50", "59"}
    assert bags_by_count.index.tolist() == list(range(10))
    assert (bags_by_count[0], set(bags_by_count[1:])) == (50, {5, 6})


@pytest.mark.parametrize("name", ["training-90", "testing"])
def test_every_window_keeps_the_rules_against_the_raw_annotations(shared, paper, name):
    boxes = {}
    for camera in ("50", "53", "56", "57", "58", "59"):
        for track in read_vbb(shared / f"hda/hda_annotations/cam{camera}.txt")[1]:
            for frame, (box, occluded) in enumerate(zip(track.boxes, track.occluded, strict=True), track.start):
                boxes.setdefault((camera, frame), []).append((*box, occluded or track.label == "crowd"))
    for (camera, frame), bag in manifest(paper, name, 3).groupby(["sequence", "frame"]):
        here = boxes.get((camera, frame), [])
        assert len(bag) == 10
        assert not any(unclean for *_, unclean in here)
        assert bag.bag_label.all() or not any((camera, frame + step) in boxes for step in range(-2, 3))
        for x, y, label in zip(bag.x, bag.y, bag.instance_label, strict=True):
            assert 0 <= x <= 1220
            assert 0 <= y <= 740
            inside = any(left <= x <= left + w - 60 and top <= y <= top + h - 60 for left, top, w, h, _ in here)
            touching = any(left - 60 < x < left + w and top - 60 < y < top + h for left, top, w, h, _ in here)
            assert inside if label else not touching
        for (x, y), (u, v) in combinations(zip(bag.x, bag.y, strict=True), 2):
            assert max(0, 60 - abs(x - u)) * max(0, 60 - abs(y - v)) <= 1440


def test_paired_rates_differ_only_in_the_rate(paper):
    low, high = (manifest(paper, name) for name in ("training-30", "training-70"))
    assert low[low.bag_label == 0].equals(high[high.bag_label == 0])
    positives, negatives = (
        [set(rows[rows.instance_label == label][WINDOW].itertuples(index=False)) for rows in (low, high)]
        for label in (1, 0)
    )
    assert positives[0] < positives[1]
    assert negatives[0] > negatives[1]


def test_row_order_says_nothing_and_nobody_dominates(paper):
    rows = pd.concat([manifest(paper, "training-50", replicate) for replicate in range(5)])
    rows = rows[rows.bag_label == 1]
    assert rows.groupby(rows.index % 10).instance_label.mean().between(0.4, 0.6).all()
    assert ((rows.sequence == "58") & rows.frame.between(703, 821)).mean() < 0.1  # 43% of the clean frames


def test_the_same_seed_gives_the_same_bytes(shared, paper, tmp_path):
    hda_mil.build(shared / "hda", tmp_path, jobs=1)
    assert contents(tmp_path) == contents(paper)
    assert len(set(csvs(paper).values())) == 35


def test_the_shipped_manifests_are_still_what_the_program_makes(shared, tmp_path, cli):
    cli("build", shared / "hda", "--out", tmp_path, "--set", "replicates=1")
    assert contents(tmp_path / "manifests") == contents(ROOT / "manifests/hda")
    assert cli("verify", ROOT / "manifests/hda", "--data", shared / "hda").startswith("OK")


def test_adding_a_replicate_or_a_lower_rate_changes_no_manifest(scene, tmp_path):
    hda_mil.build(scene, tmp_path, SMALL)
    before = csvs(tmp_path)
    hda_mil.build(scene, tmp_path, SMALL.changed("replicates=3", "bags.rates=[0.1, 0.2, 0.35, 0.5, 0.8]"))
    assert before.items() < csvs(tmp_path).items()


def test_the_order_of_tracks_in_a_file_does_not_matter(shared, paper, tmp_path):
    (tmp_path / "data/hda_annotations").mkdir(parents=True)
    for path in (shared / "hda/hda_annotations").glob("cam5[036789].txt"):
        n_frames, tracks = read_vbb(path)
        (tmp_path / "data/hda_annotations" / path.name).write_text(render_vbb(n_frames, tracks[::-1]))
    hda_mil.build(tmp_path / "data", tmp_path / "run")
    assert csvs(tmp_path / "run") == csvs(paper)


@pytest.mark.parametrize(
    "changes",
    [
        ["bags.size=[5, 20]", "bags.rates=[0.1, 0.125, 1]"],
        ["bags.paired=false", "bags.spread=frames", "bags.rates=[0.15, 0.85]"],
        ["bags.occluded=skip-box", "bags.max_overlap=0", "bags.window=32", "bags.guard_frames=30"],
        ["bags.size=100", "bags.rates=[0.01, 0.05]", "bags.test_rates=[0.01, 0.1]"],
    ],
)
def test_other_settings_verify(shared, tmp_path, changes):
    hda_mil.build(shared / "hda", tmp_path, hda_mil.Recipe().changed("replicates=1", *changes))
    assert hda_mil.verify(tmp_path) > 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("source.test=84,86", "camera or sequence '86'"),
        ("bags.train=[500, 10]", "asks for 500 positive bags, but 81, 82, 83 can give 63"),
        ("bags.test=[5, 500]", "asks for 500 negative bags"),
        ("bags.rates=0.01", "bags.size = 100"),
        ("bags.sise=3", "Did you mean 'size'"),
        ("source.classes=dog", "some of: person"),
    ],
)
def test_bad_settings_write_nothing(scene, tmp_path, refused, change, message):
    assert message in refused("build", scene, "--out", tmp_path / "run", *sets(*SMALL_CHANGES, change))
    assert not (tmp_path / "run").exists()


def test_one_of_the_papers_cameras_missing_is_an_error(shared, tmp_path, refused):
    shutil.copytree(
        shared / "hda/hda_annotations", tmp_path / "hda_annotations", ignore=shutil.ignore_patterns("cam57*")
    )
    assert "'57'" in refused("build", tmp_path, "--out", tmp_path / "run")


def test_video_shorter_than_its_annotations_is_refused(own_scene, tmp_path, refused):
    edit(own_scene / "hda_annotations/cam82.txt", "nFrame=68", "nFrame=69")
    assert "camera82.seq: ends before frame 68" in refused("build", own_scene, "--out", tmp_path / "run")


def test_a_folder_of_other_files_is_left_alone(scene, tmp_path, refused, cli):
    (tmp_path / "thesis.tex").write_text("mine")
    command = ["build", scene, "--out", tmp_path, *sets(*SMALL_CHANGES)]
    assert "thesis.tex" in refused(*command)
    assert contents(tmp_path) == {"thesis.tex": b"mine"}
    cli(*command, "--overwrite")
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_a_run_with_other_settings_is_replaced_only_on_request(scene, own_run, refused, cli):
    before, command = (
        contents(own_run),
        ["build", scene, "--out", own_run, *sets(*SMALL_CHANGES, "seed=1", "replicates=1")],
    )
    assert "--overwrite" in refused(*command)
    assert contents(own_run) == before
    cli(*command, "--overwrite")
    assert len(csvs(own_run)) == 5
    assert not list(own_run.glob("features/*/*"))


def test_someone_elses_manifests_are_taken_over_even_from_a_spreadsheet(scene, own_run, finished, tmp_path, refused):
    path = own_run / "manifests/replicate-00/testing.csv"
    path.write_text(path.read_text().replace(",", ";"), encoding="utf-8-sig", newline="\r\n")
    hda_mil.build(scene, tmp_path / "new", manifests=own_run / "manifests")
    assert contents(tmp_path / "new/manifests") == contents(finished / "manifests")
    assert "seed = 0, not 4" in refused(
        "build", scene, "--out", tmp_path / "x", "--manifests", own_run, "--set", "seed=4"
    )


def test_processes_draw_what_one_thread_draws(scene, finished, tmp_path, monkeypatch):
    monkeypatch.setattr("hda_mil.manifests.drawing._WORTH_PROCESSES", 0)
    hda_mil.build(scene, tmp_path, SMALL, jobs=2)
    assert contents(tmp_path / "manifests") == contents(finished / "manifests")


def test_building_again_does_not_accept_another_video(own_run, own_scene, refused):
    video = own_scene / "hda_image_sequences_matlab"
    shutil.copy(video / "camera81.seq", video / "camera84.seq")
    assert "camera84.seq: is not the video" in refused("run", own_scene, "--out", own_run, *sets(*SMALL_CHANGES))
