"""Which stills are one group, by their names and by their pixels."""

import re
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageEnhance

from hda_mil.core.records import Stills
from hda_mil.formats.pictures import possible_sizes, read_picture
from hda_mil.sources.copies import lookalikes
from hda_mil.sources.copies.groups import survey_stills
from hda_mil.sources.copies.likeness import are_one_picture
from hda_mil.sources.thumbnails import SIDE, read_thumbnail, thumbnail
from tests.pictures import photograph, save


def groups_in(root, videos=None, **options):
    """Of all the pictures under `root`, as sets of paths."""
    folders = {}
    for path in sorted(root.rglob("*.*")):
        folders.setdefault(path.parent, {})[path.name] = possible_sizes(path)[0]
    sequences = [
        Stills(
            name=folder.relative_to(root).as_posix(),
            frames=[],
            pixels=folder,
            annotation_files=[],
            sizes=sizes,
            videos=videos or {},
        )
        for folder, sizes in folders.items()
    ]
    groups = survey_stills(sequences, **options).groups
    return [{f"{folder}/{name}".removeprefix("./") for folder, name in group} for group in groups]


@pytest.mark.parametrize(
    "names",
    [
        ["train/dog_jpg.rf.0a1b2c3d.jpg", "valid/dog_jpg.rf.99ffee00.jpg"],
        ["p1_png_jpg.rf.0a1b2c3d.jpg", "p1_png_jpg.rf.99ffee00.jpg"],
        ["train/clip_mp4-12_jpg.rf.0a1b2c3d.jpg", "valid/clip_mp4-300_jpg.rf.99ffee00.jpg"],
        ["dog.jpg", "dog_aug3.jpg", "dog_flip.png", "dog (copy).jpg", "Dog - Copy (2).JPG", "Copy of dog.jpg"],
        ["train/p7_rot90_bright.jpg", "val/p7_hflip.jpg"],
        ["street_frame_0001.jpg", "street_frame_0950.jpg"],
        ["video3_0001.jpg", "video3_0002.jpg"],
        ["walk.mp4#t=0.2.jpg", "walk.mp4#t=7.jpg"],
    ],
    ids=lambda names: names[0],
)
def test_names_alone_tie_pictures(tmp_path, names):
    others = ["cat_jpg.rf.0a1b2c3d.jpg", "other_mp4-12_jpg.rf.0a1b2c3d.jpg", "video4_0001.jpg", "p8_flip.jpg"]
    for seed, name in enumerate(names + others):
        save(photograph(seed), tmp_path / name)
    assert groups_in(tmp_path) == [set(names)]


@pytest.mark.parametrize(
    "pattern",
    ["IMG_{:04}", "p{:02}", "{:06}", "frame_{:06}", "photo ({})", "img_aug_{}", "day1_dark_{}", "2007_{:06}", "{}/1"],
)
def test_a_series_of_names_is_no_video(tmp_path, pattern):
    for seed in range(32):
        save(photograph(seed), tmp_path / f"{pattern.format(seed)}.jpg")
    assert groups_in(tmp_path) == []


def test_folders_that_each_count_their_frames_are_videos(tmp_path):
    names = [f"{folder}/frame_{number}.jpg" for folder in "ab" for number in range(2)]
    for seed, name in enumerate(names):
        save(photograph(seed), tmp_path / name)
    assert groups_in(tmp_path) == [set(names[:2]), set(names[2:])]


def test_two_videos_of_one_camera_stay_two(tmp_path):
    for name in "abcd":
        save(photograph(0), tmp_path / f"{name}.jpg")
    videos = {"a.jpg": "monday", "b.jpg": "friday", "c.jpg": "monday", "d.jpg": "friday"}
    assert groups_in(tmp_path, videos) == [{"a.jpg", "c.jpg"}, {"b.jpg", "d.jpg"}]


CHANGES = {
    "re-encoded": lambda image: image,
    "resized": lambda image: image.resize((100, 100)),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.5),
    "grey": lambda image: image.convert("L"),
    "flipped": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "cropped": lambda image: image.crop((4, 3, image.width - 4, image.height - 3)),
    "tilted": lambda image: image.rotate(2),
}


@pytest.mark.parametrize("change", CHANGES)
def test_pixels_tie_a_renamed_copy(tmp_path, change):
    for seed in range(8):
        save(photograph(seed), tmp_path / f"a{seed}.png")
        save(CHANGES[change](photograph(seed)), tmp_path / f"b{seed}.jpg", quality=40)
    assert groups_in(tmp_path) == [{f"a{seed}.png", f"b{seed}.jpg"} for seed in range(8)]
    assert groups_in(tmp_path, infer_groups=False) == []


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_signature_is_of_the_picture_as_it_is_read(tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    save(photograph(0).resize((1203, 805)), tmp_path / "a.jpg", exif=exif)
    for size in possible_sizes(tmp_path / "a.jpg"):
        whole = thumbnail(read_picture(tmp_path / "a.jpg", size), SIDE)
        assert np.abs(read_thumbnail(tmp_path / "a.jpg", size) - whole.astype(int)).max() < 8


@pytest.mark.parametrize("grain", [0, 1, 2, 4, 8, 30])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_one_rectangle_on_other_grounds_is_no_copy(tmp_path, grain, suffix):
    random = np.random.RandomState(0)
    for number in range(12):
        pixels = 40 + 3 * number + grain * random.normal(size=(160, 240))
        pixels[30:130, 20 + number // 2 : 120] = 255
        save(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), tmp_path / f"p{number}.{suffix}")
    assert groups_in(tmp_path) == []
    shutil.copy(tmp_path / f"p0.{suffix}", tmp_path / f"q.{suffix}")
    assert groups_in(tmp_path) == [{f"p0.{suffix}", f"q.{suffix}"}]


def test_the_search_finds_copies_among_many_with_few_comparisons():
    pictures = [thumbnail(np.asarray(photograph(seed, (SIDE, SIDE))), SIDE) for seed in range(1500)]
    copies = [np.rot90(picture) // 2 + 20 for picture in pictures[:100]]
    pictures += copies
    compared = []

    def compare(first, second):
        compared.append((first, second))
        return are_one_picture(pictures[first], pictures[second])

    described = dict(enumerate(map(lookalikes.describe, pictures)))
    groups = lookalikes.join_lookalikes(described, compare, np.arange(1600), np.zeros(1600, bool))
    assert groups[:100].tolist() == groups[1500:].tolist()
    assert len(set(groups)) == 1500
    assert len(compared) < 6 * 1600


@pytest.mark.parametrize("folder", ["voc100/images", "coco50/train2017", "photos/train2017", "photos/val2017"])
def test_different_photographs_are_never_tied(shared, folder):
    assert groups_in(shared / folder) == []


def test_a_tiles_three_exposures_are_one_group(shared):
    """The files are numbered in the order of taking, so a tile's exposures have close numbers."""

    def number(path):
        return int(re.search(r"num_(\d+)", path)[1])

    folder = shared / "tiles/pictures/test/ok"
    groups = groups_in(folder)
    assert sum(map(len, groups)) > 0.9 * len(list(folder.iterdir()))
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    assert np.mean([abs(number(first) - number(second)) < 200 for first, second in pairs]) > 0.9
