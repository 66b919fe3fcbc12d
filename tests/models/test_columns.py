"""Columns go by name, against the same model on plain arrays in the order of training."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hda_mil
from tests.support import planted

NAMES = list("abcde")
NEW, _, _ = planted(seed=1, positive=3, negative=3)


def table(bags):
    number = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    return pd.DataFrame(np.concatenate(bags), columns=NAMES).assign(bag=number)


@pytest.fixture(scope="module", params=["one table", "a table for each bag"])
def model(request, tmp_path_factory):
    bags, labels, _ = planted(positive=10, negative=10)
    source = table(bags).assign(label=lambda rows: labels[rows.bag])
    if request.param == "a table for each bag":
        source = hda_mil.BagData([pd.DataFrame(bag, columns=NAMES) for bag in bags], labels, np.arange(20))
    path = tmp_path_factory.mktemp("named") / "model"
    hda_mil.train(source, "MI-SVM", path, jobs=1)
    return hda_mil.load_model(path)


@given(order=st.permutations([*NAMES, "extra"]))
def test_any_order_and_further_columns_change_nothing(model, order):
    frame = table(NEW).assign(extra=0.5)[[*order, "bag"]]
    data = hda_mil.load_bags(frame.assign(label=frame.bag % 2))
    for bags in (frame, data, data.bags, data.bags[:6], [rows for _, rows in frame.groupby("bag")]):
        np.testing.assert_allclose(model.decision_function(bags), model.decision_function(NEW))


def test_a_file_in_another_order_is_matched(model, tmp_path):
    table(NEW).iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    done = hda_mil.predict(model, tmp_path / "new.csv", tmp_path / "out")
    np.testing.assert_allclose(done.table().probability, model.predict_proba(NEW)[:, 1], atol=1e-6)


def test_other_columns_are_refused_by_name(model, tmp_path):
    frame = table(NEW).rename(columns={"c": "weight"})
    for bags in (frame, [rows for _, rows in frame.groupby("bag")]):
        with pytest.raises(hda_mil.InputError, match=r"not among the features: 'c'\..*'weight'"):
            model.predict(bags)
    frame.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(hda_mil.InputError, match=r"new\.csv: .*'c'"):
        hda_mil.predict(model, tmp_path / "new.csv", tmp_path / "out")
    table(NEW).iloc[:, [1, 0, 1, 2, 3, 4, 5]].to_csv(tmp_path / "twice.csv", index=False)
    with pytest.raises(hda_mil.InputError, match=r"several .* named 'b'"):
        hda_mil.predict(model, tmp_path / "twice.csv", tmp_path / "out")


def test_arff_columns_are_named_for_their_words(tmp_path):
    attributes = "@attribute size numeric\n@attribute hue {red,green,blue}\n@attribute wet {no,yes}"
    (tmp_path / "bags.arff").write_text(
        f"@relation r\n@attribute id {{p,q}}\n@attribute bag relational\n{attributes}\n@end bag\n"
        '@attribute class {0,1}\n@data\np,"0.5,blue,yes",1\nq,"0.25,red,yes",0\n'
    )
    data = hda_mil.load_bags(tmp_path / "bags.arff")
    named = dict(zip(data.feature_names, data.bags[0][0], strict=True))
    assert named == {"size": 0.5, "hue=red": 0, "hue=green": 0, "hue=blue": 1, "wet=yes": 1}


def test_a_frames_further_columns_may_hold_anything(model):
    frame = table(NEW).assign(note="new", patient_id=lambda rows: rows.bag // 2, outcome=np.nan)
    for bags in (frame, frame.set_index("bag")):
        np.testing.assert_allclose(model.decision_function(bags), model.decision_function(NEW))


def test_a_feature_is_not_questioned_for_looking_like_a_counter(model):
    frame = table(NEW).assign(e=lambda rows: range(len(rows)))
    arrays = [rows[NAMES].to_numpy() for _, rows in frame.groupby("bag")]
    np.testing.assert_allclose(model.decision_function(frame), model.decision_function(arrays))


def test_a_feature_named_y_is_not_taken_for_the_missing_label(tmp_path):
    bags, labels, _ = planted(positive=10, negative=10)
    names = {"a": "x", "b": "y"}
    model = hda_mil.train(table(bags).rename(columns=names).assign(label=lambda rows: labels[rows.bag]), "MI-SVM")
    frame, expected = table(NEW).rename(columns=names), model.predict_proba(NEW)[:, 1]
    frame.to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], expected)
    done = hda_mil.predict(model, tmp_path / "new.csv", tmp_path / "out")
    np.testing.assert_allclose(done.table().probability, expected, atol=1e-6)
