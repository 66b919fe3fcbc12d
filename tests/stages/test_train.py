import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import hda_mil
from hda_mil.core.geometry import Box
from hda_mil.features.kinds import feature_kind
from hda_mil.mil import AutoMIL
from hda_mil.models.threshold import calibrate, calibrated_loss
from hda_mil.models.tiling import Tiling
from hda_mil.run.folder import RunFolder
from hda_mil.run.material import run_material
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.synthetic import write_scene
from tests.support import SMALL, contents, planted

DEFAULT_BAGS = SMALL.with_values({"replicates": 1, "bags.train": hda_mil.Recipe().bags.train})


def table(labels=("healthy", "tumour"), **options):
    bags, positive, _ = planted(**options)
    frame = pd.DataFrame(np.concatenate(bags), columns=list("vwxyz"))
    number = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    return frame.assign(bag=number, label=np.array(labels)[positive[number]])


def whole_frames(run, model, sequences, step=1):
    """The frames of these sequences, their bags, and the corners of the bags' windows."""
    folder, pictures = RunFolder(run), model.pictures
    tiling = Tiling(feature_kind(pictures.features, pictures.window), pictures.stride, pictures.scale)
    dataset, readers = read_dataset(folder.data(), folder.index.source), folder.readers()
    for name in sequences:
        frames = dataset.sequences[name].frames[::step]
        for frame, pixels in zip(frames, readers[name].read([str(frame.key) for frame in frames]), strict=True):
            yield frame, tiling.bags([pixels])[0], tiling.corners(frame.size)


def unseen(run, model):
    """The bags of the test cameras' empty frames, and of their clean frames with a person."""
    tiled = list(whole_frames(run, model, ["84", "85"], step=3))
    return (
        [bag for frame, bag, _ in tiled if not frame.annotations],
        [bag for frame, bag, _ in tiled if frame.clean_boxes and not frame.flawed_boxes],
    )


@pytest.fixture(scope="module")
def demo_scene(tmp_path_factory):
    """The demo's scene at full length, which has enough frames for the default numbers of bags."""
    folder = tmp_path_factory.mktemp("demo")
    write_scene(folder)
    return folder


@pytest.fixture(scope="module")
def demo_run(demo_scene, tmp_path_factory):
    run = tmp_path_factory.mktemp("demo-run")
    hda_mil.build(demo_scene, run, DEFAULT_BAGS)
    hda_mil.extract_features(run, jobs=1)
    return run


@pytest.fixture(scope="module")
def for_pictures(finished):
    return hda_mil.train(finished, "MI-SVM", jobs=1)


def test_a_bag_file_gives_a_model_that_speaks_its_labels(cli, tmp_path):
    table().assign(site=7).to_csv(tmp_path / "slides.csv", index=False)
    options = "--method", "MI-SVM", "--positive", "tumour", "--ignore", "site", "--jobs", 1
    printed = cli("train", tmp_path / "slides.csv", *options, "--out", tmp_path / "slides.model")
    assert "MI-SVM for bags with 5 features" in printed
    assert "of 30 positive bags" in printed
    bags, positive, _ = planted(seed=1)
    predicted = hda_mil.load_model(tmp_path / "slides.model").predict(bags)
    assert np.mean(predicted == np.where(positive, "tumour", "healthy")) >= 0.95


@pytest.mark.parametrize(
    ("labels", "positive"), [((-1, 1), None), (("no", "yes"), None), (("well", "ill"), "ill"), ((1, 0), 0)]
)
def test_a_data_frame_keeps_its_labels_and_which_is_positive(labels, positive):
    model = hda_mil.train(table(labels, positive=10, negative=10), "set-kernel", positive=positive, jobs=1)
    assert model.classes == labels
    bags, truth, _ = planted(seed=1)
    probabilities = model.predict_proba(bags)
    assert np.mean((probabilities[:, 1] > 0.5) == truth) >= 0.9
    assert model.predict(bags).tolist() == [labels[column] for column in probabilities.argmax(axis=1)]


