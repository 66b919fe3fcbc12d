"""Damage to any file that we parse gives a result or our own error."""

import base64
import os
import random
import re
import shutil
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import hda_mil
from hda_mil.formats.manifest import read_manifest
from hda_mil.formats.video.seq import SeqFile, write_seq
from hda_mil.manifests.index import read_index
from hda_mil.run.folder import RunFolder
from hda_mil.run.variants import load_base, variants
from tests.damage import TRIALS, damaged, damaged_file
from tests.support import ROOT

VOC = "<name>person</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>90</xmax><ymax>80</ymax></bndbox>"
CVAT = 'occluded="0" xtl="1" ytl="2" xbr="90" ybr="80" rotation="0"'
OUTLINES = [
    "[[1, 2, 90, 2, 50, 80]]",
    '{"size": [99, 99], "counts": [9, 9, 9783]}',
    '{"size": [99, 99], "counts": "99ga9"}',
]
PNG = base64.b64encode(cv2.imencode(".png", np.eye(8, dtype=np.uint8))[1]).decode()
ANNOTATIONS = {
    "hda_annotations/cam50.txt": "% vbb\nnFrame=9 n=1\nlbl='person7' str=3 end=3 hide=0\n"
    "pos =[1 2 90 80; ]\nposv=[0 0 0 0; ]\noccl=[0 ]\nlock=[0 ]\n",
    "coco.json": '{"images": [{"id": 1, "file_name": "1.png", "width": 99, "height": 99}], '
    '"categories": [{"id": 2, "name": "person"}], '
    '"annotations": [{"image_id": 1, "category_id": 2, "bbox": [1, 2, 90, 80], "iscrowd": 0}]}',
    "outlines.json": '{"images": [{"id": 1, "file_name": "1.png"}], "categories": [{"id": 2, "name": "person"}], '
    '"annotations": ['
    + ", ".join(f'{{"image_id": 1, "category_id": 2, "bbox": [1, 2, 90, 80], "segmentation": {s}}}' for s in OUTLINES)
    + "]}",
    "1.json": '{"shapes": [{"label": "person", "points": [[1, 2], [90, 2], [50, 80]], "shape_type": "polygon"}, '
    '{"label": "_background_", "points": [[40, 20], [45, 20]], "shape_type": "circle"}, '
    f'{{"label": "person", "points": [[1, 2], [8, 9]], "shape_type": "mask", "mask": "{PNG}"}}], '
    '"imagePath": "img1/1.png", "imageHeight": 99, "imageWidth": 99}',
    "shapes.xml": '<annotations><image name="1.png" width="99" height="99">'
    '<mask label="person" rle="1, 4, 1" left="1" top="2" width="3" height="2"/>'
    '<ellipse label="person" cx="50" cy="50" rx="40" ry="30" rotation="20"/></image></annotations>',
    "1.xml": "<annotation><filename>1.png</filename><size><width>99</width><height>99</height></size>"
    f"<object>{VOC}</object></annotation>",
    "images.xml": f'<annotations><image name="1.png" width="99" height="99"><box label="person" {CVAT}/>'
    '<polygon label="a" points="1,2;3,4"/></image></annotations>',
    "video.xml": "<annotations><meta><task><size>1</size><start_frame>0</start_frame></task></meta>"
    f'<track id="1" label="person"><box frame="0" {CVAT}/></track></annotations>',
    "labels/1.txt": "0 0.5 0.5 0.8 0.8\n0 0.1 0.1 0.2 0.3 0.4 0.1\n",
    "data.yaml": "names:\n  0: person\n",
    "gt/gt.txt": "1,1,1,2,90,80,1,1,1.0\n1,2,1,2,9,8,0,7,0.5\n",
    "seqinfo.ini": "[Sequence]\nimDir=img1\nseqLength=1\nimWidth=99\nimHeight=99\n",
    "stills.csv": "file,width,height,class,xmin,ymin,xmax,ymax,visibility\n1.png,99,99,person,1,2,90,80,1\n",
    "labels.csv": "file,label,split,group\n1.png,person,train,a\n",
    "bare-labels.tsv": "img1/1.png\tperson\n",
    "many-labels.csv": 'Labels of May\nid;category;is_valid\n1;"person,dog";False\n',
    "clips.csv": "frame,track,x,y,w,h\n0,1,1,2,90,80\n",
}
COMPANIONS = {"labels/1.txt": "data.yaml", "data.yaml": "labels/1.txt", "seqinfo.ini": "gt/gt.txt"}
OTHERS = ["bags.csv", "bags.arff", "video.seq", "manifest.csv", "recipe.toml", "index.json", "run.json"]
OTHERS += ["bags.model"]
MASK_MODES = {"masks/1.png": "L", "masks/1.bmp": "L", "masks/1.gif": "P", "masks/1.tif": "I;16"}
MASK_MODES |= {"masks/1_mask.png": "P", "masks/1_gt.png": "RGBA", "masks/1_mask.tif": "1", "masks/1.webp": "RGB"}
OTHERS += MASK_MODES


