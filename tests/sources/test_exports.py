"""What exports say beside their boxes: the split, the classes, the video; and files that cannot be read."""

import json

import numpy as np
import pytest
from PIL import Image

from hda_mil import InputError
from hda_mil.core.geometry import Box
from hda_mil.formats.annotations.vbb import Track, render_vbb
from hda_mil.formats.pictures import read_picture
from hda_mil.sources.changes import check_annotations
from hda_mil.system.files import checksum
from tests.sources.exports import SHAPE, YOLO, count_checked, cvat, cvat_task, lay_out, mot, parts, read, voc

VBB = render_vbb(2, [Track("person1", 0, [Box(1, 1, 8, 8)], [False])])
SPLIT = {"a": "train", "b": "train", "c": "test"}


def coco(*images, boxes=((1, 1, 8, 8),), **more):
    found = [{"image_id": i, "category_id": 1, "bbox": box} for i, box in enumerate(boxes)]
    images = [{"id": i} | image for i, image in enumerate(images)]
    return json.dumps({"images": images, "annotations": found, "categories": [{"id": 1, "name": "person"}]} | more)


def cvat_image(name, more=""):
    return f'<image name="{name}" {more}><box label="person" {SHAPE}/></image>'


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "train: [images/x, images/y]\nval: images/z"},
        {"data.yaml": "path: /home/me/set\ntrain:\n- images/x\n- images/y\nval:\ntest: ../images/z"},
        {"d.yml": "train: 1.txt\nval: 2.txt", "1.txt": "./images/x/a.png\n./images/y/b.png", "2.txt": r"C:\z\c.png"},
        {"data.yaml": "train: [images/x, images/y]\nval: [images/y, images/z]"},
        {"obj.data": "train = data/1.txt\nvalid=data/2.txt", "1.txt": "data/a.png\r\nb.png\r\n", "2.txt": "c.png"},
        {"Train.txt": "images/x/a.png\nimages/y/b.png", "autosplit_val.txt": "./images/z/c.png"},
    ],
)
def test_yolos_own_split(tmp_path, files):
    pictures = {"images/x/a.png": True, "images/y/b.png": True, "images/z/c.png": True}
    labels = {"labels/x/a.txt": YOLO, "labels/y/b.txt": "", "labels/z/c.txt": YOLO, "obj.names": "person"}
    assert parts(lay_out(tmp_path, pictures | labels | files)) == SPLIT
    read_from = {path.name for each in read(tmp_path).sequences.values() for path in each.annotation_files}
    assert read_from >= set(files)


def test_yolo_that_validates_on_its_training_pictures_has_no_split(tmp_path):
    files = {"images/a.png": True, "labels/a.txt": YOLO, "data.yaml": "names: [person]\ntrain: images\nval: images"}
    assert parts(lay_out(tmp_path, files)) == {}


def test_each_yolo_folder_has_its_own_classes(tmp_path):
    for folder, names in (("x", "person\ndog"), ("y", "dog\nperson")):
        files = {"classes.txt": names, "0.txt": YOLO, "1.txt": "1" + YOLO[1:], "0.png": folder == "x"}
        lay_out(tmp_path / folder, files | {"1.png": folder == "y"})
    assert count_checked(tmp_path) == (4, 2)


def test_yolo_keypoints_are_no_polygon(tmp_path):
    lay_out(tmp_path, {"a.png": True, "a.txt": "0 0.5 0.5 0.5 0.5 0.4 0.3 2 0 0 0", "classes.txt": "person"})
    with pytest.raises(InputError, match="kpt_shape"):
        read(tmp_path)
    lay_out(tmp_path, {"data.yaml": "kpt_shape: [2, 3]\nnames: [person]"})
    assert read(tmp_path).sequences["."].frames[0].clean_boxes == [(8, 4, 16, 8)]


def test_yolo_whose_first_files_are_empty(tmp_path):
    files = {f"{n:02}.png": n == 29 for n in range(30)} | {f"{n:02}.txt": "" for n in range(29)}
    assert count_checked(lay_out(tmp_path, files | {"29.txt": YOLO, "obj.names": "person"})) == (30, 1)


