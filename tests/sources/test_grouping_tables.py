"""A table of patients or of the split, beside masks or class folders."""

import csv

import numpy as np
import pytest

import hda_mil
from hda_mil import InputError, Recipe
from tests.sources.test_masks import BLOB, photo, read, save, with_masks


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("filename,patient", "{0}.jpg,p{1}"),
        ("Study of 2026\nImage ID;Patient ID;age;label", "{0};p{1};40;ill"),
        ("path,mask,video", "C:\\scans\\images\\{0}.jpg,masks/{0}.png,p{1}"),
    ],
)
@pytest.mark.parametrize("folders", [[], ["source.images=images", "source.annotations=masks"]])
def test_a_table_beside_the_masks_keeps_each_patient_on_one_side(tmp_path, header, row, folders):
    data, random = tmp_path / "data", np.random.RandomState(0)
    for number in range(48):
        save(data / f"images/{number}.png", random.randint(0, 256, (*BLOB.shape, 3), np.uint8))
        save(data / f"masks/{number}.png", BLOB * (number % 2))
    (data / "metadata.csv").write_text("\n".join([header, *(row.format(n, n // 4) for n in range(48))]))
    hda_mil.build(data, tmp_path / "run", Recipe().changed("bags.scheme=grid", "bags.window=16", *folders))
    for replicate in (tmp_path / "run/manifests").glob("replicate-*"):
        training, testing = (
            {int(row["frame"].split(".")[0]) // 4 for row in csv.DictReader(lines)}
            for lines in ((replicate / f"{name}.csv").read_text().splitlines() for name in ("training", "testing"))
        )
        assert training | testing == set(range(12))
        assert not training & testing

    (data / "metadata.csv").write_text("filename,patient\n0.png,other")
    with pytest.raises(InputError, match=r"metadata\.csv"):
        hda_mil.verify(tmp_path / "run")


def test_a_table_beside_the_masks_gives_the_split(tmp_path):
    with_masks(tmp_path, BLOB, BLOB, BLOB)
    (tmp_path / "split.csv").write_text("image,split\n0.jpg,train\n1.jpg,Test\n2.jpg,train\n")
    assert read(tmp_path).sequences["images"].parts == {"0.jpg": "train", "1.jpg": "test", "2.jpg": "train"}
    (tmp_path / "split.csv").write_text("image,split\n0.jpg,train\n0.jpg,test\n")
    with pytest.raises(InputError, match=r"split\.csv, line 3: another row puts 0\.jpg in another part"):
        read(tmp_path)


def test_a_table_about_other_things_is_named_and_not_used(tmp_path):
    with_masks(tmp_path, BLOB, BLOB)
    (tmp_path / "staff.csv").write_text("name,group\nAna,lab\n")
    [footage] = read(tmp_path).sequences.values()
    assert not footage.videos
    assert footage.notes == ["staff.csv names none of the pictures, so its split and groups are not used"]


def test_a_table_beside_class_folders_gives_groups_and_leaves_their_split(tmp_path):
    for number, folder in enumerate(["train/ill", "train/well", "test/ill", "test/well"]):
        photo(tmp_path / folder / f"{number}.jpg", (20, 30 + number))
    rows = ["file,patient,split,age", "0.jpg,A,test,40", "1.jpg,A,test,40", "2.jpg,B,train,7", "3.jpg,,,9"]
    (tmp_path / "patients.csv").write_text("\n".join(rows))
    sequences = read(tmp_path, "source.classes=ill").sequences.values()
    groups = {name: group for each in sequences for name, group in each.videos.items()}
    parts = {name: part for each in sequences for name, part in each.parts.items()}
    assert groups == {"0.jpg": "A", "1.jpg": "A", "2.jpg": "B"}
    assert parts == {"0.jpg": "train", "1.jpg": "train", "2.jpg": "test", "3.jpg": "test"}
    assert [note for each in sequences for note in each.notes] == ["1 pictures have no group in patients.csv"]


def test_a_table_that_is_added_after_the_build_is_noticed(tmp_path):
    data, random = tmp_path / "data", np.random.RandomState(0)
    for number in range(16):
        save(data / ("ill", "well")[number % 2] / f"{number}.png", random.randint(0, 256, (20, 30, 3), np.uint8))
    hda_mil.build(data, tmp_path / "run", Recipe().changed("source.classes=ill", "bags.window=16"))
    (data / "patients.csv").write_text("file,patient\n0.png,A\n1.png,A\n")
    with pytest.raises(InputError, match=r"patients\.csv: was added after"):
        hda_mil.extract_features(tmp_path / "run")