def lay_out(folder, name):
    """Write a sound file, and return what reads it."""
    path = folder / name
    if name in ANNOTATIONS:
        (folder / "img1").mkdir()
        cv2.imwrite(str(folder / "img1/1.png"), np.zeros((99, 99), np.uint8))
        for each in filter(None, (name, COMPANIONS.get(name))):
            (folder / each).parent.mkdir(exist_ok=True)
            (folder / each).write_text(ANNOTATIONS[each])
        return lambda: hda_mil.inspect(folder)
    if name in MASK_MODES:
        path.parent.mkdir()
        cv2.imwrite(str(folder / "1.jpg"), np.zeros((64, 64), np.uint8))
        mask = Image.fromarray(np.pad(np.full((56, 56), 255, np.uint8), 4))
        mask.convert(MASK_MODES[name]).save(path, lossless=True)
        return lambda: hda_mil.inspect(folder)
    if name == "video.seq":
        with path.open("wb") as file:
            write_seq(file, (8, 8), 2, [cv2.imencode(".jpg", np.eye(8, dtype=np.uint8))[1].tobytes()] * 2)
        return lambda: (SeqFile(path).size, list(SeqFile(path).read([0, 1])))
    if name == "bags.model":
        shutil.copy(ROOT / "tests/stored/models-1/bag-margin.model", path)
        return lambda: hda_mil.load_model(path).predict([np.eye(2)])
    manifests = ROOT / "manifests/hda"
    text, read = {
        "bags.csv": ("label,bag,group,f\n1,a,1,0.5\n0,b,2,3\n", hda_mil.load_bags),
        "bags.arff": (
            "@attribute n {a}\n@attribute b relational\n@attribute f numeric\n@end b\n"
            '@attribute c {0,1}\n@data\na,"1\\n2",1\n',
            hda_mil.load_bags,
        ),
        "manifest.csv": (
            "\n".join((manifests / "replicate-00/testing.csv").read_text().split("\n")[:3]),
            read_manifest,
        ),
        "recipe.toml": (hda_mil.Recipe().render(), hda_mil.Recipe.load),
        "index.json": ((manifests / "index.json").read_text(), lambda _: read_index(folder)),
        "run.json": (
            '{"format_version": 1, "data": "x", "outputs": {"a": {"inputs": {}, "sha256": "0"}}}',
            lambda _: [RunFolder(folder).is_current(name, {}) for name in RunFolder(folder).outputs],
        ),
    }[name]
    path.write_text(text)
    return lambda: read(path)


def fuzz(top):
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (60 + TRIALS // 2,) * 2)
    warnings.simplefilter("ignore")
    for number, name in enumerate([*ANNOTATIONS, *OTHERS]):
        (folder := top / str(number)).mkdir()
        read, draws = lay_out(folder, name), random.Random(number)
        read()
        sound = (folder / name).read_bytes()
        for _ in range(TRIALS):
            (folder / name).write_bytes(content := damaged_file(name, sound, draws))
            try:
                with suppress(hda_mil.InputError):
                    read()
            except Exception as error:
                print(name, repr(error)[:200], content[:400])


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_damaged_files_under_a_cap_on_memory_and_time(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "tests.test_fuzz", tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert len(list(tmp_path.iterdir())) == len(ANNOTATIONS) + len(OTHERS)


@pytest.mark.parametrize(
    "sound", ["bags.train=[20,20],[75,75]", "bags.label_noise=0,0.25", 'features.model=a/b,"c, d"', "seed=1,2"]
)
def test_damaged_vary_text_gives_safe_folder_names_or_our_error(sound):
    draws, accepted = random.Random(0), 0
    for _ in range(2 * TRIALS):
        vary = [os.fsdecode(damaged(sound.encode(), draws))]
        with suppress(hda_mil.InputError):
            names = [variant.name for variant in variants(load_base(None, [], vary), vary)]
            assert len(set(names)) == len(names) > 1
            assert all(re.fullmatch(r"[a-z][a-z0-9_.=+,~-]{1,128}[a-z0-9]", name) for name in names)
            accepted += 1
    assert 0 < accepted < 2 * TRIALS


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]))
