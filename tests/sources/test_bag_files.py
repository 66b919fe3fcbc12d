import numpy as np
import pytest
from scipy import sparse
from scipy.io import arff, savemat

from hda_mil import InputError, load_bags

CSV = "1,a,0.5,-2\n0,b,3,4.25\n1,a,5,6e-3\n"
ARFF = """% two bags
@RELATION toy
@attribute 'bag name' {a,b}
@attribute bag relational
  @attribute f1 numeric
  @attribute f2 REAL
@end bag
@attribute class {0,1}

@data
a,"0.5,-2\\n5,6e-3",1
'b', '3,4.25', 0
"""


def load(folder, text, name="bags.csv", **options):
    (folder / name).write_bytes(text.encode())
    return load_bags(folder / name, **options)


def assert_two_bags(data):
    assert [bag.tolist() for bag in data.bags] == [[[0.5, -2], [5, 0.006]], [[3, 4.25]]]
    assert (data.labels.tolist(), data.bag_ids.tolist()) == ([1, 0], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("musk1.csv", (47, 45, 476, 166)),
        ("clean1.data", (47, 45, 476, 166)),
        ("musk2.csv", (39, 63, 6598, 166)),
        ("elephant.csv", (100, 100, 1391, 230)),
        ("fox.mat", (100, 100, 1320, 230)),
        ("tiger.mat", (100, 100, 1220, 230)),
    ],
)
def test_the_benchmarks_have_their_published_sizes(shared, name, counts):
    data = load_bags(shared / "bags" / name)
    assert (*np.bincount(data.labels)[::-1], *np.concatenate(data.bags).shape) == counts
    assert (data.instance_labels, data.groups) == (None, None)


def test_musk1_is_the_same_in_ucis_layout(shared):
    plain, uci = (load_bags(shared / "bags" / name) for name in ("musk1.csv", "clean1.data"))
    np.testing.assert_array_equal(np.concatenate(plain.bags), np.concatenate(uci.bags))
    assert uci.labels.tolist() == plain.labels.tolist() == [name.startswith("MUSK") for name in uci.bag_ids]


def test_prtools_positive_bags_are_those_labelled_positive(shared):
    assert load_bags(shared / "bags/fox.mat").labels.tolist() == [1] * 100 + [0] * 100


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "label,bag,f1,f2\n" + CSV,
        "Class,Bag ID,0,1\n" + CSV,
        "kind,picture,red,green\n" + CSV,
        "\ufeffMy bags,,,\r\n\r\n" + CSV.replace("\n", "\r\n,,,\r\n"),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        "id,bag,label,class,f1,f2\n0,a,1,1,0.5,-2\n1,b,0,0,3,4.25\n2,a,1,1,5,6e-3\n",
        "id,label,f1,f2\na,1,0.5,-2\nb,0,3,4.25\na,1,5,6e-3\n",
        CSV.replace(",", "  "),
        CSV.replace(",", ", "),
        CSV.replace("a", '"a"').replace("3,", '"3",'),
        CSV.replace("0,b", "-1,b").replace("1,a", "+1,a"),
        CSV.replace("0,b", "Non-musk,b").replace("1,a", "musk,a"),
        CSV.replace("0,b", "normal,b").replace("1,a", "tumour,a"),
        ",f1,bag,f2,label\n0,0.5,a,-2,yes\n1,3,b,4.25,no\n2,5,a,6e-3,YES\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    assert_two_bags(load(tmp_path, text))


def test_named_columns_give_instance_labels_and_groups(tmp_path):
    data = load(tmp_path, "bag_id,bag_label,instance_label,group,f\n7,1,0,02,1\n3,0,0,2,2\n7,1,1,02,3\n")
    assert [labels.tolist() for labels in data.instance_labels] == [[0, 1], [0]]
    assert (data.bag_ids.tolist(), data.groups.tolist(), data.bags[0].tolist()) == ([7, 3], ["02", "2"], [[1], [3]])