@pytest.mark.parametrize("ids", [("a", "b", "c"), ("my a", "my 1", "my"), ("v1.2", "v1.3", "v1"), ("x/a", "y/a", "a")])
@pytest.mark.parametrize(
    "lists",
    [
        {"Main/Train.txt": "{0}\r\n{1}\r\n", "Main/Validation.txt": "{2}", "Main/person_Train.txt": "{0}  1\n{1} -1"},
        {"main/train.TXT": "{0}\n{1}", "main/val.txt": "{2}", "main/trainval.txt": "{0}\n{2}", "main/test.txt": ""},
        {"Main/trainval.txt": "{0}\n{1}\n{2}", "Main/val.txt": "{2}"},
        {"training_set.txt": "{0}.png\nJPEGImages/{1}.png", "test_set.txt": "{2}.png"},
    ],
)
def test_vocs_own_split(tmp_path, ids, lists):
    lay_out(tmp_path, {f"JPEGImages/{name}.png": True for name in ids})
    lay_out(tmp_path, {f"Annotations/{name}.xml": voc(f"{name}.png") for name in ids})
    lay_out(tmp_path, {f"ImageSets/{name}": text.format(*ids) for name, text in lists.items()})
    sequences = read(tmp_path).sequences.values()
    found = {footage.pixels / key: part for footage in sequences for key, part in footage.parts.items()}
    assert [found[tmp_path / f"JPEGImages/{name}.png"] for name in ids] == ["train", "train", "test"]


def test_a_cvat_tasks_subset_and_video(tmp_path):
    for name, subset, mode in (("a", "Train", "annotation"), ("c", "Test", "interpolation")):
        task = cvat_task(range(1), mode, f"<subset>{subset}</subset><source>{name}.mp4</source>")
        lay_out(tmp_path, {f"{name}.xml": cvat(task, cvat_image(name)), f"{name}.png": True})
    assert parts(tmp_path) == {"a": "train", "c": "test"}
    assert read(tmp_path).sequences["."].videos == {"c.png": "c.mp4"}


def test_a_cvat_projects_subsets_share_their_pictures_names(tmp_path):
    images = [cvat_image("frame_000000", f'subset="{subset}" task_id="{subset}"') for subset in ("Train", "Test")]
    files = {f"images/{subset}/frame_000000.PNG": True for subset in ("Train", "Test")}
    sequences = read(lay_out(tmp_path, files | {"a.xml": cvat("", "".join(images), "project")})).sequences
    assert {name: set(each.parts.values()) for name, each in sequences.items()} == {
        "images/Test": {"test"},
        "images/Train": {"train"},
    }
    assert len({video for each in sequences.values() for video in each.videos.values()}) == 2


@pytest.mark.parametrize("place", ["all/{video}_0.png", "{video}/0.png", "{video}/img1/0.png"])
@pytest.mark.parametrize("heading", ["video", "Video ID"])
def test_a_video_column_beside_file_names(tmp_path, place, heading):
    names = {video: place.format(video=video) for video in ("v1", "v2")}
    rows = f"v1.mp4,{names['v1'].split('/')[-1]},1,1,8,8\nv2,{names['v2'].split('/')[-1]},,,,\n"
    lay_out(tmp_path, {names["v1"]: True, names["v2"]: False, "b.csv": f"{heading},file,x,y,w,h\n{rows}"})
    assert count_checked(tmp_path) == (2, 1)
    assert [video for each in read(tmp_path).sequences.values() for video in each.videos.values()] == ["v1", "v2"]


def test_cocos_video_ids_belong_to_their_file_and_sizes_may_be_null(tmp_path):
    first = coco({"file_name": "a.png", "video_id": 0, "width": None}, {"file_name": "b.png", "video_id": 0})
    files = {"1.json": first, "2.json": coco({"file_name": "c.png", "video_id": 0})}
    videos = read(lay_out(tmp_path, files | {f"{name}.png": True for name in "abc"})).sequences["."].videos
    assert videos["a.png"] == videos["b.png"] != videos["c.png"]


@pytest.mark.parametrize(("tool", "kept"), [("Label Studio", ["0.png", "1.png"]), ("another", ["0.png"])])
def test_boxes_on_a_turned_photo_with_its_stored_size(tmp_path, tool, kept):
    boxes, exif = [(2, 40, 10, 20), (2, 4, 10, 20)], Image.Exif()
    exif[274] = 6
    for number, (x, y, width, height) in enumerate(boxes):
        shown = np.zeros((64, 32), np.uint8)
        shown[y : y + height, x : x + width] = 255
        Image.fromarray(np.rot90(shown)).save(tmp_path / f"{number}.png", exif=exif)
    images = [{"file_name": f"{number}.png", "width": 64, "height": 32} for number in range(2)]
    lay_out(tmp_path, {"result.json": coco(*images, boxes=boxes, info={"contributor": tool})})
    footage = read(tmp_path).sequences["."]
    assert [frame.key for frame in footage.frames] == kept
    assert ("1.png" in "".join(footage.notes)) == ("1.png" not in kept)
    for frame in footage.frames:
        x, y, width, height = map(int, frame.clean_boxes[0])
        assert read_picture(tmp_path / frame.key, frame.size)[y : y + height, x : x + width].mean() == 255


