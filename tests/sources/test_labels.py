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