@pytest.mark.parametrize(("positive", "negative"), [("cat", "dog"), ("1", "2")])
def test_which_label_is_positive_is_never_guessed(tmp_path, positive, negative):
    text = CSV.replace("1,a", f"{positive},a").replace("0,b", f"{negative},b")
    with pytest.raises(InputError, match="--positive"):
        load(tmp_path, text)
    assert_two_bags(load(tmp_path, text, positive=positive))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("4.25", "four"), "line 2, column 4: 'four'"),
        (CSV.replace("4.25", "NaN"), "line 2, column 4"),
        (CSV.replace(",3,", ",,"), "line 2, column 3"),
        (CSV.replace("4.25", '"4,25"'), "line 2, column 4"),
        (CSV.replace(",-2", ""), "line 1: has 3 cells"),
        (CSV.replace("1,a,5", "0,a,5"), "bag a has rows with different labels"),
        (CSV.replace("0,b", "?,b"), "missing"),
        (CSV + "2,c,1,1\n", "3 different labels"),
        ("a,1,5\nb,0,6\nc,0,7\n", "label must come before the bag"),
        ("label,bag,f\n", "no rows"),
        ("id,slide,label,f\n1,7,1,0.5\n", "one named bag"),
        ("bag_id,bag_label,sequence,frame,x,instance_label\n0,1,5,5,5,1\n", "is a manifest"),
        ("", "not a bag file"),
    ],
)
def test_csv_damage_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_relational_arff(tmp_path):
    assert_two_bags(load(tmp_path, ARFF.replace("\n", "\r\n"), "bags.ARFF"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF[:-9], "line 12"),
        (ARFF.replace("0.5,", ""), "line 11"),
        (ARFF.replace("0.5", "?"), "line 11"),
        (CSV, "relational"),
    ],
    ids=range(4),
)
def test_arff_damage_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text, "bags.arff")


def test_arff_agrees_with_scipys_reader(tmp_path):
    text = ARFF.replace("'b', '3,4.25', 0", 'b,"3,4.25",0')
    ours = load(tmp_path, text, "bags.arff")
    assert [bag.tolist() for bag in ours.bags] == [
        list(map(list, bag)) for bag in arff.loadarff(tmp_path / "bags.arff")[0]["bag"]
    ]


def test_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "bags.npz", X=np.array([{}]), bag_id=[0], bag_label=[1])
    with pytest.raises(InputError, match="pickles"):
        load_bags(tmp_path / "bags.npz")


def test_a_matrix_as_numpy_saves_it(tmp_path):
    np.savetxt(tmp_path / "bags.csv", [[1, 12, 0.5], [-1, 3, 2]], delimiter=",", header="label,bag,f")
    data = load_bags(tmp_path / "bags.csv")
    assert (data.labels.tolist(), data.bag_ids.tolist()) == ([1, 0], [12, 3])


def test_instance_labels_may_be_numbers_beside_words(tmp_path):
    data = load(tmp_path, "bag,bag_label,instance_label,f\n#1,sick,1,5\n#1,sick,0,5\n#2,well,0,6\n", positive="sick")
    assert (data.labels.tolist(), data.instance_labels[0].tolist()) == ([1, 0], [1, 0])


def test_matlabs_sparse_matrices_and_cell_arrays(tmp_path):
    cells = {"bag_id": np.array(["a", "b", "a"], object), "bag_label": np.array(["yes", "no", "yes"], object)}
    savemat(tmp_path / "bags.mat", {"X": sparse.csc_matrix([[0.5, -2], [3, 4.25], [5, 0.006]]), **cells})
    assert_two_bags(load_bags(tmp_path / "bags.mat"))


def test_labels_may_be_signs(tmp_path):
    assert_two_bags(load(tmp_path, CSV.replace("1,a", "+,a").replace("0,b", "-,b")))


def test_rows_may_be_very_wide(tmp_path):
    row = ",0.125" * 30_000
    assert load(tmp_path, f"a; title\n1,a{row}\n0,b{row}\n").bags[1].tolist() == [[0.125] * 30_000]


@pytest.mark.parametrize("name", ["musk-no-conformation.txt", "andrews.mat", "cells.mat", "mill.data", "andrews.svm"])
def test_the_benchmarks_layouts_give_the_same_bags(shared, name):
    cases = shared.parent / "cases/bag-files"
    data = load_bags(cases / name)
    assert data.labels.tolist() == [1, 1, 1, 0, 0, 0]
    expected = np.loadtxt(cases / "mill.data", delimiter=",", usecols=(3, 4, 5)).reshape(6, 2, 3)
    np.testing.assert_array_equal(data.bags, expected)


