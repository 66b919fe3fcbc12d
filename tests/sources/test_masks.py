"""Masks as pictures: their layouts, their values, and the windows that they give."""

import csv
import pickle
import re
import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.core.records import Video
from hda_mil.sources.dataset import read_dataset

BLOB = np.zeros((20, 30), np.uint8)
BLOB[4:9, 10:17] = 1
BOX = (10, 4, 7, 5)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)


def photo(path, shape=BLOB.shape, **options):
    save(path, np.random.RandomState(0).randint(0, 256, (*shape, 3), np.uint8), **options)


def with_masks(root, *masks, suffix=".png"):
    for number, mask in enumerate(masks):
        photo(root / f"images/{number}.jpg")
        save(root / f"masks/{number}{suffix}", mask)
    return root


def read(root, *changes):
    return read_dataset(root, Recipe().changed(*changes).source)


def frames(root, *changes):
    return [frame for footage in read(root, *changes).sequences.values() for frame in footage.frames]


def paletted(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    "pairs",
    [
        {"images/a.jpg": "masks/a.png", "images/b.jpg": "masks/b.png"},
        {"Images/A.JPG": "GroundTruth/a_GT.PNG", "Images/B.JPG": "GroundTruth/b-gt.bmp"},
        {"train/images/a.jpg": "train/masks/a.png", "test/images/a.jpg": "test/masks/a.png"},
        {"train/a.jpg": "train_masks/a_mask.png", "val/a.jpg": "val_masks/a_mask.png"},
        {"segmentation/images/img_1.png": "segmentation/labels/mask_1.png"},
        {"images/a.jpg": "images/a_mask.png", "images/b.png": "images/gt_b.png"},
        {"a.jpg": "a.png", "b.jpg": "b.png"},
        {"benign/benign (1).png": "benign/benign (1)_mask.png"},
        {"images/train/a.jpg": "masks/training/a.png", "images/valid/a.jpg": "masks/val/a.png"},
        {"crack_segmentation/train/a.jpg": "crack_segmentation/train_masks/a.png"},
        {"images/img/a.jpg": "masks/img/a.png"},
        {"train/a.jpg": "train_masks/a_mask.gif"},
        {"1_sat.jpg": "1_mask.png"},
        {"roads/a.jpg": "masks/a.jpg.png"},
        {f"{kind}/test/crack/0.png": f"{kind}/ground_truth/crack/0_mask.png" for kind in ("nut", "pill")},
    ],
)
def test_each_picture_gets_its_own_mask(tmp_path, pairs):
    for shift, (picture, mask) in enumerate(pairs.items()):
        photo(tmp_path / picture)
        save(tmp_path / mask, np.roll(BLOB, shift, axis=1) * 255)
    lefts = {tmp_path / frame.sequence / frame.key: frame.clean_boxes[0].x for frame in frames(tmp_path)}
    assert lefts == {tmp_path / picture: 10 + shift for shift, picture in enumerate(pairs)}


def test_the_good_pictures_of_mvtec_need_no_masks(tmp_path):
    for name in ("test/crack/0.png", "test/good/0.png", "train/good/0.png"):
        photo(tmp_path / name)
    save(tmp_path / "ground_truth/crack/0_mask.png", BLOB * 255)
    counts = {frame.sequence: frame.mask.load().sum() for frame in frames(tmp_path)}
    assert counts == {"test/crack": 35, "test/good": 0, "train/good": 0}


def test_a_folder_of_any_name_can_be_named(tmp_path):
    photo(tmp_path / "shot/a.jpg")
    save(tmp_path / "drawn/a.png", BLOB)
    assert frames(tmp_path, "source.annotations=drawn")[0].clean_boxes == [BOX]