def sound_files(format, name):
    """One sequence or picture called `name`; the annotation file comes last."""
    picture = {f"{name}/{name}.png": True}
    frames = {f"{name}/img1/1.png": True}
    camera = {"a": 81, "b": 82}[name]
    return {
        "hda": {f"camera{camera}/0.png": True, f"labels/cam{camera}.txt": VBB},
        "coco": picture | {f"{name}/boxes.json": coco({"file_name": f"{name}.png"})},
        "voc": picture | {f"{name}/{name}.xml": voc(f"{name}.png")},
        "yolo": picture | {"obj.names": "person", f"{name}/{name}.txt": YOLO},
        "cvat": picture | {f"{name}/annotations.xml": cvat("", cvat_image(f"{name}.png"))},
        "mot": frames | {f"{name}/gt/gt.txt": mot([1])},
        "csv": picture | {f"{name}/boxes.csv": f"file,class,x,y,w,h\n{name}.png,,,,,\n{name}.png,person,1,1,8,8\n"},
    }[format]


DAMAGE = {
    "no bytes": lambda text: "",
    "zeros": lambda text: bytes(len(text)),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "cut early": lambda text: text[:7],
    "cut late": lambda text: text[:-12],
    "another header": lambda text: "class cx cy w h\n" + text.replace("x,y,w,h", "a,b,c,d").replace("nFrame", "n"),
}


@pytest.mark.parametrize("format", ["hda", "coco", "voc", "yolo", "cvat", "mot", "csv"])
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("beside_a_sound_one", [True, False])
def test_a_file_that_cannot_be_read_is_named(tmp_path, format, damage, beside_a_sound_one):
    files = (sound_files(format, "a") if beside_a_sound_one else {}) | sound_files(format, "b")
    sound = count_checked(lay_out(tmp_path, files))
    *_, name = files
    lay_out(tmp_path, {name: DAMAGE[damage](files[name])})
    if format in ("voc", "cvat") and damage.startswith("UTF-16"):  # which XML allows
        assert count_checked(tmp_path) == sound
    elif (format, damage, beside_a_sound_one) == ("yolo", "no bytes", True):
        assert read(tmp_path).sequences["b"].frames[0].annotations == ()
    else:
        with pytest.raises(InputError, match=name):
            read(tmp_path, "source.unlisted=empty")


@pytest.mark.parametrize(
    ("format", "name"),
    [("yolo", "b/classes.txt"), ("yolo", "data.yaml"), ("mot", "b/gt/labels.txt"), ("mot", "b/seqinfo.ini")],
)
@pytest.mark.parametrize("content", [b"", "person".encode("utf-16-le")])
def test_a_companion_that_cannot_be_read_is_named(tmp_path, format, name, content):
    with pytest.raises(InputError, match=name):
        read(lay_out(tmp_path, sound_files(format, "b") | {name: content}))


@pytest.mark.parametrize("format", ["hda", "coco", "voc", "yolo", "cvat", "mot", "csv"])
def test_files_about_other_things_are_no_obstacle(tmp_path, format):
    others = {"README.txt": "", "a/notes.txt": "Hello", "a/notes.json": '{"info": {}}', "a/project.xml": "<p/>"}
    others |= {"a/classes.csv": "id,name\n1,person\n", "a/dates.csv": "file,day\na.png,monday\n"}
    assert count_checked(lay_out(tmp_path, sound_files(format, "a") | others)) == (1, 1)


@pytest.mark.parametrize(
    ("format", "added"),
    [
        ("hda", {"labels/cam81_rev1.txt": VBB}),
        ("mot", {"a/gt/labels.txt": "person"}),
        ("voc", {"a/new.png": True, "a/new.xml": voc("new.png")}),
        ("yolo", {"a/new.png": False, "a/new.txt": ""}),
        ("csv", {"a/new.png": True, "fixed.csv": "file,x,y,w,h\nnew.png,1,1,8,8\n"}),
    ],
)
def test_a_file_added_later_is_noticed_if_it_is_about_a_used_sequence(tmp_path, format, added):
    dataset = read(lay_out(tmp_path, sound_files(format, "a")))
    [footage] = dataset.sequences.values()
    recorded = {path.relative_to(tmp_path).as_posix(): checksum(path) for path in footage.annotation_files}
    check_annotations(tmp_path / "gone", dataset.settings, recorded, [footage.name])
    check_annotations(lay_out(tmp_path, sound_files(format, "b")), dataset.settings, recorded, [footage.name])
    with pytest.raises(InputError, match=f"{list(added)[-1]}: was added"):
        check_annotations(lay_out(tmp_path, added), dataset.settings, recorded, [footage.name])
