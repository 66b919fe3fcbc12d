"""CVAT's XML, for pictures (`image`) or for a video (`track`)."""

import math
import re
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from hda_mil.errors import InputError
from hda_mil.files import head
from hda_mil.formats.xml import number, read_xml
from hda_mil.geometry import Box
from hda_mil.records import Annotation, Footage, Size, first_flaw
from hda_mil.sources.clips import gather_clip
from hda_mil.sources.stills import Still, gather_stills
from hda_mil.sources.tree import Tree

_EVERYWHERE = Box(0, 0, 2**20, 2**20)


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and bool(re.search(rb"<annotations[\s>]", head(path)))


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    stills, clips = [], []
    for path in paths:
        root = read_xml(path)
        for image in root.findall("image"):
            found = [_annotation(path, shape, shape.get("label", "")) for shape in image]
            size = _size(path, image.get("width"), image.get("height"))
            stills.append(Still(image.get("name", ""), size, found, path, image.get("subset", "")))
        if root.find("image") is None:
            clips.append(_clip(path, root, tree))
    return clips + (gather_stills(stills, tree) if stills else [])


def _clip(path: Path, root: Element, tree: Tree) -> Footage:
    if root.find("meta/project") is not None or (root.findtext("meta//frame_filter") or "step=1").strip() != "step=1":
        raise InputError(f"{path}: numbers the frames of a project, or skips frames. Export each task for images.")
    boxes = defaultdict(list)
    for track in root.findall("track"):
        shapes = [shape for shape in track if shape.get("outside") != "1"]
        name = track.get("id") if len(shapes) > 1 else None  # a plain shape is exported as a track of one frame
        for shape in shapes:
            found = _annotation(path, shape, track.get("label", ""))
            boxes[int(number(path, "frame", shape.get("frame")))].append(found._replace(track=name))
    start, count = (int(number(path, tag, root.findtext(f"meta//{tag}") or "0")) for tag in ("start_frame", "size"))
    name = root.findtext("meta//source") or root.findtext("meta/task/name") or tree.relative(path.with_suffix(""))
    return gather_clip(
        Path(name).stem,
        boxes,
        tree.footage(name, path, alone=True),
        [path],
        tree,
        looked_at=range(start, start + count) if count else None,
        size=_size(path, root.findtext("meta//original_size/width"), root.findtext("meta//original_size/height")),
    )


def _size(path: Path, width: str | None, height: str | None) -> Size | None:
    return (int(number(path, "width", width)), int(number(path, "height", height))) if width and height else None


def _annotation(path: Path, shape: Element, label: str) -> Annotation:
    """A shape that gives no upright box is an ignored one that covers it, so that it is never background."""

    def values(*names: str) -> list[float]:
        return [number(path, name, shape.get(name)) for name in names]

    if shape.tag == "box":
        box = Box.from_corners(*values("xtl", "ytl", "xbr", "ybr"))
    elif shape.tag == "polygon":
        points = [number(path, "points", word) for word in re.split("[,;]", shape.get("points", ""))]
        box = Box.around(points) if len(points) > 1 else _EVERYWHERE
    elif shape.tag == "mask":
        box = Box(*values("left", "top", "width", "height"))
    else:
        return Annotation(label, _EVERYWHERE, flaw="ignored")
    if number(path, "rotation", shape.get("rotation", "0")) % 180:
        diagonal = math.hypot(box.width, box.height)
        return Annotation(
            label, Box.from_centre(box.x + box.width / 2, box.y + box.height / 2, diagonal, diagonal), flaw="ignored"
        )
    more = {attribute.get("name", "").lower(): attribute.text for attribute in shape.findall("attribute")}
    flaw = first_flaw(more.get("iscrowd"), more.get("ignore"), more.get("difficult"), shape.get("occluded"))
    return Annotation(label, box, flaw=flaw or first_flaw(occluded=more.get("occluded")))
