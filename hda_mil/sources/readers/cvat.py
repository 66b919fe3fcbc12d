"""CVAT's XML, for pictures (`image`) or for a video (`track`)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hda_mil.core.geometry import EVERYWHERE, Box
from hda_mil.core.outlines import Outline
from hda_mil.core.records import MAX_FRAMES, Annotation, Footage, Size, first_flaw
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.annotations.xml import has_tag, number, read_xml
from hda_mil.formats.outlines.bitmaps import CvatRuns
from hda_mil.formats.outlines.polygons import Polygons, ellipse
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.sequences.clips import Clip, gather_clip
from hda_mil.sources.sequences.numbering import ByPosition, Fixed
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.text import is_text
from hda_mil.sources.tree import Tree

_WITH_AREA = ("box", "polygon", "mask", "ellipse")
_VIDEO_FRAME = re.compile(r"frame_\d{6}(\.png)?", re.IGNORECASE)  # as CVAT names the frames of a video


class _Task(NamedTuple):
    """What the file's `meta` says of a task, or of one job of it."""

    name: str = ""
    """That of its video, if it is given."""
    subset: str = ""
    mode: str = ""
    """`interpolation` if it was made from a video, and `annotation` if from pictures."""
    span: range | None = None
    size: Size | None = None
    is_job: bool = False


def recognises(path: Path) -> bool:
    return has_tag(path, "annotations")


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    """One that is near, or holds no text, and cannot be parsed is refused here."""
    if not is_near and is_text(path):
        return False
    root = read_xml(path)
    return root.find("track") is not None or root.find("image") is not None


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    stills: list[Still] = []
    clips: list[Clip] = []
    for path in paths:
        root = read_xml(path)
        if root.find("image") is not None:
            stills += _stills(path, root, tree)
        elif root.find("meta/project") is not None:
            clips += _project_clips(path, root, tree)
        else:
            clips.append(_task_clip(path, root, tree))
    sequences = [gather_clip(clip, tree) for clip in _named_apart(clips, tree)]
    return sequences + (gather_stills(stills, tree) if stills else [])


def _named_apart(clips: list[Clip], tree: Tree) -> list[Clip]:
    """Every export is called `annotations.xml`, so namesakes with pixels of their own are named for their folders."""
    pixels = defaultdict(set)
    for clip in clips:
        pixels[clip.name].add(clip.pixels)
    return [
        clip._replace(name=tree.relative(clip.files[0].parent)) if len(pixels[clip.name]) > 1 else clip
        for clip in clips
    ]


def _task(path: Path, meta: Element | None) -> _Task:
    if meta is None:
        return _Task()
    start, count = (int(number(path, tag, meta.findtext(f".//{tag}") or "0")) for tag in ("start_frame", "size"))
    step = int(number(path, "step", (meta.findtext(".//frame_filter") or "").strip().removeprefix("step=") or "1"))
    if start < 0 or step < 1 or not 0 <= count <= MAX_FRAMES:
        raise InputError(f"{path}: has {count} frames from {start} in steps of {step}. Export it again.")
    return _Task(
        name=meta.findtext(".//source") or meta.findtext("task/name") or meta.findtext("name") or "",
        subset=meta.findtext(".//subset") or "",
        mode=meta.findtext(".//mode") or "",
        span=range(start, start + count * step, step) if count else None,
        size=_size(path, meta.findtext(".//original_size/width"), meta.findtext(".//original_size/height")),
        is_job=meta.find("job") is not None,
    )


def _project_tasks(path: Path, root: Element) -> dict[str | None, _Task]:
    return {task.findtext("id"): _task(path, task) for task in root.findall("meta/project/tasks/task")}


def _stills(path: Path, root: Element, tree: Tree) -> Iterator[Still]:
    tasks = _project_tasks(path, root)
    only_task = _task(path, root.find("meta")) if root.find("meta/project") is None else _Task()
    for image in root.findall("image"):
        name, subset, task_id = image.get("name", ""), image.get("subset", ""), image.get("task_id", "")
        task = tasks.get(task_id, only_task)
        video = ""
        if task.mode == "interpolation" or (not task.mode and _VIDEO_FRAME.fullmatch(name)):
            video = task.name or f"{tree.relative(path)} {task_id}".strip()
        yield Still(
            f"{subset}/{name}" if subset else name,  # a project has a folder for each subset
            _size(path, image.get("width"), image.get("height")),
            [_annotation(path, shape, shape.get("label", "")) for shape in image],
            path,
            f"{path.stem}/{subset or task.subset}",
            video=video,
        )


def _task_clip(path: Path, root: Element, tree: Tree) -> Clip:
    task = _task(path, root.find("meta"))
    if not task.span and root.find("track") is None:
        raise InputError(f"{path}: has no images, no tracks and no count of frames. Export it again, or remove it.")
    task = task._replace(name=task.name or tree.relative(path.with_suffix("")))
    return _clip(path, task, root.findall("track"), tree.footage(task.name, path, alone=True))


