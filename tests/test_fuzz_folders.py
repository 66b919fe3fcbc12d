"""Whole commands on a folder in which one file is damaged give a sound result, or our own error."""

import json
import random
import shutil
from contextlib import suppress

import pytest

import hda_mil
from hda_mil import InputError
from tests.damage import JSON_VALUES, TRIALS, damaged, damaged_file, places
from tests.pictures import photograph, write_masks, write_spotted
from tests.support import SPOTTED, contents

VARY = "bags.label_noise=0,0.2"
FIRST_RUN = "bags.label_noise=0.0"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def write_outlines(folder, squares):
    images = [{"id": name, "file_name": name, "width": 96, "height": 64} for name in squares]
    objects = []
    for name, square in squares.items():
        if square:
            left, top, right, bottom = square
            polygon = [left, top, right, top, right, bottom, left, bottom]
            objects.append({"image_id": name, "category_id": 1, "bbox": [left, top, 40, 40], "segmentation": [polygon]})
    coco = {"images": images, "categories": [{"id": 1, "name": "person"}], "annotations": objects}
    (folder / "coco.json").write_text(json.dumps(coco))


def write_labels(folder, squares):
    rows = [f"{name},{'person' if square else 'empty'},{name}" for name, square in squares.items()]
    (folder / "labels.csv").write_text("\n".join(["file,label,group", *rows, ""]))


def damage_one(folder, pattern, draws):
    path = draws.choice(sorted(path for path in folder.glob(pattern) if path.is_file()))
    if draws.random() < 0.1:
        path.unlink()
    else:
        path.write_bytes(damaged_file(path.name, path.read_bytes(), draws))


def trials(sound, pattern, count, copy):
    """Make `copy` from the folder `sound` over and over, each time with one damaged file."""
    draws = random.Random(pattern)
    for number in range(count):
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(sound, copy)
        damage_one(copy, pattern, draws)
        yield number