def test_bag_data_keeps_its_labels_and_jobs_change_nothing(tmp_path):
    bags, positive, _ = planted(positive=10, negative=10)
    data = hda_mil.BagData(bags, np.where(positive, "musk", "non-musk"), np.arange(20))
    for jobs in (1, 2):
        assert hda_mil.train(data, "gamma-rule", tmp_path / str(jobs), jobs=jobs).classes == ("non-musk", "musk")
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_threshold_is_set_on_bags_that_the_learner_has_not_seen():
    bags, labels, _ = planted(concept=0, features=50, size=2)  # nothing to learn, and all can be learnt by heart
    with pytest.warns(UserWarning, match="hardly better than chance"):
        model = hda_mil.train(hda_mil.BagData(bags, labels, np.arange(60)), "MI-SVM", jobs=1)
    assert model.held_out.found - model.held_out.false_alarms < 12
    new_bags, _, _ = planted(seed=1, concept=0, features=50, size=2)
    assert np.abs(model.predict_proba(new_bags) - 0.5).mean() < 0.15


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_probabilities_are_those_of_two_equally_common_gaussians(share):
    random = np.random.RandomState(0)
    positive = random.rand(20_000) < share
    threshold, slope = calibrate(random.normal(3 + 2 * positive), positive)
    scores = np.linspace(0, 8, 9)
    np.testing.assert_allclose(expit(slope * (scores - threshold)), expit(2 * (scores - 4)), atol=0.02)


@pytest.mark.parametrize("method", ["MI-SVM", "mean-rule", "set-kernel"])
def test_pictures_of_any_size_are_judged_alike(demo_run, method, tmp_path):
    hda_mil.train(demo_run, method, tmp_path / "model", jobs=1)
    model = hda_mil.load_model(tmp_path / "model")
    empty, occupied = unseen(demo_run, model)
    vast = np.concatenate(empty[:15])
    for negatives, positives in [
        (empty, occupied),
        ([np.concatenate([vast, bag]) for bag in empty[-5:]], [np.concatenate([vast, bag]) for bag in occupied[::3]]),
        ([bag[:4] for bag in empty], []),
    ]:
        assert model.predict(negatives).mean() <= 0.15
        assert not positives or model.predict(positives).mean() >= 0.85


def test_the_test_set_is_never_read_and_the_run_is_not_changed(own_run, own_scene, for_pictures):
    for path in list(own_run.rglob("testing.*")):
        path.unlink()
    for name in ("camera84.seq", "camera85.seq"):  # each gets the pixels of another
        video = next(own_scene.rglob(name))
        shutil.copy(video.with_name("camera81.seq"), video)
    before = contents(own_run)
    model = hda_mil.train(own_run, "MI-SVM", data=own_scene, jobs=1)
    assert (model.threshold, model.slope) == (for_pictures.threshold, for_pictures.slope)
    assert contents(own_run) == before


def test_a_model_for_pictures_holds_the_runs_settings(for_pictures):
    pictures = for_pictures.pictures
    assert (pictures.window, pictures.stride, pictures.scale) == (60, 40, 1)
    assert pictures.identity == {"kind": "channels", "version": 1, "layout": "random"}
    assert (for_pictures.held_out.positives, for_pictures.held_out.negatives) == (18, 18)


def test_without_empty_frames_the_windows_beside_the_objects_serve(demo_scene, tmp_path):
    run = tmp_path / "run"
    hda_mil.build(demo_scene, run, DEFAULT_BAGS.changed("bags.rates=[0.5]", "bags.negatives=background"))
    hda_mil.extract_features(run, jobs=1)
    material = run_material(RunFolder(run), None, jobs=1)
    bags = pd.read_csv(run / "manifests/replicate-00/training-cl.csv", dtype=str).drop_duplicates("bag_id")
    given = {
        (bags.sequence.iloc[origin], int(bags.frame.iloc[origin])): bag
        for bag, origin in zip(*material.frames, strict=True)
        if bags.bag_label.iloc[origin] == "0"
    }
    with_objects = 0
    for frame, bag, corners in whole_frames(run, material, ["81"]):
        if frame.id in given:
            free = [not any(each.box.touches(Box(x, y, 60, 60)) for each in frame.annotations) for x, y in corners]
            assert len(given[frame.id]) == len(bag)
            np.testing.assert_array_equal(np.unique(given[frame.id], axis=0), np.unique(bag[free], axis=0))
            with_objects += not all(free)
    assert with_objects

    model = hda_mil.train(run, "MI-SVM", jobs=1)
    empty, occupied = unseen(run, model)
    assert model.predict(empty).mean() <= 0.15
    assert model.predict(occupied).mean() >= 0.85


def test_a_grid_run_needs_no_data_and_its_threshold_allows_for_new_scenes(own_scene, tmp_path):
    run = tmp_path / "run"
    changes = "replicates=1", "bags.scheme=grid", "bags.stride=60", "source.scale=0.5", "evaluate.kernels=rbf"
    hda_mil.build(own_scene, run, SMALL.changed(*changes))
    hda_mil.extract_features(run, jobs=1)
    shutil.rmtree(own_scene)
    model = hda_mil.train(run, "MI-SVM", jobs=1)
    assert (model.pictures.stride, model.pictures.scale, model.shortlist) == (60, 0.5, None)
    testing = hda_mil.load_bags(run / "features/replicate-00/testing.npz")
    assert np.mean(model.predict(testing.bags) == testing.labels) >= 0.8


