"""Every reader at two sizes, ten times apart, to show that none grows out of proportion."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import hda_mil
from benchmarks.timing import seconds
from hda_mil.core.geometry import Box
from hda_mil.formats.annotations.vbb import Track, render_vbb
from hda_mil.formats.bags.arff import write_arff
from hda_mil.formats.bags.bag_csv import write_bag_csv
from hda_mil.formats.pictures import encode_png
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.settings import SourceSettings
from hda_mil.system.files import write, writing

BOXES = 5  # in each picture


def annotation_files(count: int) -> dict[str, dict[str, str]]:
    """Each format's files for the pictures `img1/1.png` and on."""
    numbers = range(1, count + 1)
    every = [number for number in numbers for _ in range(BOXES)]
    corners = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>90</xmax><ymax>90</ymax></bndbox>"
    voc = f"<annotation>{f'<object><name>person</name>{corners}</object>' * BOXES}</annotation>"
    cvat = '<box label="person" xtl="1" ytl="1" xbr="90" ybr="90"/>' * BOXES
    coco = {
        "images": [{"id": n, "file_name": f"{n}.png"} for n in numbers],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": [1, 1, 90, 90]} for n in every],
        "categories": [{"id": 1, "name": "person"}],
    }
    tracks = [Track("person", 0, [Box(1, 1, 90, 90)] * count, [False] * count)] * BOXES
    return {
        "hda": {"hda_annotations/cam50.txt": render_vbb(count, tracks)},
        "coco": {"coco.json": json.dumps(coco)},
        "voc": {f"voc/{n}.xml": voc for n in numbers},
        "yolo": {"obj.names": "person"} | {f"labels/{n}.txt": "0 0.5 0.5 0.9 0.9\n" * BOXES for n in numbers},
        "cvat": {
            "cvat.xml": "<annotations>"
            + "".join(f'<image name="{n}">{cvat}</image>' for n in numbers)
            + "</annotations>"
        },
        "mot": {"gt/gt.txt": "".join(f"{n},1,1,1,90,90,1,1,1\n" for n in every)},
        "csv": {"boxes.csv": "file,x,y,w,h\n" + "".join(f"{n}.png,1,1,90,90\n" for n in every)},
    }


def lines(shared: Path, scratch: Path) -> Iterator[str]:
    picture, times = encode_png(np.zeros((99, 99, 3), np.uint8)), {}
    for count in (2_000, 20_000):
        for number in range(1, count + 1):
            write(scratch / f"pictures-{count}/{number}.png", picture)
        for name, files in annotation_files(count).items():
            for file, text in files.items():
                write((data := scratch / f"{name}-{count}") / file, text)
            (data / "img1").symlink_to(scratch / f"pictures-{count}")
            times.setdefault(name, []).append(seconds(partial(read_dataset, data, SourceSettings())))
        bags = np.random.RandomState(0).normal(size=(count // 2, 10, 100)).astype(np.float32)
        for suffix, write_bags in (("csv", write_bag_csv), ("arff", write_arff)):
            with writing(path := scratch / f"bags.{suffix}") as file:
                data = hda_mil.BagData(list(bags), np.arange(len(bags)) % 2, np.arange(len(bags)))
                times.setdefault(f"writing bag {suffix}", []).append(seconds(partial(write_bags, file, data)))
            times.setdefault(f"reading bag {suffix}", []).append(seconds(partial(hda_mil.load_bags, path)))
    for name, (small, large) in times.items():
        yield f"| {name} | {small:.2f} s | {large:.2f} s |"