def test_sparse_counts_and_corel_keep_every_feature(shared):
    for path in (shared.parent / "cases/bag-files/sparse-text.csv", shared / "bags/corel_dogs.csv"):
        np.testing.assert_array_equal(np.concatenate(load_bags(path).bags), np.loadtxt(path, delimiter=",")[:, 2:])


@pytest.mark.parametrize("conformation", ["", "1+1,"])
def test_musk_with_or_without_conformations(tmp_path, conformation):
    data = load(tmp_path, f"MUSK-1,{conformation}4,5,1.\nNON-MUSK-2,{conformation}6,7,0.\n")
    assert (np.array(data.bags).tolist(), data.labels.tolist()) == ([[[4, 5]], [[6, 7]]], [1, 0])


@pytest.mark.parametrize(
    "text",
    [
        "i,a,0,0.5,-2\nj,a,1,5,6e-3\nk,b,0,3,4.25\n",
        "1 a -1 0.5 -2\n2 a 1 5 6e-3\n3 b -1 3 4.25\n",
        "# Andrews\n0:a:-1 1:0.5 2:-2\n1:a:1 2:6e-3 1:5 # note\n\n2:b:-1 1:3 2:4.25\n",
        "0:a:-1 0:0.5 1:-2\n1:a:1 0:5 1:6e-3\n2:b:-1 0:3 1:4.25\n",
    ],
)
def test_where_instances_are_labelled_any_positive_one_makes_the_bag(tmp_path, text):
    data = load(tmp_path, text, "bags.data")
    assert_two_bags(data)
    assert [labels.tolist() for labels in data.instance_labels] == [[0, 1], [0]]


def test_what_sparse_text_leaves_out_is_zero(tmp_path):
    assert load(tmp_path, "0:0:1 3:7\n1:0:1\n2:1:-1 1:2\n").bags[0].tolist() == [[0, 0, 7], [0, 0, 0]]


@pytest.mark.parametrize("row", ["1:0:1 2:", "1:0 2:5", "1:0:1 2:x", "1:0:1 2:nan", "1:0:1 2:1 2:3"])
def test_sparse_text_damage_is_named(tmp_path, row):
    with pytest.raises(InputError, match="line 2"):
        load(tmp_path, f"0:0:1 1:5\n{row}\n")


@pytest.mark.parametrize(
    "rows",
    [
        'a,"0.5,-2\\n5,6e-3",1 % first\n% none\nb "3 4.25" 0,{1}',
        'a,"{0 0.5,1 -2}\\r\\n5,6e-3,\\n",1\n{0 b,1 "3,4.25"}',
        "{1 '0.5,-2\\n5,6e-3', 2 1}\nb,'3,4.25',0",
    ],
)
def test_arff_rows_as_weka_allows_them(tmp_path, rows):
    assert_two_bags(load(tmp_path, ARFF.partition("@data")[0] + f"@DATA % bags\n{rows}\n", "bags.arff"))


def test_arff_rows_of_one_name_are_separate_bags(tmp_path):
    data = load(tmp_path, ARFF + 'a,"{1 8}",0\n', "bags.arff")
    assert (data.labels.tolist(), data.bag_ids.tolist()) == ([1, 0, 0], ["a", "b", "a"])
    assert data.bags[2].tolist() == [[0, 8]]


def test_arff_words_become_indicators(tmp_path):
    text = (
        "@attribute n {a}\n@attribute b relational\n@attribute on {no,yes}\n@attribute atom {c,'h, light',o}\n"
        "@attribute bonds {4,2,1}\n@end b\n@attribute c {0,1}\n@data\n"
        "a,\"yes,o,2\\nno,\\'h, light\\',1\\n{}\",1\n"
    )
    assert load(tmp_path, text, "bags.arff").bags[0].tolist() == [[1, 0, 0, 1, 2], [0, 0, 1, 0, 1], [0, 1, 0, 0, 4]]
    with pytest.raises(InputError, match="atom is 'n'"):
        load(tmp_path, text.replace(",o,2", ",n,2"), "bags.arff")


