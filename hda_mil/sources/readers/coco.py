"""COCO's JSON for object detection and instance segmentation."""

import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import FiniteFloat, PlainValidator, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from hda_mil.core.geometry import Box
from hda_mil.core.outlines import Outline
from hda_mil.core.records import Annotation, Footage, first_flaw
from hda_mil.errors import InputError
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.readers.coco_outlines import read_outline
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.text import check_is_text
from hda_mil.sources.tree import Tree
from hda_mil.system.files import head, read_json, read_text

_OTHER_TASKS = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")
_SECTION = re.compile(rb'"(images|annotations|categories|licenses|info)"\s*:')

# Each is made compact as it is parsed. As Python's lists, a large file's coordinates would take gigabytes.
_Segmentation = Annotated[Outline | None, PlainValidator(lambda value, info: read_outline(info.context, value))]


class _Image(TypedDict):
    id: int | str
    file_name: str
    width: NotRequired[int | None]
    height: NotRequired[int | None]
    video_id: NotRequired[Any]
    video_name: NotRequired[Any]
    video: NotRequired[Any]
    seq_id: NotRequired[Any]


class _Object(TypedDict):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    segmentation: NotRequired[_Segmentation]
    iscrowd: NotRequired[bool | None]
    ignore: NotRequired[bool | None]
    attributes: NotRequired[Any]


class _Category(TypedDict):
    id: int | str
    name: str


class _File(TypedDict):
    images: list[_Image]
    annotations: list[_Object]
    categories: list[_Category]
    videos: NotRequired[Any]
    info: NotRequired[Any]


def recognises(path: Path) -> bool:
    if path.suffix.lower() != ".json" or path.name.startswith(_OTHER_TASKS) or not head(path):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b'"file_name"') >= 0


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    if path.name.startswith(_OTHER_TASKS):
        return False
    check_is_text(path)
    start = head(path)
    if start.lstrip().startswith(b"[") or not (is_near or _SECTION.search(start)):
        return False
    return read_json(path).keys() >= {"images", "annotations"}


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    return gather_stills((still for path in paths for still in _stills(path, tree.relative(path))), tree)


def _stills(path: Path, place: str) -> Iterator[Still]:
    try:
        content = TypeAdapter(_File).validate_json(read_text(path), context=path)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", {part}" for part in first["loc"])
        raise InputError(f"{path}{place}: {first['msg']}. It must be whole COCO JSON, with boxes.") from error
    names = {str(category["id"]): category["name"] for category in content["categories"]}
    images = {str(image["id"]): image for image in content["images"]}
    if len(images) < len(content["images"]):
        raise InputError(f"{path}: two images have the same id, so their boxes cannot be told apart. Renumber them.")
    found = defaultdict(list)
    for number, each in enumerate(content["annotations"]):
        image, category = str(each["image_id"]), str(each["category_id"])
        if image not in images or category not in names:
            raise InputError(f"{path}, annotations, {number}: image {image} or category {category} is not listed.")
        more = each["attributes"] if isinstance(each.get("attributes"), dict) else {}
        flaw = first_flaw(each.get("iscrowd"), each.get("ignore"), more.get("difficult"), more.get("occluded"))
        found[image].append(
            Annotation(names[category], Box(*each["bbox"]), flaw=flaw, outline=each.get("segmentation"))
        )
    # Label Studio draws on a photo as its EXIF turns it, but writes the size that the pixels are stored in.
    as_shown = isinstance(content.get("info"), dict) and content["info"].get("contributor") == "Label Studio"
    video_names = _video_names(content)
    for key, entry in images.items():
        size = entry.get("width") or 0, entry.get("height") or 0
        video = _video(entry, video_names, place)
        yield Still(entry["file_name"], size, found[key], path, place, video=video, as_shown=as_shown)


def _video_names(content: _File) -> dict[str, str]:
    """By id, from the list `videos` that data sets for tracking add."""
    videos = content["videos"] if isinstance(content.get("videos"), list) else []
    return {
        str(video.get("id")): str(video.get("name") or video.get("file_name") or "")
        for video in videos
        if isinstance(video, dict)
    }


def _video(image: _Image, names: dict[str, str], place: str) -> str:
    """Each file numbers its videos anew, so a mere number says nothing of another file's."""
    for key in ("video_name", "video_id", "video", "seq_id"):
        video = image.get(key)
        if video not in (None, "", -1):
            return names.get(str(video)) or (f"{place}, video {video}" if str(video).isdigit() else str(video))
    return ""


READER = Reader(suffixes=(".json",), recognises=recognises, resembles=resembles, read=read)
