"""The formats of stills, and the pictures beside them."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.formats.pictures import read_picture
from hda_mil.sampling.splitting import split_dataset
from hda_mil.sources.dataset import read_dataset
from tests.support import edit, sets

VOC100 = [
    ("voc", "pascalvoc_format"),
    ("coco", "coco_format_v1/instances_default.json"),
    ("coco", "coco_format_v2"),
    ("yolo", "yolo_format"),
    ("cvat", "cvat_format/annotations.xml"),
]
FEW = ("bags.train=[9, 9]", "bags.test=[5, 5]", "replicates=1")
NOISE = np.random.RandomState(0).randint(256, size=(100, 200, 3), dtype=np.uint8)
BOXES = "filename,class,xmin,ymin,xmax,ymax\na.png,Person,10.5,20,110,90\na.png,dog,1,1,5,5\nb.png,,,,,\n"
FOUND = {"a.png": [((10.5, 20, 99.5, 70), None)], "b.png": []}


def read(root, *changes):
    return read_dataset(root, Recipe().changed(*changes).source)


def boxes(root, *changes):
    frames = [frame for footage in read(root, *changes).sequences.values() for frame in footage.frames]
    return {frame.key: sorted((found.box, found.flaw) for found in frame.annotations) for frame in frames}


def lay_out(root, files):
    """Text files, and a picture wherever the content is None."""
    for number, (name, text) in enumerate(files.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            cv2.imwrite(str(root / name), np.roll(NOISE, number, axis=0))
        else:
            (root / name).write_bytes(text.encode())
    return root


def coco(names, **box):
    images = [{"id": 900 - i, "file_name": name, "width": 200, "height": 100} for i, name in enumerate(names)]
    found = [{"image_id": 900, "category_id": 77, "bbox": [10, 20, 30, 40]} | box]
    return json.dumps({"images": images, "annotations": found, "categories": [{"id": 77, "name": "person"}]})


@pytest.fixture
def pictures(tmp_path):
    return lay_out(tmp_path, {"images/a.png": None, "images/b.png": None, "images/c.png": None})


@pytest.mark.parametrize(("name", "place"), VOC100)
def test_five_formats_give_the_same_boxes_and_a_run(shared, tmp_path, cli, name, place):
    def corners(found):
        return np.array([(*box[:2], box.right, box.bottom) for box, _ in found]).reshape(-1, 4)

    ours = boxes(shared / "voc100", f"source.annotations={place}")
    voc = boxes(shared / "voc100", "source.format=voc")
    assert (len(ours), sum(map(len, ours.values())), sum(map(bool, ours.values()))) == (100, 91, 41)
    for picture, found in ours.items():
        for box in corners(found):
            assert np.abs(corners(voc[picture]) - box).max(axis=1).min() <= 1.001
    changes = sets(f"source.format={name}", f"source.annotations={place}", "source.images=images", *FEW)
    assert "Table 3" in cli("run", shared / "voc100", "--out", tmp_path, *changes)
    assert cli("verify", tmp_path).startswith("OK")


def test_several_formats_are_listed(shared, refused):
    message = refused("inspect", shared / "voc100")
    assert all(f"{name} in " in message for name in ("coco", "voc", "yolo", "cvat"))
    assert "annotated twice" in refused("inspect", shared / "voc100", "--set", "source.format=coco")


def test_coco50_runs_with_no_picture_in_both_parts(shared, tmp_path, cli):
    flaws = [flaw for found in boxes(shared / "coco50").values() for _, flaw in found]
    assert (len(flaws), flaws.count("crowd")) == (99, 3)
    assert "own split of train2017" in cli("run", shared / "coco50", "--out", tmp_path, *sets(*FEW, "replicates=3"))
    for number in range(3):
        used = {path.stem: set(pd.read_csv(path).frame) for path in tmp_path.glob(f"manifests/*-0{number}/*.csv")}
        test = used.pop("testing")
        train = set().union(*used.values())
        assert train
        assert not train & test
    assert cli("verify", tmp_path).startswith("OK")


def test_voc_counts_from_1_and_a_part_is_no_object(pictures):
    box = "<bndbox><xmin>1</xmin><ymin>11</ymin><xmax>200</xmax><ymax>20</ymax></bndbox>"
    objects = f"<object><name>person</name><part><name>person</name>{box.replace('200', '9')}</part>{box}</object>"
    objects += f"<object><name>PERSON</name><occluded>1</occluded>{box.replace('>1<', '>2<')}</object>"
    lay_out(pictures, {"xml/a.xml": f"<annotation><filename>old name.jpg</filename>{objects}</annotation>"})
    assert boxes(pictures) == {"a.png": [((0, 10, 200, 10), None), ((1, 10, 199, 10), "occluded")]}


def test_xml_entities_are_refused(pictures):
    lay_out(pictures, {"a.xml": '<!DOCTYPE x [<!ENTITY e "a.png">]><annotation><filename>&e;</filename></annotation>'})
    with pytest.raises(InputError, match=r"a\.xml.*entities"):
        read(pictures)


@pytest.mark.parametrize(
    "names",
    [{"data.yaml": "names: [no, person]"}, {"d.yml": "names:\n  1: person"}, {"labels/classes.txt": "x\nperson\n"}],
)
def test_yolo_with_its_own_split_polygons_and_empty_files(tmp_path, names):
    files = {f"images/{part}/{stem}.png": None for part in ("train", "val") for stem in "ab"}
    labels = {"train/a": "1 0.5 0.5 0.25 0.5\n", "train/b": "", "val/a": "1 0.25 0.25 0.5 0.25 0.5 0.75\r\n"}
    lay_out(tmp_path, files | names | {f"labels/{name}.txt": text for name, text in labels.items()})
    train, test = split_dataset(read(tmp_path), Recipe().bags, 0)
    assert [[found.box for found in frame.annotations] for frame in train["images/train"]] == [[(75, 25, 50, 50)], []]
    assert [[found.box for found in frame.annotations] for frame in test["images/val"]] == [[(50, 25, 50, 50)]]


def test_cvat_shapes_that_are_no_boxes_are_never_background(pictures):
    images = {
        "a": '<box label="person" occluded="1" xtl="1" ytl="2" xbr="11" ybr="22"/>',
        "b": '<polygon label="person" points="5,6;50,9;20,60"/>',
        "c": '<tag label="person"/>',
    }
    body = "".join(f'<image name="{k}.png" width="200" height="100">{shapes}</image>' for k, shapes in images.items())
    found = boxes(lay_out(pictures, {"annotations.xml": f"<annotations>{body}</annotations>"}))
    assert (found["a.png"], found["b.png"]) == ([((1, 2, 10, 20), "occluded")], [((5, 6, 45, 54), None)])
    assert found["c.png"][0][1] == "ignored"


def test_cocos_own_split_is_used_even_within_one_folder(pictures):
    lay_out(pictures, {"instances_train.json": coco(["a.png", "c.png"]), "instances_val.json": coco(["b.png"])})
    split = split_dataset(read(pictures), Recipe().bags, 0)
    assert [[frame.key for frame in part["images"]] for part in split] == [["a.png", "c.png"], ["b.png"]]


def test_a_copy_of_a_picture_in_both_parts_is_refused(tmp_path):
    lay_out(
        tmp_path, {"train/a.png": None, "val/a.png": None, "train.json": coco(["a.png"]), "val.json": coco(["a.png"])}
    )
    split_dataset(read(tmp_path), Recipe().bags, 0)
    shutil.copy(tmp_path / "train/a.png", tmp_path / "val/a.png")
    with pytest.raises(InputError, match="Left out of the test set: 1 "):
        split_dataset(read(tmp_path), Recipe().bags, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (coco(["a.png"])[:-30], "Invalid JSON"),
        (coco(["a.png"], bbox=[1, 2, 3]), "annotations, 0, bbox"),
        (coco(["a.png"], image_id=1), "image 1"),
        (coco(["a.png"], bbox=[1, 2, -3, 4]), "negative"),
        (coco(["gone.png"]), "gone.png"),
    ],
    ids=range(5),
)
def test_coco_damage_is_named(pictures, text, message):
    with pytest.raises(InputError, match=message):
        read(lay_out(pictures, {"boxes.json": text}))


@pytest.mark.parametrize(
    "text",
    [
        BOXES,
        "\ufeffMy boxes\r\n\r\n" + BOXES.replace("\n", "\r\n,,,,,\r\n"),
        BOXES.replace(",", ";").replace("10.5", "10,5"),
        BOXES.replace("class", "category_name"),
        BOXES.replace("class", "what"),
        BOXES.replace("Person", " \uff30erson."),
        BOXES.replace("filename,class,xmin", "File Name,LABEL,X_Min").replace("a.png", r"C:\old\A.PNG"),
        "image,x,y,width,height\na.png,10.5,20,99.5,70\nb.png\n",
        "image,cx,cy,w,h\na,60.25,55,99.5,70\nb,,,,\n",
        "filename,width,height,xmin,ymin,xmax,ymax\na.png,200,100,10.5,20,110,90\nb.png,200,100,,,,\n",
        "filename,width,height,xmin,ymin,xmax,ymax\na.png,99.5,70,10.5,20,110,90\nb.png,,,,,,\n",
    ],
)
def test_box_csv_as_people_save_it(pictures, text):
    assert boxes(lay_out(pictures, {"boxes.csv": text})) == FOUND


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOXES.split("\n", 1)[1], "never guessed"),
        (BOXES.replace("xmax,ymax", "a,b"), "never guessed"),
        (BOXES.replace("110", "5"), "line 2: the far corner"),
        (BOXES.replace("110", ""), "line 2: the box lacks"),
        (BOXES.replace("10.5", "10,5"), "line 2: has 7 cells"),
        (BOXES.replace(",", ";").replace("110", "1.100").replace("10.5", "10,5"), "thousands"),
        ("image,x,y,w,h\na.png,0.1,0.1,0.5,0.5\n", "in pixels"),
    ],
)
def test_box_csv_doubts_are_named(pictures, text, message):
    with pytest.raises(InputError, match=message):
        read(lay_out(pictures, {"boxes.csv": text}))


def test_classes_in_any_case_and_unlisted_pictures(pictures):
    lay_out(pictures, {"boxes.csv": BOXES})
    assert len(boxes(pictures, "source.classes=DOG,person")["a.png"]) == 2
    assert boxes(pictures, "source.unlisted=empty") == FOUND | {"c.png": []}
    with pytest.raises(InputError, match="some of: dog, person"):
        read(pictures, "source.classes=cat")


def test_a_picture_that_contradicts_its_annotation_is_left_out_aloud(pictures, cli):
    lay_out(pictures, {"boxes.json": coco(["a.png", "b.png"])})
    cv2.imwrite(str(pictures / "images/b.png"), NOISE[:50])
    assert list(boxes(pictures)) == ["a.png"]
    assert "b.png is 200×50, not 200×100" in cli("inspect", pictures)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns_a_picture_as_pillow_does(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[274] = orientation
    Image.fromarray(NOISE).save(path, exif=exif, lossless=True, subsampling=0)
    with Image.open(path) as image:
        stored, shown = np.asarray(image), np.asarray(ImageOps.exif_transpose(image))
    assert np.abs(read_picture(path, shown.shape[1::-1]).astype(int) - shown).max() <= 2
    if orientation >= 5:  # some tools annotate the stored pixels
        assert np.abs(read_picture(path, (200, 100)).astype(int) - stored).max() <= 2


def test_grey_alpha_and_16_bits_become_rgb(tmp_path):
    grey = np.dstack([NOISE[..., 0]] * 3)
    kinds = [
        (NOISE[..., 0], grey),
        (np.dstack([NOISE, NOISE[..., 0]]), NOISE[..., ::-1]),
        (grey * np.uint16(257), grey),
    ]
    for stored, expected in kinds:
        cv2.imwrite(str(tmp_path / "a.png"), stored)
        np.testing.assert_array_equal(read_picture(tmp_path / "a.png", None), expected)


def test_small_objects_need_a_scale_and_inspect_finds_it(tmp_path, cli):
    data = lay_out(tmp_path / "data", {f"{i}.png": None for i in range(40)})
    cv2.imwrite(str(data / "39.png"), NOISE[:20, :20])
    rows = [f"{i}.png,-10,30,80,90" if i < 20 else f"{i}.png" for i in range(40)]  # partly outside
    lay_out(data, {"boxes.csv": "\n".join(["file,x,y,w,h", *rows])})
    recipe = hda_mil.inspect(data, Recipe().changed("source.exclude=[[0, 0, 200, 8]]", "replicates=1")).recipe
    assert recipe.source.scale == 2
    hda_mil.build(data, tmp_path / "run", recipe)
    rows = pd.read_csv(hda_mil.export(tmp_path / "run", "crops", tmp_path / "out")[0])
    assert rows.y.min() >= 16
    assert rows.x[rows.instance_label == 1].between(0, 80).all()
    row = rows.iloc[7]
    whole = cv2.resize(cv2.imread(str(data / row.frame)), None, fx=2, fy=2).astype(int)
    assert np.abs(cv2.imread(str(tmp_path / "out" / row.file)) - whole[row.y :, row.x :][:60, :60]).max() <= 1
    assert cli("verify", tmp_path / "run").startswith("OK")


def test_paths_may_not_leave_data(shared, tmp_path, refused):
    assert "leaves" in refused("inspect", shared / "coco50", "--set", "source.images=../voc100/images")
    hda_mil.build(shared / "coco50", tmp_path, Recipe().changed(*FEW))
    edit(tmp_path / "manifests/replicate-00/testing.csv", "train2017,", "train2017,../../voc100/")
    assert "does not know" in refused("features", tmp_path)


def test_a_missing_pictures_boxes_never_go_to_a_namesake(tmp_path):
    files = dict.fromkeys(["images/train/2.png", "images/val/1.png", "images/neg/3.png"])
    labels = {"labels/train/1.txt": "0 0.5 0.5 0.5 0.5", "labels/train/2.txt": "0 0.5 0.5 1 1", "labels/neg/3.txt": ""}
    found = boxes(lay_out(tmp_path, files | labels | {"obj.names": "person"}))
    assert found == {"2.png": [((0, 0, 200, 100), None)], "3.png": []}


@pytest.mark.parametrize(("train", "test"), [("trainval", "test"), ("test_data/train", "test_data/val")])
def test_other_names_for_the_two_parts(pictures, train, test):
    lay_out(pictures, {f"{train}.json": coco(["a.png"]), f"{test}.json": coco(["b.png"]), "more.json": coco(["c.png"])})
    dataset = read(pictures)
    assert [[frame.key for frame in part["images"]] for part in split_dataset(dataset, Recipe().bags, 0)] == [
        ["a.png"],
        ["b.png"],
    ]
    assert "1 frames are in neither part" in dataset.sequences["images"].notes[0]


def test_vocs_own_lists_are_the_split(shared, tmp_path):
    shutil.copytree(shared / "voc100/pascalvoc_format", tmp_path / "Annotations")
    shutil.copytree(shared / "voc100/images", tmp_path / "JPEGImages")
    stems = sorted(path.stem for path in tmp_path.glob("Annotations/*"))
    lay_out(
        tmp_path, {"ImageSets/Main/train.txt": "\n".join(stems[:70]), "ImageSets/Main/test.txt": "\n".join(stems[70:])}
    )
    test = split_dataset(read(tmp_path), Recipe().bags, 0).test
    assert [frame.key[:-4] for frame in test["JPEGImages"]] == stems[70:]