def test_of_several_arff_labels_the_user_picks_one(tmp_path):
    text = ARFF.replace("class {0,1}", "owl {0,1}\n@attribute wren {0,1}").replace('",1', '",1,0')
    text = text.replace("', 0", "', 0, 1")
    with pytest.raises(InputError, match=r"2 label columns, owl, wren.*--ignore wren"):
        load(tmp_path, text, "bags.arff")
    assert_two_bags(load(tmp_path, text, "bags.arff", ignore="wren"))
    assert load(tmp_path, text, "bags.arff", ignore="owl").labels.tolist() == [0, 1]


def save_prtools(path, rule):
    """Four bags whose instances are + − −, − + +, + − and +."""
    dataset = {
        "data": np.arange(9.0)[:, None],
        "lablist": np.array(["negative", "positive"]),
        "nlab": np.array([2, 1, 1, 1, 2, 2, 2, 1, 2])[:, None],
        "ident": {"milbag": np.repeat([1, 2, 3, 4], [3, 3, 2, 1])[:, None]},
        "user": {"user": {"mil": {"combinerule": rule}}},
    }
    savemat(path, {"a": dataset})
    return path


@pytest.mark.parametrize(
    ("rule", "labels"),
    [
        ("presence", [1, 1, 1, 1]),
        ("", [1, 1, 1, 1]),
        ("first", [1, 0, 1, 1]),
        ("majority", [0, 1, 0, 1]),
        (0.5, [0, 1, 1, 1]),
        (3, [0, 0, 0, 1]),
    ],
)
def test_prtools_bags_follow_their_combinerule(tmp_path, rule, labels):
    assert load_bags(save_prtools(tmp_path / "bags.mat", rule)).labels.tolist() == labels


def test_an_unknown_combinerule_is_named(tmp_path):
    with pytest.raises(InputError, match="combinerule is 'noisyor'"):
        load_bags(save_prtools(tmp_path / "bags.mat", "noisyor"))


def test_andrews_variables_and_cells_of_bags(tmp_path):
    first, second = np.array([[0.5, -2], [5, 0.006]]), np.array([[3, 4.25]])
    cells = np.empty(2, object)
    cells[:] = first, second
    savemat(tmp_path / "cells.mat", {"bags": cells, "labels": [1, -1], "groups": [7, 8]})
    X = sparse.csc_matrix(np.vstack(cells))
    savemat(tmp_path / "andrews.mat", {"features": X, "bag_ids": [1, 1, 2], "labels": [-1, 1, -1], "group": [7, 7, 8]})
    for name in ("cells.mat", "andrews.mat"):
        data = load_bags(tmp_path / name)
        assert [bag.tolist() for bag in data.bags] == [first.tolist(), second.tolist()]
        assert (data.labels.tolist(), data.groups.tolist()) == ([1, 0], [7, 8])
    cells[:] = first.T, second.T
    savemat(tmp_path / "turned.mat", {"bags": cells, "labels": [1, -1]})
    with pytest.raises(InputError, match="bag 2 has the shape"):
        load_bags(tmp_path / "turned.mat")


def test_a_folder_with_a_file_for_each_bag(tmp_path):
    with pytest.raises(InputError, match="needs features/ and labels/"):
        load_bags(tmp_path)
    folders = {"features": ([[0.5, -2], [5, 0.006]], [[3, 4.25]]), "labels": ([1.0], 0), "patient": ("ann", "bo")}
    for folder, (a, b) in folders.items():
        (tmp_path / folder).mkdir()
        np.save(tmp_path / folder / "a.npy", a)
        np.save(tmp_path / folder / "b.npy", b)
    assert_two_bags(load_bags(tmp_path))
    assert load_bags(tmp_path, group="patient").groups.tolist() == ["ann", "bo"]
    np.save(tmp_path / "labels/b.npy", [0, 1])
    with pytest.raises(InputError, match=r"b\.npy: holds 2 values"):
        load_bags(tmp_path)
    (tmp_path / "labels/b.npy").unlink()
    with pytest.raises(InputError, match=r"b\.npy: is missing"):
        load_bags(tmp_path)
