"""COCO's JSON for object detection."""

import mmap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired

from pydantic import FiniteFloat, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from hda_mil.errors import InputError
from hda_mil.files import read_text
from hda_mil.geometry import Box
from hda_mil.records import Annotation, Footage, first_flaw
from hda_mil.sources.stills import Still, gather_stills
from hda_mil.sources.tree import Tree


class _Image(TypedDict):
    id: int | str
    file_name: str
    width: NotRequired[int]
    height: NotRequired[int]


class _Object(TypedDict):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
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


def recognises(path: Path) -> bool:
    others = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")  # COCO's other tasks
    if path.suffix.lower() != ".json" or path.name.startswith(others) or not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b'"file_name"') >= 0


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    return gather_stills((still for path in paths for still in _stills(path, tree.relative(path))), tree)


def _stills(path: Path, split: str) -> Iterator[Still]:
    try:
        content = TypeAdapter(_File).validate_json(read_text(path))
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
        found[image].append(Annotation(names[category], Box(*each["bbox"]), flaw=flaw))
    for key, entry in images.items():
        yield Still(entry["file_name"], (entry.get("width", 0), entry.get("height", 0)), found[key], path, split)