def test_own_features_give_a_model_for_bags(own_run):
    hda_mil.extract_features(own_run, describe=lambda crops: crops.std(axis=(1, 2)))
    with pytest.warns(UserWarning, match="your own function.*no pictures"):
        model = hda_mil.train(own_run, "set-kernel", jobs=1)
    assert (model.pictures, model.n_features) == (None, 3)


def test_refusals_come_before_any_work(own_run, scene, refused, tmp_path):
    out, notes = tmp_path / "my.model", tmp_path / "notes.txt"
    notes.write_text("mine")
    assert "is in the way" in refused("train", own_run, "--out", notes, "--overwrite")
    assert "supervised is a reference" in refused("train", own_run, "--method", "supervised", "--out", out)
    assert "Did you mean 'auto'" in refused("train", own_run, "--method", "atuo", "--out", out)
    assert "--positive is for" in refused("train", own_run, "--positive", "a", "--out", out)
    assert "--data says" in refused("train", notes, "--data", scene, "--out", out)
    assert "is never written" in refused("train", own_run, "--out", scene / "my.model")
    assert "pass its new place as --data" in refused("train", own_run, "--data", tmp_path / "gone", "--out", out)
    assert "is never written" in refused("train", scene, "--out", scene / "my.model")
    assert "--set are for a folder" in refused("train", own_run, "--set", "bags.window=30", "--out", out)
    assert "--data says" in refused("train", scene, "--data", scene, "--out", out)
    assert "source.classes" in refused("train", scene, "--positive", "a", "--out", out)
    assert "no such file or folder" in refused("train", tmp_path / "gone", "--set", "seed=1", "--out", out)
    shutil.rmtree(own_run / "features")
    assert "hda-mil features" in refused("train", own_run, "--out", out)
    assert (notes.read_text(), out.exists()) == ("mine", False)


def test_auto_keeps_its_own_decision_for_bags():
    bags, labels, _ = planted(positive=8, negative=8)
    model = hda_mil.train(hda_mil.BagData(bags, labels, np.arange(16)))
    new_bags, _, _ = planted(seed=1, positive=5, negative=5)
    np.testing.assert_allclose(model.predict_proba(new_bags), AutoMIL().fit(bags, labels).predict_proba(new_bags))


def test_auto_counts_held_out_bags_and_warns_of_chance():
    bags, labels, _ = planted(concept=0, features=50, size=2, positive=100, negative=100)
    with pytest.warns(UserWarning, match="hardly better than chance"):
        model = hda_mil.train(hda_mil.BagData(bags, labels, np.arange(200)))
    assert (model.held_out.positives, model.held_out.negatives) == (100, 100)
    assert hda_mil.train(table(), positive="tumour").held_out.balanced_accuracy >= 0.9


def test_settings_whose_wild_scores_flatten_the_sigmoid_lose_to_tame_ones():
    positive = np.arange(400) % 2 == 0
    noise = np.random.RandomState(0).normal(size=400)
    tame, wild = noise + positive, noise + 2 * positive
    wild[1] = 500
    assert calibrated_loss(wild, positive) == pytest.approx(np.log(2), abs=0.01)
    assert calibrated_loss(tame, positive) == pytest.approx(0.58, abs=0.04)  # of Gaussians one deviation apart
    assert calibrated_loss(7 * tame - 40, positive) == pytest.approx(calibrated_loss(tame, positive))


def test_walkers_test_cameras_are_judged_well_with_the_defaults(shared, tmp_path):
    run = tmp_path / "run"
    hda_mil.build(shared / "walkers", run, hda_mil.Recipe.load(shared / "walkers/walkers.toml", ["replicates=1"]))
    hda_mil.extract_features(run)
    hda_mil.train(run, out=tmp_path / "model")
    model = hda_mil.load_model(tmp_path / "model")
    alarms, found, hits = [], [], []
    for frame, bag, corners in whole_frames(run, model, ["93", "94"]):
        [log_odds], [scores] = model.score_bags_and_instances([bag])
        if not frame.annotations:
            alarms.append(log_odds > 0)
        elif not frame.flawed_boxes:
            found.append(log_odds > 0)
            if log_odds > 0:
                hits.append(any(box.touches(Box(*corners[scores.argmax()], 60, 60)) for box in frame.clean_boxes))
    assert (len(alarms), len(found)) == (100, 123)
    assert np.mean(alarms) <= 0.15
    assert np.mean(found) >= 0.9
    assert np.mean(hits) >= 0.9
