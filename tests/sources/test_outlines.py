"""Outlines in COCO, YOLO, CVAT and labelme files become masks."""

import base64
import itertools
import json
import pickle
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.core.geometry import Box
from hda_mil.core.masks import Mark
from hda_mil.core.records import Annotation
from hda_mil.formats.outlines.mask import OutlineMask
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.readers.coco_outlines import read_outline
from tests.sources.test_stills import FEW, NOISE, VOC100, coco, lay_out, read
from tests.support import ROOT, contents, sets

cocoapi = pytest.importorskip("pycocotools.mask")
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # within pycocotools

TRIANGLE = [10, 20, 40, 20, 10, 60]
RING = np.zeros((100, 200), bool)
RING[20:60, 10:40] = True
RING[30:40, 20:30] = False
Y, X = np.mgrid[:100, :200] + 0.5


def frames(root, *changes):
    return {frame.key: frame for footage in read(root, *changes).sequences.values() for frame in footage.frames}


def marks(root, files, *changes):
    return frames(lay_out(root, {"a.png": None} | files), *changes)["a.png"].mask.load()


def by_cocoapi(segmentation, width=200, height=100):
    runs = cocoapi.frPyObjects(segmentation, height, width)
    return cocoapi.decode(cocoapi.merge(runs) if isinstance(runs, list) else runs).astype(bool)


def runs_of(flags):
    lengths = [len(list(run)) for _, run in itertools.groupby(flags.ravel())]
    return [0, *lengths] if flags.flat[0] else lengths


def drawn(segmentation, size):
    found = Annotation("a", Box(-9, -9, 1, 1), outline=read_outline(Path(), segmentation))
    return OutlineMask("", size, (found,)).load()


def cvat(shapes):
    return {"a.xml": f'<annotations><image name="a.png" width="200" height="100">{shapes}</image></annotations>'}


def labelme(*shapes, picture="a.png"):
    return json.dumps({"version": "5.5.0", "shapes": shapes, "imagePath": picture, "imageData": None})


def shape(kind, *numbers, label="person", **more):
    return {"label": label, "shape_type": kind, "points": np.reshape(numbers, (-1, 2)).tolist(), **more}


points = st.tuples(st.integers(-900, 6900), st.integers(-900, 4900))


@given(st.lists(st.lists(points, min_size=3, max_size=8), min_size=1, max_size=3))
def test_polygons_agree_with_cocoapi_and_no_rasteriser_fills_background(hundredths):
    polygons = [np.array(part) / 100 for part in hundredths]
    segmentation = [polygon.ravel().tolist() for polygon in polygons]
    if all(0 <= number <= 1 for part in segmentation for number in part):
        return  # these are shares
    ours, theirs = drawn(segmentation, (60, 40)), by_cocoapi(segmentation, 60, 40).astype(np.uint8, order="C")
    assert ((ours == Mark.OBJECT) != theirs).sum() <= 1  # an edge through a pixel's very centre may round either way
    for polygon, rounded in itertools.product(polygons, (np.trunc, np.rint)):
        cv2.fillPoly(theirs, [rounded(polygon).astype(np.int32)], 1)
    assert ours[theirs == 1].all()


@given(arrays(bool, (37, 41)))
def test_plain_and_compressed_runs_give_their_pixels(flags):
    compressed = cocoapi.encode(np.asfortranarray(flags, np.uint8))["counts"].decode()
    for counts in (compressed, runs_of(flags.T)):
        assert np.array_equal(drawn({"size": [37, 41], "counts": counts}, (41, 37)), flags)


@pytest.mark.parametrize(
    "files",
    [
        {"c.json": coco(["a.png"], segmentation=[TRIANGLE])},
        {"c.json": coco(["a.png"], segmentation=TRIANGLE)},
        {"c.json": coco(["a.png"], segmentation=[[0.05, 0.2, 0.2, 0.2, 0.05, 0.6]])},
        {"a.txt": "0 0.05 0.2 0.2 0.2 0.05 0.6", "classes.txt": "person"},
        cvat('<polygon label="person" points="10,20;40,20;10,60"/>'),
        {"a.json": labelme(shape("polygon", *TRIANGLE), shape("point", 5, 5, label="dog"))},
        {"a.json": labelme(shape(None, *TRIANGLE), picture="..\\old\\name.jpg")},
    ],
)
def test_every_format_gives_the_same_polygon_unscaled(tmp_path, files):
    assert np.array_equal(marks(tmp_path, files, "source.scale=2") == Mark.OBJECT, by_cocoapi([TRIANGLE]))