ENCODINGS = {
    "0 and 1": lambda on: on,
    "1 and 2": lambda on: on + 1,
    "one bit": lambda on: on.astype(bool),
    "16 bits": lambda on: on.astype(np.uint16) * 256,
    "palette": lambda on: paletted(on, [255, 255, 255, 128, 0, 0]),
    "grey as RGB": lambda on: np.dstack([on * 255] * 3),
    "blue": lambda on: np.dstack([on * 0, on * 0, on * 255]),
    "red on white": lambda on: np.dstack([on * 0 + 255, 255 - on * 255, 255 - on * 255]),
    "opaque": lambda on: np.dstack([on * 255] * 3 + [on * 0 + 255]),
    "black on nothing": lambda on: np.dstack([on * 0] * 3 + [on * 255]),
    "white on nothing": lambda on: np.dstack([on * 0 + 255, on * 255]),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_two_values_need_no_settings(tmp_path, encode):
    full, empty = frames(with_masks(tmp_path, encode(BLOB), encode(BLOB * 0)))
    assert (full.clean_boxes, empty.annotations) == ([BOX], ())
    assert np.array_equal(pickle.loads(pickle.dumps(full.mask)).load(), BLOB)
    assert not empty.mask.load().any()


def test_a_shrunken_png_among_grey_ones(tmp_path):
    with_masks(tmp_path, BLOB * 255, paletted(BLOB, [0, 0, 0, 255, 255, 255]))
    assert [frame.clean_boxes for frame in frames(tmp_path)] == [[BOX], [BOX]]
    assert [frame.clean_boxes for frame in frames(tmp_path, "source.mask_object=1")] == [[], [BOX]]


def test_values_are_judged_over_all_masks(tmp_path):
    with_masks(tmp_path, BLOB, BLOB * 2, BLOB * 7)
    with pytest.raises(InputError, match=r"0\.png.* 0, 1, 2, 7,.*mask_object = \[1\]"):
        read(tmp_path)
    assert [bool(frame.annotations) for frame in frames(tmp_path, "source.mask_object=1,2")] == [True, True, False]
    with pytest.raises(InputError, match="The masks hold 0, 1, 2, 7"):
        read(tmp_path, "source.mask_object=128-255")


def test_colours_are_listed_and_named(tmp_path):
    with_masks(tmp_path, *(np.dstack(np.roll([BLOB * 255, BLOB * 0, BLOB * 0], k, axis=0)) for k in (0, 1)))
    with pytest.raises(InputError, match="0, #00ff00, #ff0000"):
        read(tmp_path)
    assert [frame.clean_boxes for frame in frames(tmp_path, "source.mask_object=#FF0000")] == [[BOX], []]


@pytest.mark.parametrize("value", ["9-3", "-1", "white", "0.5"])
def test_a_setting_that_is_no_value(value):
    with pytest.raises(InputError, match="mask_object"):
        Recipe().changed(f"source.mask_object={value}")


@given(values=arrays(np.uint8, BLOB.shape, elements=st.integers(0, 9)), low=st.integers(1, 9), skip=st.integers(1, 9))
def test_marks_and_box_follow_the_settings(tmp_path_factory, values, low, skip):
    root = with_masks(tmp_path_factory.mktemp("masks"), BLOB * 200, values)
    _, *found = frames(root, "source.format=masks", f"source.mask_object={low}-255", f"source.mask_ignore={skip}")
    expected = np.where(values == skip, 3, values >= low)
    assert len(found) == (expected != 3).any()
    ys, xs = np.nonzero(expected == 1)
    for frame in found:
        assert np.array_equal(frame.mask.load(), expected)
        assert frame.clean_boxes == ([(xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)] if len(xs) else [])


@pytest.mark.parametrize("mask", [BLOB, BLOB.T.copy()], ids=["as stored", "as shown"])
def test_a_picture_that_exif_turns(tmp_path, mask):
    exif = Image.Exif()
    exif[274] = 6
    photo(tmp_path / "images/a.jpg", exif=exif)
    save(tmp_path / "masks/a.png", mask)
    assert frames(tmp_path)[0].size == mask.shape[::-1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: save(root / "masks/1.png", BLOB[1:]), r"1\.png: is 30×19, .*1\.jpg is 30×20\. Save"),
        (lambda root: (root / "masks/1.png").unlink(), r"1\.jpg: has no mask.*source\.unlisted"),
        (lambda root: (root / "images/1.jpg").unlink(), r"1\.png: is a mask without a picture"),
        (lambda root: save(root / "masks/1_mask.png", BLOB), r"two masks, masks/1\.png and masks/1_mask\.png"),
        (lambda root: save(root / "masks/0.png", 1 - BLOB) or save(root / "masks/1.png", 1 - BLOB), "all around 0"),
        (lambda root: (root / "masks/1.png").write_bytes(b""), r"1\.png: is not a mask that can be read"),
        (lambda root: save(root / "masks/0.png", BLOB * 0), "no mask marks an object"),
    ],
)
def test_bad_input_names_the_file(tmp_path, spoil, message):
    spoil(with_masks(tmp_path, BLOB, BLOB * 0))
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_a_mask_is_not_given_to_a_picture_of_another_part(tmp_path):
    photo(with_masks(tmp_path / "train", BLOB, BLOB).parent / "test/images/1.jpg")
    (tmp_path / "train/images/1.jpg").unlink()
    with pytest.raises(InputError, match=r"1\.png: is a mask without a picture"):
        read(tmp_path)