def _project_clips(path: Path, root: Element, tree: Tree) -> Iterator[Clip]:
    """Within a subset, a project numbers each task's frames on from those of the task before."""
    tasks = _project_tasks(path, root)
    tracks = defaultdict(list)
    for track in root.findall("track"):
        tracks[track.get("task_id")].append(track)
    if not tasks or tracks.keys() - tasks.keys():
        raise InputError(f"{path}: does not describe the tasks of its tracks. Export each task by itself.")
    offsets: dict[str, int] = defaultdict(int)
    for task_id, task in tasks.items():
        if not task.span:
            continue
        offset = offsets[task.subset]
        offsets[task.subset] += task.span.stop
        try:
            pixels = tree.footage(task.name, path, alone=len(tasks) == 1)
        except NotFoundError:
            pixels = tree.footage(task.subset or "default", path, alone=False)
        if pixels.is_dir() and pixels.name == (task.subset or "default") and task.mode != "annotation":
            # The project's own pictures, which are named by the project's numbers.
            span = range(task.span.start + offset, task.span.stop + offset, task.span.step)
            yield _clip(path, task._replace(span=span), tracks[task_id], pixels)
        else:
            yield _clip(path, task, tracks[task_id], pixels, offset)


def _clip(path: Path, task: _Task, tracks: list[Element], pixels: Path, offset: int = 0) -> Clip:
    """`offset` is what the file has added to the task's frame numbers."""
    boxes = defaultdict(list)
    timelines = []
    for track in tracks:
        shapes = {int(number(path, "frame", shape.get("frame"))) - offset: shape for shape in track}
        visible = {frame: shape for frame, shape in shapes.items() if shape.get("outside") != "1"}
        name = track.get("id") if len(visible) > 1 else None  # a plain shape is exported as a track of one frame
        for frame, shape in visible.items():
            boxes[frame].append(_annotation(path, shape, track.get("label", ""))._replace(track=name))
        timelines.append([(frame, frame in visible) for frame in sorted(shapes)])
    if strays := [frame for frame in boxes if frame not in (task.span or range(MAX_FRAMES))]:
        raise InputError(f"{path}: has a box on frame {strays[0] + offset}, which is not in its task. Export it again.")
    numbering: Fixed | ByPosition = Fixed(task.span)
    if task.mode == "annotation" and task.span:
        numbering = ByPosition(task.span, is_whole=not task.is_job and task.span == range(len(task.span)))
    span = task.span or range(max(boxes, default=0) + 1)
    deleted = _deleted_frames(timelines, span, last_box=max(boxes, default=0))
    split = f"{path.stem}/{task.subset}"
    return Clip(Path(task.name).stem, boxes, numbering, pixels, [path], task.size, split, deleted=deleted)


def _deleted_frames(timelines: list[list[tuple[int, bool]]], span: range, last_box: int) -> set[int]:
    """CVAT writes a track's shape on every frame until one is `outside`, except on frames that were deleted.

    A timeline has each frame of a track, and whether the object is visible in it.
    """
    gaps = set()
    for timeline in timelines:
        gaps |= {(frame, later) for (frame, is_visible), (later, _) in pairwise(timeline) if is_visible}
        if len(timeline) > 1 and timeline[-1] == (last_box, True):  # it would have gone on to the task's end
            gaps.add((last_box, span.stop))
    return {frame for start, end in gaps for frame in range(start + span.step, min(end, span.stop), span.step)}


def _size(path: Path, width: str | None, height: str | None) -> Size | None:
    return (int(number(path, "width", width)), int(number(path, "height", height))) if width and height else None


def _annotation(path: Path, shape: Element, label: str) -> Annotation:
    """A shape with neither an upright box nor an outline is an ignored box that covers it, and never background."""

    def values(*names: str) -> list[float]:
        return [number(path, name, shape.get(name)) for name in names]

    rotation = number(path, "rotation", shape.get("rotation", "0")) if shape.tag in _WITH_AREA else 0
    outline: Outline | None = None
    if shape.tag == "box":
        box = Box.from_corners(*values("xtl", "ytl", "xbr", "ybr"))
    elif shape.tag == "polygon":
        points = [number(path, "points", word) for word in re.split("[,;]", shape.get("points", ""))]
        box = Box.around(points) if len(points) > 1 else EVERYWHERE
        outline = Polygons.of(path, [points]) if len(points) >= 6 else None
    elif shape.tag == "mask":
        box = Box(*values("left", "top", "width", "height"))
        outline = CvatRuns(path, box, shape.get("rle", "")) if shape.get("rle") else None
    elif shape.tag == "ellipse":
        x, y, radius_across, radius_down = values("cx", "cy", "rx", "ry")
        points = ellipse(x, y, radius_across, radius_down, rotation)
        box, outline = Box.around(points), Polygons.of(path, [points])
    else:
        return Annotation(label, EVERYWHERE, flaw="ignored")
    if rotation % 180 and shape.tag != "ellipse":
        diagonal = math.hypot(box.width, box.height)
        return Annotation(
            label, Box.from_centre(box.x + box.width / 2, box.y + box.height / 2, diagonal, diagonal), flaw="ignored"
        )
    more = {attribute.get("name", "").lower(): attribute.text for attribute in shape.findall("attribute")}
    flaw = first_flaw(more.get("iscrowd"), more.get("ignore"), more.get("difficult"), shape.get("occluded"))
    return Annotation(label, box, flaw=flaw or first_flaw(occluded=more.get("occluded")), outline=outline)


READER = Reader(suffixes=(".xml",), recognises=recognises, resembles=resembles, read=read)