def test_every_format_keeps_a_hole(tmp_path):
    patch = RING[20:60, 10:40]
    png = base64.b64encode(cv2.imencode(".png", patch.astype(np.uint8))[1]).decode()
    rle = str(runs_of(patch))[1:-1]
    hole = shape("rectangle", 20, 30, 30, 40, label="_background_")
    layouts = [
        {"c.json": coco(["a.png"], segmentation={"size": [100, 200], "counts": runs_of(RING.T)})},
        cvat(f'<mask label="person" rle="{rle}" left="10" top="20" width="30" height="40"/>'),
        {"a.json": labelme(shape("mask", 10, 20, 39, 59, mask=png))},
        {"a.json": labelme(shape("rectangle", 40, 60, 10, 20), hole)},
    ]
    for number, files in enumerate(layouts):
        assert np.array_equal(marks(tmp_path / str(number), files) == Mark.OBJECT, RING)


def test_circles_and_turned_ellipses(tmp_path):
    circle = marks(tmp_path / "1", {"a.json": labelme(shape("circle", 100, 50, 118, 74))})
    turned = marks(tmp_path / "2", cvat('<ellipse label="person" cx="100" cy="50" rx="50" ry="20" rotation="45"/>'))
    along, across = (X - 100 + Y - 50) / 2**0.5, (Y - 50 - X + 100) / 2**0.5
    for found, radius in [(circle, np.hypot(X - 100, Y - 50) / 30), (turned, np.hypot(along / 50, across / 20))]:
        assert (found[radius < 0.98] == Mark.OBJECT).all()
        assert (found[radius > 1.02] != Mark.OBJECT).all()


def test_boxes_flaws_and_ignored_shapes_are_never_background(tmp_path):
    shapes = [
        shape("polygon", *TRIANGLE),
        shape("rectangle", 60.5, 10, 70.5, 20),
        shape("rectangle", 80, 10, 90, 20, flags={"Occluded": True}),
        shape("rectangle", 100, 10, 110, 20, label="__ignore__"),
        shape("rectangle", 120, 10, 130, 20, label="dog"),
    ]
    found = marks(tmp_path, {"a.json": labelme(*shapes)})
    assert found[15, [60, 70, 71, 85, 105, 125]].tolist() == [1, 1, 0, Mark.FLAWED, Mark.IGNORED, 0]
    assert marks(tmp_path, {"a.json": labelme(*shapes, shape("line", 1, 1, 5, 5))}).all()


def test_every_frame_of_a_cvat_track_has_a_mask_that_can_be_sent(tmp_path):
    track = "".join(f'<polygon frame="{n}" outside="{n}" points="10,20;40,20;10,60"/>' for n in (0, 1))
    xml = f'<annotations><meta><task><size>2</size></task></meta><track label="person">{track}</track></annotations>'
    found = frames(lay_out(tmp_path, {"v/0.png": None, "v/1.png": None, "v.xml": xml}))
    assert set(pickle.loads(pickle.dumps(found)).values()) == set(found.values())
    assert np.array_equal(found[0].mask.load() == Mark.OBJECT, by_cocoapi([TRIANGLE]))
    assert np.array_equal(found[1].mask.load(), np.zeros((100, 200)))