def test_a_second_mask_is_no_empty_picture(tmp_path):
    photo(tmp_path / "a.png")
    save(tmp_path / "a_mask.png", BLOB)
    save(tmp_path / "a_mask_1.png", BLOB)
    with pytest.raises(InputError, match=r"two masks, a_mask\.png and a_mask_1\.png"):
        read(tmp_path, "source.unlisted=empty")


def test_black_objects_on_white(tmp_path):
    with_masks(tmp_path, 255 - BLOB * 255, BLOB * 0 + 255)
    with pytest.raises(InputError, match=r"source\.mask_object=0 "):
        read(tmp_path)
    assert [frame.clean_boxes for frame in frames(tmp_path, "source.mask_object=0")] == [[BOX], []]


def test_palettes_in_different_orders(tmp_path):
    with_masks(tmp_path, paletted(BLOB, [0, 0, 0, 255, 0, 0]), paletted(1 - BLOB, [255, 0, 0, 0, 0, 0]))
    with pytest.raises(InputError, match=r"1\.png: has the colour #ff0000 at index 0.*0\.png at 1"):
        read(tmp_path)


@pytest.mark.parametrize(("first", "suffix"), [(BLOB, ".png"), (BLOB * 255, ".jpg")], ids=["mixed scales", "JPEG"])
def test_the_advice_finds_every_object(tmp_path, first, suffix):
    with_masks(tmp_path, first, BLOB * 255, suffix=suffix)
    with pytest.raises(InputError) as refusal:
        read(tmp_path, "source.format=masks")
    advice = re.search(r"--set (\S+)\.", str(refusal.value))[1]
    assert [frame.clean_boxes for frame in frames(tmp_path, "source.format=masks", advice)] == [[BOX], [BOX]]


def test_classes_do_not_choose_among_masks(tmp_path):
    for kind in ("crack", "hole"):
        with_masks(tmp_path / kind, BLOB)
    with pytest.raises(InputError, match="hole/images: its masks mark objects too"):
        read(tmp_path, "source.classes=crack")


def test_pictures_without_masks_may_be_called_empty(tmp_path):
    photo(with_masks(tmp_path, BLOB) / "images/1.jpg")
    assert np.array_equal(frames(tmp_path, "source.unlisted=empty")[1].mask.load(), BLOB * 0)


def test_boxes_come_before_masks(tmp_path):
    (with_masks(tmp_path, BLOB) / "boxes.csv").write_text("file,x,y,w,h\n0.jpg,1,2,3,4\n")
    assert frames(tmp_path)[0].clean_boxes == [(1, 2, 3, 4)]
    assert frames(tmp_path, "source.format=masks")[0].clean_boxes == [BOX]


def test_cdnet_is_video(tmp_path):
    scene = tmp_path / "baseline/office"
    for number, mask in enumerate([BLOB * 0 + 85, BLOB * 50, BLOB * 170, paletted(BLOB * 2, [0] * 6 + [255] * 3)], 1):
        photo(scene / f"input/in{number:06}.jpg")
        save(scene / f"groundtruth/gt{number:06}.png", mask)
    photo(scene / "ROI.jpg")
    (scene / "temporalROI.txt").write_text("2 4")
    video = read(tmp_path).sequences["office"]
    assert isinstance(video, Video)
    assert {frame.key: frame.mask.load().max() for frame in video.frames} == {1: 0, 2: 3, 3: 1}
    assert video.notes[0].startswith("1 frames are not labelled")


