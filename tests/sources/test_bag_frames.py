"""A DataFrame of instances is read as the same table is from a CSV file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hda_mil import BagData, InputError, crossval, load_bags

BAG = np.repeat(np.arange(24), 4)
LABEL, PATIENT = BAG // 12, 500 + 7 * (BAG // 3)
X = np.random.RandomState(0).normal(size=(len(BAG), 2)) + LABEL[:, None]
FRAME = pd.DataFrame({"label": LABEL, "bag": BAG, "a": X[:, 0], "b": X[:, 1]})
EXTRAS = {
    "patient_id": PATIENT,
    "group": PATIENT,
    "instance_label": LABEL * (X[:, 0] > 1),
    "index": np.arange(len(BAG)),
    "counter": np.arange(len(BAG)),
    "outcome": 3 * LABEL,
    "count": np.random.RandomState(1).poisson(2, len(BAG)),
}


def contents(source, name="The DataFrame", **choices):
    try:
        data = load_bags(source, **choices)
    except InputError as error:
        return str(error).removeprefix(name)
    lists = [None if each is None else [part.tolist() for part in each] for each in (data.bags, data.instance_labels)]
    return lists, data.labels.tolist(), data.bag_ids.tolist(), np.asarray(data.groups).tolist(), data.left_out


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(list(EXTRAS)), unique=True, max_size=3), st.data())
def test_a_frame_gives_what_its_csv_gives(tmp_path_factory, extras, data):
    frame = FRAME.assign(**{name: EXTRAS[name] for name in extras})
    frame = frame[data.draw(st.permutations(list(frame)))].sample(frac=1, random_state=data.draw(st.integers(0, 9)))
    choices = {data.draw(st.sampled_from(["group", "ignore", "keep"])): name for name in extras[1:]}
    path = tmp_path_factory.mktemp("frame") / "bags.csv"
    frame.to_csv(path, index=False)
    assert contents(frame, **choices) == contents(path, str(path), **choices)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index("bag"),
        FRAME.set_index("bag", drop=False),
        FRAME.set_index(["bag", "label"]),
        FRAME.set_axis(range(4), axis=1),
        FRAME.rename(columns={"a": 0, "b": 1.5}),
        FRAME.astype({"bag": "category", "label": bool}),
        FRAME.astype({"bag": float, "a": object, "b": "Float64", "label": "Int64"}),
        FRAME.assign(label=pd.Categorical(np.array(["no", "yes"])[LABEL], ["yes", "no", "unused"])),
    ],
    ids=["index", "both", "levels", "no names", "numbers as names", "category", "other types", "unused category"],
)
def test_the_same_table_in_another_form(frame):
    assert contents(frame) == contents(FRAME)
    np.testing.assert_array_equal(np.concatenate(load_bags(frame).bags), X)


def test_an_index_is_no_feature_but_may_hold_the_groups():
    data = load_bags(FRAME.set_axis(pd.Index(X[:, 0] + 5, name="taken")))
    assert (data.bags[0].shape, data.left_out) == ((4, 2), ("taken",))
    by_patient = FRAME.set_axis(pd.Index(PATIENT, name="patient"))
    assert "column patient looks like an id" in contents(by_patient)
    assert load_bags(by_patient, group="patient").groups.tolist() == PATIENT[::4].tolist()


def test_booleans_are_features_and_the_frame_is_left_alone():
    frame = FRAME.assign(flag=X[:, 0] > 1)
    data = load_bags(frame, ignore=frame.columns[2:4])
    np.testing.assert_array_equal(np.concatenate(data.bags)[:, 0], X[:, 0] > 1)
    load_bags(frame, ignore=["b", "flag"]).bags[0][:] = 0
    np.testing.assert_array_equal(frame.a, X[:, 0])


def with_gap(name, dtype):
    return FRAME.assign(**{name: FRAME[name].astype(dtype).where(FRAME.index != 5)}).set_axis(FRAME.index + 100)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_gap("a", float), r"row 5 \(index 105\), column a: nan is not a finite number"),
        (with_gap("a", "Float64"), "row 5 .*column a: nan"),
        (with_gap("bag", "Int64"), "row 5 .*the bag_id is empty"),
        (with_gap("label", "category"), "row 5 .*the bag_label is empty"),
        (FRAME.assign(b=np.inf), "column b: inf"),
        (FRAME.assign(colour=pd.Categorical(BAG % 3)), "column colour holds categorical values.*get_dummies"),
        (FRAME.assign(colour="red"), "column colour holds string values"),
        (FRAME.assign(day=pd.Timestamp(0)), "column day holds datetime64 values"),
        (pd.concat([FRAME, FRAME.a], axis=1), "2 columns named 'a'"),
        (pd.concat({"x": FRAME}, axis=1), "several levels"),
        (FRAME.set_index("bag").rename_axis(None), "rename_axis"),
        (FRAME.drop(columns="bag").rename(columns={"label": "ill"}), "needs a column named label and one named bag"),
        (FRAME[["bag", "label"]], "no columns of features"),
        (FRAME.assign(label=LABEL + 1), "positive="),
        (FRAME[:0], "is empty"),
        (X, "not from ndarray"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_frame_is_explained(frame, message):
    with pytest.raises(InputError, match=message):
        load_bags(frame)


def test_crossval_takes_a_frame_and_the_choices_for_it(tmp_path):
    frame = FRAME.assign(patient=PATIENT, label=LABEL + 1)
    options = {"methods": "set-kernel", "kernels": "linear", "folds": 2, "repeats": 1, "jobs": 1}
    by_hand = BagData(np.split(X, 24), LABEL[::4], np.arange(24), groups=PATIENT[::4])
    results = crossval(frame, positive=2, group="patient", out=tmp_path / "out", **options)
    pd.testing.assert_frame_equal(results, crossval(by_hand, **options))
    with pytest.raises(InputError, match="Give group to load_bags"):
        crossval(by_hand, group="patient")


def test_the_repr_is_one_line():
    data = load_bags(FRAME.assign(group=PATIENT))
    assert repr(data) == "<BagData: 24 bags (12 positive, 12 negative), 96 instances, 2 features, 8 groups>"
    words = BagData([[[0.0]], [[1.0]]], ["ill", "well"], [0, 1])
    assert repr(words) == "<BagData: 2 bags (1 labelled 'ill', 1 labelled 'well'), 2 instances, 1 feature, no groups>"
    assert repr(BagData([], [], [])) == "<BagData: no bags>"
