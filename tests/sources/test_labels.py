"""Pictures that have only a label."""

import shutil
import zlib

import numpy as np
import pytest
from PIL import Image

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.sources.dataset import read_dataset


def pictures(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.RandomState(zlib.crc32(name.encode())).randint(0, 256, (70, 80, 3), np.uint8)
        Image.fromarray(noise).save(root / name)
    return root


def labelled(root, *changes):
    """By file name: whether it is positive, and its part."""
    dataset = read_dataset(root, Recipe().changed(*changes).source)
    assert dataset.settings.format == "labels"
    return {
        frame.key: (frame.clean_boxes == [(0, 0, 80, 70)] and not frame.has_regions, footage.parts.get(frame.key))
        for footage in dataset.sequences.values()
        for frame in footage.frames
    }


@pytest.mark.parametrize(
    ("positive", "negative", "parts"),
    [
        ("defect", "ok", (None, None)),
        ("train/Defect", "val/ok", ("train", "test")),
        ("defect/test", "ok/train", ("test", "train")),
        ("data/seg_train/defect/images", "data/seg_test/ok/images", ("train", "test")),
        ("nut/defect/monday", "pill/ok/friday", (None, None)),
        ("train/defect", "train/test_tube", ("train", "train")),
        ("test/test/defect", "train/ok", ("test", "train")),
        ("test/monday/defect", "train/ok", ("test", "train")),
        ("train_defect", "test_ok", ("train", "test")),
        ("defect", "valid", (None, None)),
        ("defect", "original", (None, None)),
        ("train/defect", "train/train", ("train", "train")),
    ],
)
def test_class_folders(tmp_path, positive, negative, parts):
    pictures(tmp_path, f"{positive}/a.jpg", f"{negative}/b.png")
    assert labelled(tmp_path, "source.classes=defect") == {"a.jpg": (True, parts[0]), "b.png": (False, parts[1])}


def test_photographs_of_face_masks_are_no_masks(tmp_path):
    pictures(tmp_path, "mask/1.jpg", "bare/1.png")
    assert labelled(tmp_path, "source.classes=mask") == {"1.jpg": (True, None), "1.png": (False, None)}


def test_the_classes_are_listed(tmp_path):
    (pictures(tmp_path, "cat/a.jpg", "dog/b.jpg") / "README.txt").write_text("Pets")
    with pytest.raises(InputError, match=r"source\.classes to some of: cat, dog"):
        labelled(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "filename,label\na.jpg,1\nb.jpg,0\n",
        "\ufeffMy tiles;\r\n\r\nImage Name; Class\r\nimages\\a.jpg; 1\r\n;\r\nB.JPG;-1\r\n",
        ",id,has_cactus\n0,a,1\n1,b,0\n",
        "label\tfile\twidth\theight\n1\ta.jpg\t80\t70\n0\tb.jpg\t80\t70\n1\ta.jpg\t80\t70\n",
        "a.jpg,1\nb.jpg,0\n",
        "a.jpg,1\rb.jpg,0\r",
        "filename,label\ra.jpg,1\rb.jpg,0\r",
        "file,label\na.jpg,1.0\nb.jpg,0.0\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (pictures(tmp_path, "images/a.jpg", "images/b.jpg") / "labels.csv").write_bytes(text.encode())
    assert labelled(tmp_path, "source.classes=1") == {"a.jpg": (True, None), "b.jpg": (False, None)}


def test_a_table_gives_the_split_and_the_groups(tmp_path):
    text = "file,label,split,video\na.jpg,person,Train,v1\nb.jpg,none,val,v2\nc.jpg,,val,v2\n"
    (pictures(tmp_path, "a.jpg", "b.jpg", "c.jpg") / "labels.csv").write_text(text)
    assert labelled(tmp_path) == {"a.jpg": (True, "train"), "b.jpg": (False, "test")}
    [stills] = read_dataset(tmp_path, Recipe().source).sequences.values()
    assert stills.videos == {"a.jpg": "v1", "b.jpg": "v2"}
    assert stills.notes == ["1 pictures have no label and are left out, such as c.jpg"]


@pytest.mark.parametrize(("heading", "first", "second"), [("is_valid", "False", "True"), ("fold", "train", "test")])
def test_other_columns_that_give_the_split(tmp_path, heading, first, second):
    text = f"file,label,{heading}\na.jpg,person,{first}\nb.jpg,none,{second}\n"
    (pictures(tmp_path, "a.jpg", "b.jpg") / "labels.csv").write_text(text)
    assert labelled(tmp_path) == {"a.jpg": (True, "train"), "b.jpg": (False, "test")}


def notes(root, *changes):
    dataset = read_dataset(root, Recipe().changed(*changes).source)
    return "\n".join(note for footage in dataset.sequences.values() for note in footage.notes)


def positives(root, *changes):
    return sorted(name for name, (is_positive, _) in labelled(root, *changes).items() if is_positive)


def test_a_class_that_is_called_train(tmp_path):
    pictures(tmp_path, "train/train/a.jpg", "train/car/b.jpg", "test/train/c.jpg", "test/car/d.jpg")
    expected = [(True, "train"), (False, "train"), (True, "test"), (False, "test")]
    assert [found for _, found in sorted(labelled(tmp_path, "source.classes=train").items())] == expected


@pytest.mark.parametrize("stray", ["test/unknown/c.jpg", "test/test/c.jpg", "masks/defect/a.png", "ok/b_mask.png"])
def test_unsorted_pictures_and_masks_have_no_class(tmp_path, stray):
    pictures(tmp_path, "defect/a.jpg", "ok/b.jpg", stray)
    Image.new("L", (80, 70)).save(tmp_path / stray)
    changes = "source.format=labels", "source.classes=defect"
    assert labelled(tmp_path, *changes).keys() == {"a.jpg", "b.jpg"}
    assert stray in notes(tmp_path, *changes)


def test_spellings_of_a_class(tmp_path):
    pictures(tmp_path, "train/bad_part/a.jpg", "test/Bad-Part/b.jpg", "test/HER2+/c.jpg", "test/HER2-/d.jpg")
    assert positives(tmp_path, "source.classes=bad part") == ["a.jpg", "b.jpg"]
    assert positives(tmp_path, "source.classes=her2+") == ["c.jpg"]
    assert notes(tmp_path, "source.classes=her2+") == "2 classes count as negative: bad part, her2-"
    with pytest.raises(InputError, match="'bad_parts' may be the positive class"):
        labelled(pictures(tmp_path, "val/bad_parts/e.jpg"), "source.classes=bad_part")


def test_pictures_of_other_formats_are_counted(tmp_path):
    pictures(tmp_path, "defect/a.jpg", "defect/b.gif", "ok/c.jpg")
    assert "1 pictures, such as defect/b.gif, are left out" in notes(tmp_path, "source.classes=defect")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[(cell, None) for cell in ("NA", "nan", "#N/A", "?")],
        *[(cell, True) for cell in ("rust|crack", "crack; dent", "rust, crack", "rust crack")],
        *[(cell, False) for cell in ("no crack", "rust|dent", "none")],
    ],
)
def test_a_cell_with_no_class_or_several(tmp_path, cell, expected):
    pictures(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    (tmp_path / "labels.csv").write_text(f'file,label\na.jpg,crack\nb.jpg,rust\nc.jpg,"{cell}"\n')
    assert labelled(tmp_path, "source.classes=crack").get("c.jpg", [None])[0] is expected


@pytest.mark.parametrize(
    ("positive", "negative", "rows"),
    [
        ("train/1.jpg", "test/1.png", "1,defect,train\n1,ok,test"),
        ("defect/1.jpg", "ok/1.png", "1,defect,\n1,ok,"),
        ("007.jpg", "012.png", "7,defect,\n12,ok,"),
    ],
)
def test_a_row_finds_its_picture(tmp_path, positive, negative, rows):
    (pictures(tmp_path, positive, negative) / "labels.csv").write_text(f"id,label,split\n{rows}")
    assert positives(tmp_path, "source.classes=defect") == [positive.split("/")[-1]]


def test_a_label_does_not_choose_a_folder_that_only_resembles_it(tmp_path):
    (pictures(tmp_path, "day1/a.jpg", "day2/a.jpg") / "labels.csv").write_text("file,label\na.jpg,1\n")
    with pytest.raises(InputError, match=r"may be day1/a\.jpg or day2/a\.jpg"):
        labelled(tmp_path, "source.classes=1")


def test_a_training_row_does_not_label_a_test_picture(tmp_path):
    pictures(tmp_path, "train/1.jpg", "train/2.jpg", "test/3.jpg")
    (tmp_path / "train.csv").write_text("id,label\n1,defect\n2,ok\n3,defect\n")
    assert positives(tmp_path, "source.classes=defect") == ["1.jpg"]
    assert "1 labelled pictures are not there, such as 3" in notes(tmp_path, "source.classes=defect")


def test_a_table_without_any_label(tmp_path):
    (pictures(tmp_path, "a.jpg") / "labels.csv").write_text("file,label\na.jpg,\n")
    with pytest.raises(InputError, match=r"labels\.csv: no row has a label"):
        labelled(tmp_path)


def test_a_split_that_is_not_understood_is_named(tmp_path):
    (pictures(tmp_path, "a.jpg", "b.jpg") / "labels.csv").write_text("file,label,split\na.jpg,1,A\nb.jpg,0,B\n")
    assert "the split in labels.csv is not used" in notes(tmp_path, "source.classes=1")


def test_a_table_of_other_facts_beside_class_folders(tmp_path):
    (pictures(tmp_path, "defect/a.jpg", "ok/b.jpg") / "metadata.csv").write_text("file,camera\na.jpg,x\nb.jpg,y\n")
    assert positives(tmp_path, "source.classes=defect") == ["a.jpg"]


def test_a_picture_in_two_classes(tmp_path):
    shutil.copy(pictures(tmp_path, "cat/a.jpg", "dog/b.jpg") / "cat/a.jpg", tmp_path / "dog/c.jpg")
    with pytest.raises(InputError, match=r"cat/a\.jpg and dog/c\.jpg are the same picture"):
        labelled(tmp_path, "source.classes=cat")
    (tmp_path / "labels.csv").write_text("file,label\nb.jpg,cat\nb.jpg,dog\n")
    with pytest.raises(InputError, match=r"b\.jpg: is in two classes.*line 2.*line 3"):
        labelled(tmp_path, "source.classes=cat")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("boxes.json", '{"ima'),
        ("boxes.csv", "file,class,xmin,ymin,xmax,ymux\na.jpg,person,1,2,3,4\n"),
        ("boxes.csv", "file,class,a,b,c,d\na.jpg,person,1,2,3,4\n"),
    ],
)
def test_damaged_boxes_are_not_passed_over(tmp_path, name, text):
    (pictures(tmp_path, "monday/a.jpg", "friday/b.jpg") / name).write_text(text)
    with pytest.raises(InputError, match=name):
        labelled(tmp_path)


def test_a_flat_folder_is_told_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match="a folder for each class"):
        labelled(pictures(tmp_path, "a.jpg", "b.jpg"))


def test_the_counts_of_tiles(shared):
    recipe = Recipe().changed("source.classes=defect", "bags.infer_groups=false")
    sequences = hda_mil.inspect(shared / "tiles/pictures", recipe).sequences
    counts = [(each["positive_bags"]["grid"], each["negative_bags"]) for each in sequences]
    assert counts == [(80, 0), (0, 202), (115, 0), (0, 272)]


def test_class_folders_need_only_the_class(tmp_path, cli):
    names = [f"{part}/{label}/{i}.png" for part in ("train", "test") for label in ("defect", "ok") for i in range(3)]
    run = tmp_path / "run"
    cli("build", pictures(tmp_path / "data", *names), "--set", "source.classes=defect", "--out", run)
    cli("features", run)
    cli("verify", run)
    for name in ("csv", "arff", "mat", "torchmil", "crops"):
        cli("export", run, "--format", name, "--out", tmp_path / name)
    assert list(hda_mil.load_bags(run / "features/replicate-00/training.npz").labels) == [1, 1, 1, 0, 0, 0]