def test_no_pixels_are_kept(tmp_path):
    large = np.kron(BLOB, np.ones((20, 20), np.uint8))
    photo(tmp_path / "images/0.jpg", large.shape)
    save(tmp_path / "masks/0.png", large)
    for number in range(1, 100):
        shutil.copy(tmp_path / "images/0.jpg", tmp_path / f"images/{number}.jpg")
        shutil.copy(tmp_path / "masks/0.png", tmp_path / f"masks/{number}.png")
    read(tmp_path)
    tracemalloc.start()
    kept = frames(tmp_path)
    assert sum(frame.mask.load().any() for frame in kept) == 100
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100 * large.size / 20


def test_the_counts_of_scenes(shared):
    counts = {
        each["sequence"]: (each["frames"], each["clean_frames"], [note[:25] for note in each["notes"]])
        for each in hda_mil.inspect(shared / "scenes", Recipe().changed("bags.scheme=grid")).sequences
    }
    four = ["4 frames are not labelled"]
    assert counts == {
        "CAVIAR1": (88, 88, []),
        "CaVignal": (86, 86, []),
        "PETS2006": (95 - 4, 91, four),
        "busStation": (100 - 4, 85, four),
        "office": (103 - 4, 98, four),
        "HallAndMonitor": (99, 98, []),
        "IBMtest2": (90, 90, []),
        "pedestrians": (104 - 4, 79, four),
    }


def test_the_counts_of_tiles(shared):
    recipe = Recipe().changed("source.mask_object=128-255", "bags.scheme=grid", "bags.infer_groups=false")
    counts = [(each["frames"], each["clean_frames"]) for each in hda_mil.inspect(shared / "tiles", recipe).sequences]
    assert counts == [(80, 79), (202, 0), (115, 115), (272, 0)]


@pytest.fixture(scope="module")
def scenes_run(shared, tmp_path_factory):
    run = tmp_path_factory.mktemp("scenes") / "run"
    with pytest.warns(UserWarning, match="not labelled"):
        hda_mil.build(shared / "scenes", run, Recipe.load(shared / "scenes/scenes.toml").changed("replicates=1"))
    return run


def rows_of(manifest):
    return list(csv.DictReader(manifest.read_text().splitlines()))


def test_every_window_of_scenes_agrees_with_its_pixels(shared, scenes_run):
    rows = [row for manifest in scenes_run.glob("manifests/*/*.csv") for row in rows_of(manifest)]
    assert len(rows) == 6 * 1500 + 1000
    shown = None
    for row in sorted(rows, key=lambda row: (row["sequence"], row["frame"])):
        if shown != (shown := (row["sequence"], row["frame"])):
            folder = shared / "scenes" / row["sequence"] / "groundtruth"
            number = int(row["frame"]) + (0 if (folder / "gt000000.png").exists() else 1)
            mask = np.asarray(Image.open(folder / f"gt{number:06}.png").convert("L")).repeat(3, 0).repeat(3, 1)
        x, y, width, height = (int(row[name]) for name in ("x", "y", "width", "height"))
        window = mask[y : y + height, x : x + width]
        cover = np.count_nonzero(window == 255) / (width * height)
        assert float(row["cover"]) == pytest.approx(cover, abs=1e-3)
        assert cover >= 0.5 if row["instance_label"] == "1" else window.max() <= 50


def test_verify_names_a_window_that_was_moved_off_its_object(scenes_run, tmp_path):
    run = shutil.copytree(scenes_run, tmp_path / "run")
    manifest = run / "manifests/replicate-00/testing.csv"
    rows = rows_of(manifest)
    moved = next(i for i, row in enumerate(rows) if row["instance_label"] == "1")
    rows[moved] |= {"x": "0", "y": "0"}
    with manifest.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    with pytest.raises(InputError) as error:
        hda_mil.verify(run)
    faults = [line for line in str(error.value).splitlines() if "labelled positive" in line]
    assert len(faults) == 1
    assert "testing.csv" in faults[0]
    assert str(moved + 2) in faults[0]