@pytest.mark.parametrize(
    ("annotate", "pattern"), [(write_masks, "masks/*"), (write_outlines, "coco.json"), (write_labels, "labels.csv")]
)
def test_what_is_built_from_damaged_annotations_obeys_every_rule(tmp_path, annotate, pattern):
    sound, data, built = tmp_path / "sound", tmp_path / "data", []
    annotate(sound, write_spotted(sound))
    for number in trials(sound, pattern, TRIALS // 8, data):
        run = tmp_path / f"run-{number}"
        try:
            hda_mil.build(data, run, SPOTTED, jobs=1)
        except InputError:
            assert not list(run.glob("manifests/*"))
        else:
            built.append(hda_mil.extract_features(run, jobs=1))
            assert hda_mil.verify(run, jobs=1)
    assert 0 < len(built) < TRIALS // 8


def test_predict_skips_damaged_pictures_and_judges_the_rest_as_before(scene_model, tmp_path):
    draws, folder = random.Random(0), tmp_path / "pictures"
    folder.mkdir()
    for suffix in (".jpg", ".png", ".tif", ".bmp", ".webp"):
        photograph(0, (80, 64)).save(sound := folder / f"sound{suffix}")
        for number in range(TRIALS // 5):
            (folder / f"{number}{suffix}").write_bytes(damaged(sound.read_bytes(), draws))
    mixed = hda_mil.predict(scene_model, [folder], tmp_path / "mixed", heat_maps="none", jobs=1)
    alone = hda_mil.predict(scene_model, sorted(folder.glob("sound.*")), tmp_path / "alone", heat_maps="none", jobs=1)
    judged, skipped = mixed.table().set_index("file"), [str(file) for file, _ in mixed.skipped]
    assert skipped
    assert sorted([*judged.index, *skipped]) == sorted(map(str, folder.iterdir()))
    assert judged.probability.between(0, 1).all()
    assert judged.probability[alone.table().file].tolist() == pytest.approx(alone.table().probability.tolist())


@pytest.fixture(scope="module")
def unadorned():
    """Pages are slow to draw, so there are none. The comparison's numbers and its answer are still computed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hda_mil.stages.sweep.write_report", lambda run: None)
        patch.setattr("hda_mil.report.comparison.content.comparison_files", lambda _, answer: (str(answer), {}))
        yield


@pytest.fixture(scope="module")
def swept(tmp_path_factory, unadorned):
    """The data and the folder of a sweep. Tests must not change them."""
    data, out = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("sweep")
    write_masks(data, write_spotted(data))
    hda_mil.sweep(data, out, SPOTTED, vary=VARY, jobs=1)
    return data, out


def recipes(folder):
    return [hda_mil.Recipe.load(path).by_key() for path in sorted(folder.glob("*/recipe.toml"))]


def results(folder):
    return [(folder / name).read_bytes() for name in ("results.csv", "answer.txt", "report.html")]


@pytest.mark.parametrize("pattern", ["*.csv", "*/*.csv", "*/features/*/*.npz", "*/cache/*.npz"])
def test_a_sweep_makes_its_damaged_outputs_again(swept, tmp_path, pattern):
    (data, sound), out = swept, tmp_path / "sweep"
    for _ in trials(sound, pattern, TRIALS // 40, out):
        hda_mil.sweep(data, out, SPOTTED, vary=VARY, jobs=1)
        assert results(out) == results(sound)


@pytest.mark.parametrize("pattern", ["*.json", "*/run.json", "*/recipe.toml", "*/manifests/**/*.*"])
def test_a_sweep_with_a_damaged_record_is_mended_or_refused(swept, tmp_path, pattern):
    (data, sound), out, refusals = swept, tmp_path / "sweep", []
    for _ in trials(sound, pattern, TRIALS // 15, out):
        try:
            hda_mil.sweep(data, out, SPOTTED, vary=VARY, jobs=1)
            is_edited = recipes(out) != recipes(sound)  # a recipe that still reads is the user's wish, and is obeyed
            assert (results(out) != results(sound)) == is_edited
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(str(out) in message for message in refusals)


@pytest.mark.parametrize("pattern", ["run.json", "manifests/index.json", "**/*.csv"])
def test_a_damaged_run_is_compared_rightly_or_refused(swept, tmp_path, pattern):
    (_, sound), copy, refusals = swept, tmp_path / "sweep", 0
    for number in trials(sound, f"{FIRST_RUN}/{pattern}", TRIALS // 10, copy):
        out, before = tmp_path / f"compared-{number}", contents(copy)
        try:
            hda_mil.compare(sorted(copy.glob("bags.*")), out)
            assert results(out) == results(sound)
        except InputError:
            refusals += 1
        assert contents(copy) == before
    assert refusals


def test_a_damaged_comparison_is_mended_or_refused(swept, tmp_path):
    runs, sound, out, mended = sorted(swept[1].glob("bags.*")), tmp_path / "sound", tmp_path / "damaged", 0
    hda_mil.compare(runs, sound)
    for pattern in ("compare.json", "*"):
        for _ in trials(sound, pattern, TRIALS // 8, out):
            with suppress(InputError):
                hda_mil.compare(runs, out)
                assert results(out) == results(sound)
                mended += 1
    assert mended


def every_damage(record):
    """Write the record with each value, in turn, changed to each other type. Of its outputs, only results.csv's."""
    whole = json.loads(record.read_text())
    others = [entry for name, entry in whole["outputs"].items() if name != "results.csv"]
    spared = {id(parent) for entry in others for parent, _ in places(entry)}
    for parent, key in [place for place in places(whole) if id(place[0]) not in spared]:
        sound = parent[key]
        for value in {type(value): value for value in JSON_VALUES}.values():
            parent[key] = value
            record.write_text(json.dumps(whole))
            yield
        parent[key] = sound


def test_no_value_in_a_comparisons_record_gives_a_traceback(swept, tmp_path):
    runs, refusals = [swept[1] / FIRST_RUN], []
    hda_mil.compare(runs, tmp_path)
    sound = results(tmp_path)
    for _ in every_damage(tmp_path / "compare.json"):
        try:
            hda_mil.compare(runs, tmp_path)
        except InputError as error:
            refusals.append(str(error))
        assert results(tmp_path) == sound
    assert refusals
    assert all(message.startswith(str(tmp_path)) for message in refusals)
