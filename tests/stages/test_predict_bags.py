"""`predict` on bag files, against the model called on the same arrays."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import hda_mil
from tests.support import planted

BAGS, _, _ = planted(seed=1, positive=4, negative=4)
X = np.concatenate(BAGS)
BAG_OF_ROW = np.repeat(np.arange(1, 9), list(map(len, BAGS)))
TABLE = pd.DataFrame(X, columns=list("abcde"))


@pytest.fixture(scope="module")
def model():
    bags, labels, _ = planted()
    return hda_mil.train(hda_mil.BagData(bags, labels, np.arange(len(bags)), classes=("well", "ill")), "MI-SVM")


def write_arff(path, label):
    attributes = [f"@attribute {name} numeric" for name in TABLE]
    header = ["@relation new", "@attribute id {1,2,3,4,5,6,7,8}", "@attribute bag relational", *attributes, "@end bag"]
    cells = ["\\n".join(",".join(map(str, row)) for row in bag) for bag in BAGS]
    rows = [f'{number},"{cell}"{label}' for number, cell in enumerate(cells, 1)]
    path.write_text("\n".join([*header, "@attribute class {0,1}" if label else "", "@data", *rows]))


def write_torchmil(path):
    (path / "features").mkdir(parents=True)
    for number, bag in enumerate(BAGS, 1):
        np.save(path / f"features/{number}.npy", bag)


WITHOUT_LABELS = {
    "header.csv": lambda path: TABLE.assign(bag=BAG_OF_ROW).to_csv(path, index=False),
    "numbered.csv": lambda path: pd.DataFrame(X).assign(bag=BAG_OF_ROW).to_csv(path),
    "blank.csv": lambda path: TABLE.assign(label="", bag=BAG_OF_ROW).to_csv(path, index=False),
    "bare.csv": lambda path: TABLE.set_index(BAG_OF_ROW).to_csv(path, header=False),
    "unknown.csv": lambda path: TABLE.set_index([["?"] * len(X), BAG_OF_ROW]).to_csv(path, header=False),
    "plain.npz": lambda path: np.savez(path, X=X, bag_id=BAG_OF_ROW),
    "plain.mat": lambda path: savemat(path, {"X": X, "bag_id": BAG_OF_ROW}),
    "cells.mat": lambda path: savemat(path, {"bags": np.array(BAGS, object)}),
    "unknown.arff": lambda path: write_arff(path, ",?"),
    "classless.arff": lambda path: write_arff(path, ""),
    "torchmil": write_torchmil,
}


@pytest.mark.parametrize("name", WITHOUT_LABELS)
def test_bags_need_no_labels(model, tmp_path, name):
    WITHOUT_LABELS[name](tmp_path / name)
    table = hda_mil.predict(model, tmp_path / name, tmp_path / "out").table()
    assert table.bag.tolist() == list("12345678")
    assert table.probability.tolist() == pytest.approx(model.predict_proba(BAGS)[:, 1])
    assert table.predicted.tolist() == model.predict(BAGS).tolist()
    assert set(table.predicted) == {"well", "ill"}
    assert table.witness.tolist() == [scores.argmax() for scores in model.learner.score_instances(BAGS)]
    assert table[["frame", "x", "y", "width", "height"]].isna().all(axis=None)


def test_columns_are_named_as_for_training_and_ids_stay_text(model, tmp_path, cli, refused):
    model.save(tmp_path / "model")
    table = TABLE.assign(bag=[f"=<b>{bag}" for bag in BAG_OF_ROW], patient_id=BAG_OF_ROW // 2)
    table.to_csv(tmp_path / "new.csv", index=False)
    command = "predict", tmp_path / "model", tmp_path / "new.csv", "--out", tmp_path / "out"
    assert "patient_id" in refused(*command)
    assert "of 8 bags" in cli(*command, "--group", "patient_id")
    assert ",'=<b>8," in (tmp_path / "out/predictions.csv").read_text()
    assert "=&lt;b&gt;8" in (tmp_path / "out/report.html").read_text("utf-8")


def test_bags_of_another_width_are_refused_though_a_label_makes_up_the_columns(model, tmp_path):
    TABLE.iloc[:, 1:].set_index([BAG_OF_ROW % 2, BAG_OF_ROW]).to_csv(tmp_path / "narrow.csv", header=False)
    with pytest.raises(hda_mil.InputError, match=r"narrow\.csv: its instances have 4 features, but .* trained on 5"):
        hda_mil.predict(model, tmp_path / "narrow.csv", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_runs_features_must_be_of_the_models_kind(scene_model, scene, finished, tmp_path):
    testing = finished / "features/replicate-00/testing.npz"
    done = hda_mil.predict(scene_model, [next(scene.rglob("*.seq")), testing], tmp_path / "out")
    table = done.table()
    assert table.witness.notna().tolist() == [True] * 24 + [False] * (len(table) - 24)
    assert all(table.frame[int(path.name[:6]) - 1] == int(path.stem.split("-")[-1]) for path in done.heat_maps)

    arrays = dict(np.load(testing))
    np.savez(tmp_path / "grid.npz", **arrays | {"made_by": str(arrays["made_by"]).replace("random", "grid")})
    with pytest.raises(hda_mil.InputError, match=r"grid\.npz: .* layout random, not grid"):
        hda_mil.predict(scene_model, tmp_path / "grid.npz", tmp_path / "other")


@pytest.mark.parametrize("classes", [(False, True), (True, False), ("-", "+")], ids=str)
def test_predictions_equal_the_labels_of_training(tmp_path, classes):
    bags, labels, _ = planted()
    bag = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    frame = pd.DataFrame(np.concatenate(bags), columns=list("abcde")).assign(bag=bag)
    frame["label"] = np.array(classes)[labels[bag]]
    hda_mil.train(frame, "MI-SVM", tmp_path / "model", positive=str(classes[1]), jobs=1)
    model = hda_mil.load_model(tmp_path / "model")
    expected = [classes[int(odds > 0)] for odds in model.decision_function(BAGS)]
    assert set(expected) == set(classes)
    assert model.predict(BAGS).tolist() == expected
    TABLE.assign(bag=BAG_OF_ROW).to_csv(tmp_path / "new.csv", index=False)
    assert hda_mil.predict(model, tmp_path / "new.csv", tmp_path / "out").table().predicted.tolist() == expected


def test_the_two_kinds_of_predict_point_to_each_other(model, tmp_path):
    for files in ("new.csv", tmp_path / "new.csv", ["tile.png"]):
        with pytest.raises(hda_mil.InputError, match=r"use hda_mil\.predict\(model, paths, out\)"):
            model.predict(files)
    with pytest.raises(hda_mil.InputError, match=r"use load_model\(…\)\.predict"):
        hda_mil.predict(model, TABLE.assign(bag=BAG_OF_ROW), tmp_path / "out")
