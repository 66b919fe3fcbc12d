"""labelme: a JSON file of shapes for each picture."""

import math
import posixpath
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from hda_mil.core.geometry import EVERYWHERE, Box
from hda_mil.core.outlines import Outline
from hda_mil.core.records import ANY_CLASS, Annotation, Footage, first_flaw
from hda_mil.errors import InputError
from hda_mil.formats.outlines.bitmaps import EmbeddedPicture
from hda_mil.formats.outlines.holes import WithHoles
from hda_mil.formats.outlines.polygons import Polygons, ellipse
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.text import check_is_text
from hda_mil.sources.tree import Tree
from hda_mil.system.files import head, read_json, read_text

_KEY = re.compile(rb'"(shapes"\s*:\s*\[|(imagePath|imageData)"\s*:)')
_IGNORE = "__ignore__"  # labelme's labels for a region of unknown class, and for one that is cut out of earlier shapes
_BACKGROUND = "_background_"

_Coordinate = Annotated[float, Field(gt=-1e6, lt=1e6)]


class _Shape(BaseModel):
    label: str
    points: list[tuple[_Coordinate, _Coordinate]]
    shape_type: str | None = None
    flags: dict[str, Any] | None = None
    mask: str | None = None


class _File(BaseModel):
    shapes: list[_Shape]
    picture: str | None = Field(default=None, alias="imagePath")
    width: int | None = Field(default=None, alias="imageWidth")
    height: int | None = Field(default=None, alias="imageHeight")


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".json" and bool(_KEY.search(head(path)))


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    """It is named like a picture. One that cannot be parsed is refused here."""
    if not tree.has_picture(path.stem):
        return False
    check_is_text(path)
    return "shapes" in read_json(path)


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    return gather_stills((_still(path, tree) for path in paths), tree)


def _still(path: Path, tree: Tree) -> Still:
    try:
        content = _File.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", {part}" for part in first["loc"])
        raise InputError(f"{path}{place}: {first['msg']}. Save it again with labelme.") from error
    size = content.width or 0, content.height or 0
    name = _picture_name(path, content.picture or "", tree)
    return Still(name, size, _annotations(path, content.shapes), path, tree.relative(path.parent), as_shown=True)


def _picture_name(path: Path, written: str, tree: Tree) -> str:
    """The file's own name comes first, because renaming a picture and its file leaves the old name inside."""
    name = posixpath.normpath(posixpath.join(tree.relative(path.parent), written.replace("\\", "/")))
    is_renamed = Path(name).stem.lower() != path.stem.lower() and tree.has_picture(path.stem)
    return tree.relative(path.with_suffix("")) if is_renamed or not written else name


def _annotations(path: Path, shapes: list[_Shape]) -> list[Annotation]:
    found: list[Annotation] = []
    for shape in shapes:
        annotation = _annotation(path, shape)
        if shape.label == _IGNORE:
            found.append(annotation._replace(label=ANY_CLASS, flaw="ignored"))
        elif shape.label != _BACKGROUND:
            found.append(annotation)
        elif annotation.flaw is None:
            found = [_cut(path, earlier, annotation) for earlier in found]
    return found


def _annotation(path: Path, shape: _Shape) -> Annotation:
    """A shape without an area does not say how far its object reaches, so none of its picture is background."""
    kind, count = shape.shape_type or "polygon", len(shape.points)
    numbers = [number for point in shape.points for number in point]
    flags = {name.lower(): value for name, value in (shape.flags or {}).items()}
    crowd = flags.get("crowd") or flags.get("iscrowd")
    flaw = first_flaw(crowd, flags.get("ignore"), flags.get("difficult"), flags.get("occluded"))
    if kind == "rectangle" and count >= 2:
        return Annotation(shape.label, Box.around(numbers), flaw=flaw)
    if kind == "polygon" and count >= 3:
        return Annotation(shape.label, Box.around(numbers), flaw=flaw, outline=Polygons.of(path, [numbers]))
    if kind == "circle" and count == 2:
        radius = math.dist(*shape.points)
        numbers = ellipse(*shape.points[0], radius, radius)
        return Annotation(shape.label, Box.around(numbers), flaw=flaw, outline=Polygons.of(path, [numbers]))
    if kind == "mask" and count == 2:
        left, top, width, height = map(int, Box.around(list(map(int, numbers))))
        box = Box(left, top, width + 1, height + 1)  # the second point is the last pixel
        return Annotation(shape.label, box, flaw=flaw, outline=EmbeddedPicture(path, left, top, shape.mask or ""))
    return Annotation(shape.label, EVERYWHERE, flaw="ignored")


def _cut(path: Path, found: Annotation, hole: Annotation) -> Annotation:
    if found.box == EVERYWHERE or not found.box.touches(hole.box):
        return found
    whole = _outline(path, found)
    earlier = whole if isinstance(whole, WithHoles) else WithHoles(whole, ())
    return found._replace(outline=WithHoles(earlier.whole, (*earlier.holes, _outline(path, hole))))


def _outline(path: Path, found: Annotation) -> Outline:
    box = found.box
    return found.outline or Polygons.of(
        path, [[box.x, box.y, box.right, box.y, box.right, box.bottom, box.x, box.bottom]]
    )


READER = Reader(suffixes=(".json",), recognises=recognises, resembles=resembles, read=read, is_often_converted=True)
