"""Small exports, written as the tools write them. A picture is white if the object is in it, and else black."""

import cv2
import numpy as np

from hda_mil import Recipe
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.pixels import open_frames, pixel_source

SHAPE = 'xtl="1" ytl="2" xbr="9" ybr="8"'
YOLO = "0 0.5 0.5 0.5 0.5\n"


def lay_out(root, files):
    """Text or bytes, and a white or black picture wherever the content is True or False."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bool):
            (root / name).write_bytes(cv2.imencode(".png", np.full((16, 32), 255 * content, np.uint8))[1].tobytes())
        else:
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def read(root, *changes):
    return read_dataset(root, Recipe().changed(*changes).source)


def count_checked(root, *changes):
    """The numbers of frames and of frames with a box, once the pixels have shown that exactly those are white."""
    dataset, with_box = read(root, *changes), []
    for name, footage in dataset.sequences.items():
        source = pixel_source(footage, root)
        pictures = open_frames(root, name, source, dataset.settings).read([str(frame.key) for frame in footage.frames])
        expected = [bool(frame.annotations) for frame in footage.frames]
        assert [pixels.mean() > 128 for pixels in pictures] == expected
        with_box += expected
    return len(with_box), sum(with_box)


def parts(root, *changes):
    sequences = read(root, *changes).sequences.values()
    return {str(key).removesuffix(".png"): part for footage in sequences for key, part in footage.parts.items()}


def cvat_task(span, mode="interpolation", more=""):
    step = f"step={span.step}" if span.step > 1 else ""
    return (
        f"<size>{len(span)}</size><mode>{mode}</mode><start_frame>{span.start}</start_frame>"
        f"<stop_frame>{span[-1]}</stop_frame><frame_filter>{step}</frame_filter>{more}"
    )


def cvat_track(frames, outside=None, more=""):
    shapes = [f'<box frame="{frame}" outside="0" {SHAPE}/>' for frame in frames]
    if outside is not None:
        shapes.append(f'<box frame="{outside}" outside="1" {SHAPE}/>')
    return f'<track id="0" label="person" {more}>{"".join(shapes)}</track>'


def cvat(task, body, kind="task"):
    return f"<annotations><meta><{kind}>{task}</{kind}></meta>{body}</annotations>"


def mot(frames, rest="1,1,1.0"):
    return "".join(f"{frame},1,2,2,8,6,{rest}\n" for frame in frames)


def voc(name):
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>"
    return f"<annotation><filename>{name}</filename><object><name>person</name>{box}</object></annotation>"
