"""A model file gives back the model that was saved, and nothing else is ever taken for one."""

import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, scalar_dtypes
from sklearn.dummy import DummyClassifier

import hda_mil
from hda_mil.evaluation.fitting import Training, fit_each
from hda_mil.evaluation.methods import METHODS, SUPERVISED
from hda_mil.models import file
from hda_mil.models.model import HeldOut, Model
from hda_mil.models.plain import Flattener, restore
from tests.support import contents, planted

BAGS, LABELS, _ = planted(positive=8, negative=8)
NEW_BAGS, _, _ = planted(seed=1, positive=4, negative=4, size=12)


def fitted(method, **settings):
    candidate = METHODS[method].candidates(["rbf"])[0]
    candidate.settings.update(settings)
    [(_, learner)] = fit_each([candidate], Training.of(hda_mil.BagData(BAGS, LABELS, np.arange(16))))
    return Model(method, learner, 5, ("no", "yes"), threshold=0.1, slope=2.0)


@pytest.fixture(scope="module")
def model():
    return fitted("bag-margin")


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "my.model")
    return tmp_path / "my.model"


def rewrite(path, change):
    """Change the arrays and the header, and make the checksum fit again."""
    stored = dict(np.load(path))
    header = json.loads(stored["hda_mil_model"].tobytes())
    change(stored, {each["class"]: each for each in header["objects"]})
    stored["hda_mil_model"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    counted = {name: array for name, array in stored.items() if name not in ("checksum", "format_version")}
    with path.open("wb") as out:
        np.savez(out, **stored | {"checksum": file._checksum(counted)})


CASES = [(method, {}) for method in METHODS if method != SUPERVISED]
CASES += [(method, {"approximate": True}) for method in ("bag-margin", "gamma-rule", "set-kernel")]


@pytest.mark.parametrize(("method", "settings"), CASES, ids=str)
def test_every_method_predicts_the_same_after_loading(method, settings, tmp_path, request):
    if METHODS[method].needs_extra:
        request.getfixturevalue("deep")
        settings = {"max_epochs": 2}
    before = fitted(method, **settings)
    before.save(tmp_path / "model")
    after = hda_mil.load_model(tmp_path / "model")
    assert np.ptp(before.decision_function(NEW_BAGS)) > 0
    np.testing.assert_array_equal(after.decision_function(NEW_BAGS), before.decision_function(NEW_BAGS))
    assert after.predict(NEW_BAGS).tolist() == before.predict(NEW_BAGS).tolist()
    if before.scores_instances:
        np.testing.assert_array_equal(*(np.concatenate(each.score_instances(NEW_BAGS)) for each in (after, before)))
    after.save(tmp_path / "again")
    np.testing.assert_equal(*(hda_mil.load_model(path).predict_proba(NEW_BAGS) for path in tmp_path.iterdir()))


_KEYS = st.none() | st.booleans() | st.integers() | st.text()
_PLAIN = st.recursive(
    _KEYS | st.floats() | arrays(scalar_dtypes(), (2,)) | st.floats(width=32).map(np.float32),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(_KEYS, inner),
    max_leaves=8,
)


@given(_PLAIN)
def test_plain_values_come_back_with_their_types(value):
    flattener = Flattener([HeldOut])
    flattener.flatten(HeldOut(value, 0, 0, 0))
    objects = json.loads(json.dumps(flattener.objects, allow_nan=False))
    assert repr(restore(objects, flattener.arrays, [HeldOut]).positives) == repr(value)


def test_the_file_is_plain_arrays_and_the_same_each_time(model, saved, tmp_path):
    assert not any(array.dtype.hasobject for array in np.load(saved, allow_pickle=False).values())
    model.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("name", ["os.system", "os:system", "Path", "eval", "KernelCache", "SupervisedSVM"])
def test_only_listed_classes_are_built(saved, name):
    rewrite(saved, lambda _, objects: objects["Kernel"].update({"class": name}))
    with pytest.raises(hda_mil.InputError, match=rf"my\.model: .*names the class '{name}'"):
        hda_mil.load_model(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored, _: stored.update(model_version=np.array(2)), "has format version 2.*Upgrade"),
        (lambda _, objects: objects["BagMarginSVM"]["state"].pop("svm_"), "is damaged"),
        (lambda _, objects: objects["BagMarginSVM"]["state"].update(fit=1), r"replaces BagMarginSVM\.fit"),
        (lambda _, objects: objects["Model"]["state"].update(learner={"object": 99}), "is damaged"),
        (lambda _, objects: objects["Model"]["state"].update(slope={"float": "nan"}), "not numbers"),
    ],
)
def test_a_newer_or_unsound_model_is_refused_by_name(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(hda_mil.InputError, match=rf"my\.model: .*{message}"):
        hda_mil.load_model(saved)


def test_a_changed_array_fails_the_checksum(saved):
    stored = dict(np.load(saved))
    largest = max((name for name in stored if name.startswith("array_")), key=lambda name: stored[name].size)
    with saved.open("wb") as out:
        np.savez(out, **stored | {largest: stored[largest] * 2})
    with pytest.raises(hda_mil.InputError, match=r"my\.model: is damaged: its checksum"):
        hda_mil.load_model(saved)


def test_no_flipped_bit_or_cut_changes_a_prediction(model, saved):
    sound, refusals = saved.read_bytes(), []
    places = range(0, len(sound), 23)
    flipped = [sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :] for at in places]
    for content in [*flipped, *(sound[:at] for at in places[::20])]:
        saved.write_bytes(content)
        try:
            loaded = hda_mil.load_model(saved)
        except hda_mil.InputError as error:
            refusals.append(str(error))
        else:  # a zip file has bytes that mean nothing
            np.testing.assert_equal(loaded.predict_proba(NEW_BAGS), model.predict_proba(NEW_BAGS))
    assert len(refusals) > len(flipped) / 2
    assert all(message.startswith(str(saved)) for message in refusals)


def test_other_files_are_no_models(model, tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(model))
    np.savez(tmp_path / "arrays.npz", X=np.eye(2))
    for path in (tmp_path / "pickled", tmp_path / "arrays.npz", tmp_path):
        with pytest.raises(hda_mil.InputError, match=f"{path.name}: is not a model"):
            hda_mil.load_model(path)


def test_bags_of_another_width_are_refused(saved):
    with pytest.raises(hda_mil.InputError, match="has 4 features, but the training bags have 5"):
        hda_mil.load_model(saved).predict([np.zeros((3, 4))])


def test_only_a_model_is_replaced_and_only_when_asked(model, saved, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "folder").mkdir()
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as backup:
        backup.write(saved, "my.model")
    before, other = contents(tmp_path), replace(model, threshold=7.0)
    for name in ("notes.txt", "folder", "backup.zip"):
        with pytest.raises(hda_mil.InputError, match=f"{name}: is in the way"):
            other.save(tmp_path / name, overwrite=True)
    with pytest.raises(hda_mil.InputError, match="--overwrite"):
        other.save(saved)
    assert contents(tmp_path) == before
    other.save(saved, overwrite=True)
    assert hda_mil.load_model(saved).threshold == 7


def test_a_failed_save_leaves_the_earlier_model(model, saved, tmp_path, monkeypatch):
    def fill_the_disk(out, _):
        out.write(b"half")
        raise OSError(28, "No space left on device")

    before = contents(tmp_path)
    with pytest.raises(hda_mil.InputError, match="cannot hold a DummyClassifier"):
        replace(model, learner=DummyClassifier()).save(saved, overwrite=True)
    monkeypatch.setattr(file, "save_arrays", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(saved, overwrite=True)
    assert contents(tmp_path) == before
