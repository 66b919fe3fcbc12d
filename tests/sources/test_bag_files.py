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