def test_shares_are_of_the_photo_as_its_exif_turns_it(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(NOISE).save(tmp_path / "a.jpg", exif=exif)
    found = frames(lay_out(tmp_path, {"a.txt": "0 0.1 0.1 0.4 0.1 0.1 0.3", "classes.txt": "person"}))
    assert np.array_equal(found["a.jpg"].mask.load() == Mark.OBJECT, by_cocoapi([TRIANGLE], 100, 200))


@pytest.mark.parametrize(
    "segmentation",
    [
        None,
        [[]],
        [[10, 20, 30, 40]],
        [[0] * 8],
        [[10, 20, 39, 20, 39, 59, 10, 59, 10, 20]],
        {"size": [100, 200], "counts": [20000]},
        {"size": [100, 200], "counts": [1020, *[40, 60] * 29, 40, 16040]},
    ],
)
def test_an_empty_outline_or_a_repeated_box_is_no_outline(tmp_path, segmentation):
    lay_out(tmp_path, {"a.png": None, "c.json": coco(["a.png"], segmentation=segmentation)})
    assert frames(tmp_path)["a.png"].mask is None


def test_outlines_of_other_classes_make_no_masks(tmp_path):
    text = labelme(shape("rectangle", 1, 1, 9, 9), shape("polygon", *TRIANGLE, label="dog"))
    assert frames(lay_out(tmp_path, {"a.png": None, "a.json": text}))["a.png"].mask is None


@pytest.mark.parametrize("place", [place for _, place in VOC100])
def test_exports_of_boxes_have_no_masks(shared, place):
    assert {frame.mask for frame in frames(shared / "voc100", f"source.annotations={place}").values()} == {None}


@pytest.mark.parametrize(
    "segmentation",
    [
        *({"size": [100, 200], "counts": counts} for counts in ([5, 5], [-1, 20001], "5é", "55o", "55", ["x"])),
        {"size": [200, 100], "counts": [5, 19995]},
        {"counts": [5, 19995]},
        [[*TRIANGLE, 5]],
        [[*TRIANGLE, 5, 1e30]],
    ],
)
def test_a_damaged_outline_is_named_with_its_file_and_picture(tmp_path, segmentation):
    with pytest.raises(InputError, match=r'c\.json: .*a\.png.*bags\.regions = "boxes"'):
        marks(tmp_path, {"c.json": coco(["a.png"], segmentation=segmentation)})


@pytest.mark.parametrize("text", ["", '{"version": "5', labelme(shape("polygon", *TRIANGLE))[:60]])
def test_a_cut_off_labelme_file_is_refused(tmp_path, text):
    lay_out(tmp_path, {"a.png": None, "b.png": None, "a.json": labelme(shape("polygon", *TRIANGLE)), "b.json": text})
    with pytest.raises(InputError, match=r"b\.json"):
        read(tmp_path)


@pytest.mark.parametrize(("name", "counts"), [("coco50", [(50, 99, 26)]), ("photos", [(208, 402, 101), (80, 216, 49)])])
def test_inspect_counts_real_outlines(shared, name, counts):
    found = hda_mil.inspect(shared / name, Recipe().changed("bags.scheme=grid")).sequences
    assert [(each["frames"], each["boxes"], each["frames"] - each["empty_frames"]) for each in found] == counts


@pytest.mark.parametrize("changes", [FEW, ("bags.scheme=grid", "bags.window=100", "replicates=1")], ids=str)
def test_every_window_of_coco50_agrees_with_cocoapi(shared, tmp_path, cli, changes):
    recipe = Recipe().changed(*changes)
    hda_mil.build(shared / "coco50", tmp_path, recipe)
    content = json.loads((shared / "coco50/annotations/instances_train2017.json").read_text())
    rows = pd.concat(map(pd.read_csv, tmp_path.glob("manifests/*/*.csv")))
    assert set(rows.instance_label) == {0, 1}
    for name, windows in rows.groupby("frame"):
        [image] = [image for image in content["images"] if image["file_name"] == name]
        clean, crowds = people = np.zeros((2, image["height"], image["width"]), bool)
        for each in content["annotations"]:
            if (each["image_id"], each["category_id"]) == (image["id"], 1):
                people[each["iscrowd"]] |= by_cocoapi(each["segmentation"], image["width"], image["height"])
        for row in windows.itertuples():
            under = np.s_[row.y : row.y + row.height, row.x : row.x + row.width]
            assert row.instance_label == (clean[under].any() or crowds[under].any())
            assert row.cover == pytest.approx((clean[under] & ~crowds[under]).mean(), abs=1e-3)
            if row.instance_label and recipe.bags.scheme != "grid":
                assert clean[under].mean() >= recipe.bags.min_cover
                assert not crowds[under].any()
    assert cli("verify", tmp_path).startswith("OK")


STORED = ROOT / "tests/sources/coco50-by-boxes"  # built by release 3727d79, which read no outlines
STORED_CHANGES = ("bags.train=[4, 4]", "bags.test=[3, 3]", "bags.rates=[0.2, 0.8]", "replicates=1")


def manifests(run):
    return contents(run / "manifests/replicate-00")


def test_regions_boxes_gives_the_manifests_from_before_outlines(shared, tmp_path):
    hda_mil.build(shared / "coco50", tmp_path, Recipe().changed(*STORED_CHANGES, "bags.regions=boxes"))
    assert manifests(tmp_path) == manifests(STORED) != {}


def test_a_run_from_before_outlines_verifies_and_goes_on_with_boxes(shared, tmp_path, cli):
    run = shutil.copytree(STORED, tmp_path / "run")
    assert cli("verify", run, "--data", shared / "coco50").startswith("OK")
    cli("run", shared / "coco50", "--out", run, *sets(*STORED_CHANGES, "evaluate.methods=MI-SVM"))
    assert manifests(run) == manifests(STORED)
    assert cli("verify", run).startswith("OK")


def test_labelme_files_beside_their_conversion_leave_it_to_be_read(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((40, 40), np.uint8))
    shape = {"label": "person", "shape_type": "rectangle", "points": [[1, 1], [9, 9]]}
    (tmp_path / "a.json").write_text(json.dumps({"shapes": [shape], "imagePath": "a.png"}))
    assert read_dataset(tmp_path, Recipe().source).settings.format == "labelme"
    (tmp_path / "boxes.csv").write_text("file,x,y,w,h\na.png,1,1,8,8\n")
    assert read_dataset(tmp_path, Recipe().source).settings.format == "csv"
