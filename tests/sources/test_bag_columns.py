"""Ids and bookkeeping never become features, and exports never lose their groups unnoticed."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from hda_mil import BagData, InputError, load_bags
from hda_mil.formats.bags.arff import write_arff
from hda_mil.formats.bags.bag_csv import write_bag_csv
from hda_mil.formats.bags.sidecar import render_sidecar, sidecar_path
from hda_mil.formats.bags.torchmil import torchmil_files

BAG = np.repeat(np.arange(24), 4)
LABEL, PATIENT, ROW = BAG // 12, 500 + 7 * (BAG // 3), np.arange(len(BAG))
X = np.random.RandomState(0).normal(size=(len(BAG), 2))
WRITERS = {"csv": write_bag_csv, "arff": write_arff}


def save_table(folder, extra, **options):
    columns = {"label": LABEL, "bag": BAG, "a": X[:, 0], **extra, "b": X[:, 1]}
    pd.DataFrame(columns).to_csv(folder / "bags.csv", **{"index": False, **options})
    return folder / "bags.csv"


def features(data):
    return np.concatenate(data.bags)


@pytest.mark.parametrize(
    "heading",
    ["patient_id", "PatientID", "Patient No.", "subject", "slide", "fold", "cv_fold", "split", "MRN", "id", "molecule"],
)
def test_a_column_named_like_an_id_is_what_the_user_says(tmp_path, heading):
    path = save_table(tmp_path, {heading: PATIENT})
    with pytest.raises(InputError, match=f"column {heading} .*--group .*--ignore .*--keep"):
        load_bags(path)
    grouped, ignored = load_bags(path, group=heading.upper()), load_bags(path, ignore=[heading.lower()])
    assert features(grouped).tolist() == features(ignored).tolist() == X.tolist()
    assert (grouped.groups.tolist(), ignored.groups, ignored.left_out) == (PATIENT[::4].tolist(), None, (heading,))
    assert features(load_bags(path, keep=heading))[:, 1].tolist() == PATIENT.tolist()


@pytest.mark.parametrize(
    "values",
    [PATIENT, BAG % 5, BAG * 1.0, ROW + 1, ROW * 3, ROW % 4, ROW % 48, np.random.RandomState(0).permutation(ROW)],
    ids=["patient", "fold", "bag", "counter", "filtered", "within bags", "restarted", "shuffled"],
)
def test_without_a_header_an_id_is_known_by_its_values(tmp_path, values):
    path = save_table(tmp_path, {"extra": values}, header=False)
    with pytest.raises(InputError, match=r"column 4 .*--group 4.*--ignore 4"):
        load_bags(path)
    assert features(load_bags(path, ignore=4)).tolist() == X.tolist()
    assert features(load_bags(path, keep="4"))[:, 1].tolist() == values.tolist()


@pytest.mark.parametrize("values", [ROW, BAG // 2 + 1])
def test_a_counter_is_known_under_any_heading(tmp_path, values):
    with pytest.raises(InputError, match="column nummer"):
        load_bags(save_table(tmp_path, {"nummer": values}))


@pytest.mark.parametrize("heading", ["patient_nbr", "grp", "ptid", "group1", "centre", "barcode", "RID", "age"])
def test_one_whole_number_for_each_bag_is_asked_about_under_any_heading(tmp_path, heading):
    path = save_table(tmp_path, {heading: PATIENT})
    with pytest.raises(InputError, match=f"column {heading} .*--group .*--ignore .*--keep"):
        load_bags(path)
    assert load_bags(path, group=heading).groups.tolist() == PATIENT[::4].tolist()
    assert features(load_bags(path, keep=heading))[:, 1].tolist() == PATIENT.tolist()


@pytest.mark.parametrize(("label", "bag"), [(LABEL, BAG), (LABEL, ROW), ((BAG < 2) * 1, BAG)])
@pytest.mark.parametrize(("negative", "positive"), [(0, 1), (1, 0), (2, 4), (-0.5, 0.5)])
def test_a_column_that_repeats_the_label_is_asked_about(tmp_path, label, bag, negative, positive):
    path = save_table(tmp_path, {"label": label, "bag": bag, "outcome": np.where(label, positive, negative)})
    with pytest.raises(InputError, match="column outcome repeats the label"):
        load_bags(path)
    assert features(load_bags(path, ignore="outcome")).tolist() == X.tolist()


def test_indices_are_left_out_and_group_id_is_the_group(tmp_path):
    extra = {"Unnamed: 0.1": ROW, "level_0": ROW[::-1], "Group ID": PATIENT}
    data = load_bags(save_table(tmp_path, extra, index=True, sep=";", decimal=","))
    assert (features(data).tolist(), data.groups.tolist()) == (X.tolist(), PATIENT[::4].tolist())
    assert data.summary() == (
        "24 bags (12 positive, 12 negative), 96 instances, 2 features, 8 groups.\n"
        "Columns left out: 1, Unnamed: 0.1, level_0."
    )


def test_ids_may_stand_before_the_label(tmp_path):
    path = tmp_path / "bags.csv"
    np.savetxt(path, np.column_stack([ROW, PATIENT, LABEL, BAG, X]), delimiter=",")
    with pytest.raises(InputError, match="column 1 is an index or an id"):
        load_bags(path)
    data = load_bags(path, ignore="1", group=2)
    assert (features(data).tolist(), data.groups.tolist()) == (X.tolist(), PATIENT[::4].tolist())


def test_numpys_commented_header_names_the_columns(tmp_path):
    np.savetxt(tmp_path / "bags.txt", np.column_stack([BAG, X, PATIENT, LABEL]), header="bag a b patient label")
    assert features(load_bags(tmp_path / "bags.txt", group="patient")).tolist() == X.tolist()


def test_real_features_are_not_taken_for_ids(tmp_path):
    draws = np.random.RandomState(1)
    names = ["width", "centroid", "humid", "grid", "valid_pixels", "fold_change", "num_rings", "visits", "level_1"]
    extra = {name: draws.randint(50, size=len(BAG)) for name in names}
    extra["weight"] = np.repeat(draws.uniform(50, 90, 24).round(1), 4)
    extra["constant"] = np.full(len(BAG), 3)
    extra["index"] = draws.uniform(1, 2, len(BAG))
    extra["patient"] = draws.poisson(0.1, len(BAG))  # a word's counts
    assert features(load_bags(save_table(tmp_path, extra)))[:, 1:-1].T.tolist() == [*map(list, extra.values())]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(1, 5), st.sampled_from([0.02, 0.3, 5, 1000]))
def test_random_counts_are_features(tmp_path_factory, seed, bags, largest, mean):
    draws = np.random.RandomState(seed)
    bag = np.repeat(np.arange(bags), draws.randint(1, largest + 1, bags))
    counts = draws.poisson(mean, (len(bag), 40))
    path = tmp_path_factory.mktemp("counts") / "bags.csv"
    np.savetxt(path, np.column_stack([bag % 2, bag, counts]), "%d", ",")
    assert features(load_bags(path)).tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        ({"group": ROW // 3}, {}, "bag 0 has rows in different groups, 0 and 1"),
        ({"group": np.where(BAG == 5, "NA", "p")}, {}, "bag 5 has no group"),
        ({"split": np.where(BAG % 2, "train", "test")}, {}, "column split"),
        ({}, {"group": "patient"}, "no column 'patient'.* label, bag, a, b"),
        ({}, {"ignore": "a,9"}, "no column '9'"),
        ({}, {"ignore": "a,b"}, "no columns of features"),
        ({}, {"ignore": "a", "group": "A"}, "column a is given to two"),
    ],
)
def test_wrong_groups_and_choices_are_named(tmp_path, extra, options, message):
    with pytest.raises(InputError, match=message):
        load_bags(save_table(tmp_path, extra), **options)


@pytest.mark.parametrize(("name", "save"), [("bags.npz", lambda path, v: np.savez(path, **v)), ("bags.mat", savemat)])
def test_arrays_are_chosen_by_name_and_features_by_number(tmp_path, name, save):
    path = tmp_path / name
    save(path, {"X": np.column_stack([BAG % 3, X]), "bag_id": BAG, "bag_label": LABEL, "patient_id": PATIENT})
    with pytest.raises(InputError, match="--group patient_id"):
        load_bags(path)
    by_name, by_number = load_bags(path, group="Patient_ID", ignore=1), load_bags(path, group=1, ignore="patient_id")
    assert features(by_name).tolist() == features(by_number).tolist() == X.tolist()
    assert (by_name.groups.tolist(), by_number.groups.tolist()) == (PATIENT[::4].tolist(), [0, 1, 2] * 8)


def test_arff_attributes_of_either_level_are_chosen(tmp_path):
    path = tmp_path / "bags.arff"
    path.write_text(
        "@attribute n string\n@attribute b relational\n@attribute fold numeric\n@attribute f numeric\n@end b\n"
        '@attribute patient string\n@attribute c {0,1}\n@data\na,"1,0.5\\n1,2",ann,1\nb,"2,3",bo,0\n'
    )
    for options, column in (({}, "patient"), ({"group": "patient"}, "fold")):
        with pytest.raises(InputError, match=f"--ignore {column}"):
            load_bags(path, **options)
    data = load_bags(path, group="patient", ignore="fold")
    assert (features(data).tolist(), data.groups.tolist()) == ([[0.5], [2], [3]], ["ann", "bo"])


def grouped_bags(seed=0, width=3):
    bags = np.random.RandomState(seed).uniform(-1, 1, (6, 2, width)).astype(np.float32)
    bags[:3, 0, 0] = 1e-20, 0, -3e25
    labels = np.array([1, 1, 1, 0, 0, 0])
    return BagData(list(bags), labels, np.arange(6), [np.array([y, 0]) for y in labels], np.arange(6) // 2 + seed)


def export(path, data):
    with path.open("wb") as file:
        WRITERS[path.suffix[1:]](file, data)
    return path


def release_sidecar(data):
    """As release 3727d79 wrote it, with nothing of the features."""
    entries = {str(i): [int(data.groups[i]), data.instance_labels[i].tolist()] for i in range(len(data.bags))}
    return json.dumps({"format_version": 1, "group_and_instance_labels": entries})


def test_the_mark_changes_nothing_for_other_programs(tmp_path):
    data = grouped_bags()
    path = export(tmp_path / "bags.csv", data)
    expected = np.column_stack([data.labels.repeat(2), data.bag_ids.repeat(2), features(data)])
    frame = pd.read_csv(path, header=None)
    assert np.loadtxt(path, delimiter=",").tolist() == expected.tolist()
    np.testing.assert_allclose(frame, expected, rtol=1e-14)  # older pandas does not parse exactly
    assert frame.dtypes.tolist() == [np.int64] * 2 + [np.float64] * 3


@pytest.mark.parametrize("format", WRITERS)
def test_a_renamed_export_needs_its_own_side_file(tmp_path, format):
    data = grouped_bags()
    path = export(tmp_path / f"renamed.{format}", data)
    with pytest.raises(InputError, match=f"groups are missing.*renamed.{format}.json.*--group bag"):
        load_bags(path)
    assert load_bags(path, group="bag").groups.tolist() == list(range(6))
    for foreign in (render_sidecar(grouped_bags(seed=1)), release_sidecar(data)):
        sidecar_path(path).write_text(foreign)
        for ignore in ((), 3):
            with pytest.raises(InputError, match="does not describe"):
                load_bags(path, ignore=ignore)
    sidecar_path(path).write_text(render_sidecar(data))
    assert features(load_bags(path)).tolist() == features(data).tolist()
    assert load_bags(path).groups.tolist() == load_bags(path, ignore=3).groups.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_side_file_outlasts_rounding_and_dropped_bags(tmp_path):
    data = grouped_bags()
    path = export(tmp_path / "bags.csv", data)
    sidecar_path(path).write_text(render_sidecar(data))
    pd.read_csv(path, header=None)[2:].to_csv(path, header=False, index=False, float_format="%.6g")
    assert load_bags(path).groups.tolist() == [0, 1, 1, 2, 2]


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(("name", "width"), [("renamed", 600), ("training-10", 3)])
def test_an_export_without_a_mark_is_known_by_its_shape(tmp_path, format, name, width):
    data = grouped_bags(width=width)
    path = export(tmp_path / f"{name}.{format}", replace(data, groups=None))
    with pytest.raises(InputError, match="groups are missing"):
        load_bags(path)
    sidecar_path(path).write_text(release_sidecar(replace(data, instance_labels=data.instance_labels[::-1])))
    with pytest.raises(InputError, match="does not describe"):
        load_bags(path)
    sidecar_path(path).write_text(release_sidecar(data))
    assert load_bags(path).groups.tolist() == data.groups.tolist()


def test_a_users_file_of_the_same_name_and_width_is_no_export(tmp_path):
    values = np.random.RandomState(0).uniform(size=(len(BAG), 600))
    np.savetxt(tmp_path / "testing.csv", np.column_stack([LABEL, BAG, values]), delimiter=",")
    assert load_bags(tmp_path / "testing.csv").groups is None


def test_a_torchmil_export_reads_back_with_its_groups(tmp_path):
    data = replace(grouped_bags(), bag_ids=np.arange(6) * 3)
    for name, content in torchmil_files(data, [np.zeros((2, 2))] * 6, [np.zeros((2, 2))] * 6):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    back = load_bags(tmp_path)
    for field in ("bags", "labels", "bag_ids", "instance_labels", "groups"):
        np.testing.assert_array_equal(getattr(back, field), getattr(data, field))
