"""Simple drawn pictures: independent ones are built as they are, and copies among them are still found."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

import hda_mil
from tests.pictures import photograph, save
from tests.sampling.test_leaks import FEW, lay_out
from tests.sources.test_copies import groups_in

SIZE = (192, 128)


def noise(seed, size=SIZE, spread=17):
    levels = np.random.RandomState(seed).normal(60, spread, (*size[::-1], 3))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def drawn(ground, number):
    """Even numbers get a rectangle, each in another place. Also says whether it has one."""
    picture = ground.copy()
    if number % 2 == 0:
        left, top = 37 * number % 150, 23 * number % 70
        picture.paste("white", (left, top, left + 30, top + 50))
    return picture, number % 2 == 0


def built_groups(tmp_path, pictures, recipe=FEW):
    groups = hda_mil.build(lay_out(tmp_path / "data", pictures), tmp_path / "run", recipe).manifests.groups
    return [{name for _, name in group} for group in groups]


GROUNDS = {
    "black": lambda number: Image.new("RGB", SIZE),
    "five greys": lambda number: Image.new("RGB", SIZE, (20 + number % 5,) * 3),
    "ramp": lambda number: Image.linear_gradient("L").resize(SIZE).convert("RGB"),
    "texture": lambda number: photograph(0),
    "fine texture": lambda number: noise(0, spread=46).filter(ImageFilter.GaussianBlur(1.5)),
    "fixed noise": lambda number: noise(0),
    "fixed faint noise": lambda number: noise(0, spread=3),
}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("folders", [("all", "all"), ("train", "val")])
def test_a_constant_background_is_no_copy(tmp_path, ground, folders):
    pictures = {f"{folders[i >= 28]}/p{i}.png": drawn(GROUNDS[ground](i), i) for i in range(40)}
    assert built_groups(tmp_path, pictures) == []


def test_copies_on_a_constant_background_are_found(tmp_path):
    pictures = {f"p{i}.png": drawn(photograph(0), i) for i in range(40)}
    pictures |= {"same.png": pictures["p2.png"], "flipped.jpg": (ImageOps.mirror(pictures["p4.png"][0]), True)}
    assert built_groups(tmp_path, pictures) == [{"flipped.jpg", "p4.png"}, {"p2.png", "same.png"}]


@pytest.mark.parametrize(
    "name",
    [
        "cam1_gray_{i:03}",
        "set1_dark_{i:03}",
        "set1_aug_{i}",
        "cam{camera}_noisy_{i}",
        "{kind}_frame_{i:03}",
        "cam_frame_{i}",
        "seq1_{i:04}",
        "{kind}/frame_{pair}",
    ],
)
def test_a_weak_name_does_not_tie_unrelated_pictures(tmp_path, name):
    names = [name.format(i=i, kind=("pos", "neg")[i % 2], camera=i % 3, pair=i // 2) for i in range(30)]
    assert built_groups(tmp_path, {f"{name}.png": drawn(noise(i), i) for i, name in enumerate(names)}) == []


def test_a_weak_name_ties_the_frames_of_a_moving_camera(tmp_path):
    for number in range(12):
        view = photograph(0, (600, 400)).crop((12 * number, 0, 12 * number + 400, 400))
        save(view, tmp_path / f"street_frame_{number}.png")
    assert list(map(len, groups_in(tmp_path))) == [12]


def test_the_switch_leaves_only_the_videos_that_are_stated(tmp_path):
    for name in ("a", "a_flip", "b", "clip_mp4-1", "clip_mp4-2", "x", "y"):
        save(photograph(0), tmp_path / f"{name}.png")
    assert groups_in(tmp_path, {"x.png": "one", "y.png": "one"}, infer_groups=False) == [{"x.png", "y.png"}]


@pytest.mark.parametrize(("size", "spread"), [((320, 240), 17), ((641, 480), 17), ((160, 120), 4), ((1201, 90), 4)])
def test_copies_are_found_by_their_grain(tmp_path, size, spread):
    changes = [
        lambda picture: picture,
        ImageOps.mirror,
        lambda picture: picture.transpose(Image.Transpose.ROTATE_90),
        lambda picture: picture.point(lambda level: level + 25),
    ]
    for number in range(8):
        picture, _ = drawn(noise(number, size, spread), number % 2)
        save(picture, tmp_path / f"a{number}.png")
        save(changes[number // 2](picture), tmp_path / f"b{number}.jpg", quality=95)
    assert groups_in(tmp_path) == [{f"a{number}.png", f"b{number}.jpg"} for number in range(8)]


def test_a_copy_of_a_frame_joins_its_video(tmp_path):
    names = [f"video{number // 2}_{number}.png" for number in range(4)]
    for number, name in enumerate(names):
        save(drawn(Image.new("RGB", SIZE), 2 * number)[0], tmp_path / name)
    shutil.copy(tmp_path / names[3], tmp_path / "z.png")
    assert groups_in(tmp_path) == [set(names[:2]), {*names[2:], "z.png"}]
