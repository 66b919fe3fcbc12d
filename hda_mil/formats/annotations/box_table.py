"""A table with a row for each box. Its columns are known by their names alone."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.geometry import Box
from hda_mil.core.records import Flaw, Size, first_flaw
from hda_mil.errors import InputError
from hda_mil.formats.table import TextTable, column_name, find_header, read_table, split_rows
from hda_mil.system.files import head, read_text

_NAMES = {
    "picture": "filename file image imagename imagefile imagepath filepath path picture img imageid",
    "frame": "frame frameid framenumber frameno frameindex",
    "sequence": "sequence video videoname camera clip videoid videofile videofilename videopath sourcevideo "
    "sequenceid sequencename seqid seqname clipid clipname cameraid",
    "label": "class label classname category categoryname labelname type name classid categoryid labelid",
    "track": "track trackid objectid personid",
    "left": "x xmin x1 left xtl bbleft bboxx",
    "top": "y ymin y1 top ytl bbtop bboxy",
    "right": "xmax x2 right xbr",
    "bottom": "ymax y2 bottom ybr",
    "width": "w boxwidth bbwidth bboxwidth bboxw width",
    "height": "h boxheight bbheight bboxheight bboxh height",
    "centre x": "cx xc xcenter xcentre centerx centrex",
    "centre y": "cy yc ycenter ycentre centery centrey",
    "picture width": "imagewidth imgwidth",
    "picture height": "imageheight imgheight",
    "crowd": "crowd iscrowd isgroupof",
    "ignored": "ignore ignored isignored",
    "difficult": "difficult isdifficult",
    "occluded": "occluded isoccluded occlusion",
    "visibility": "visibility",
    "split": "split subset partition set",
}
_SHAPES: dict[tuple[str, ...], Callable[..., Box]] = {
    ("left", "top", "right", "bottom"): Box.from_corners,
    ("left", "top", "width", "height"): Box,
    ("centre x", "centre y", "width", "height"): Box.from_centre,
}
_FLAWS = ("crowd", "ignored", "difficult", "occluded")
_HEADER = (
    "filename or frame, and either xmin, ymin, xmax, ymax or x, y, width, height; they are never guessed. "
    "A table of picture labels needs filename and label"
)


class BoxRow(NamedTuple):
    """Text that the table lacks is empty. A row without a box says that its picture or frame was looked at."""

    sequence: str
    picture: str
    frame: int | None
    split: str
    label: str
    track: str
    box: Box | None
    flaw: Flaw | None
    visibility: float | None
    picture_size: Size | None


def has_box_header(path: Path) -> bool:
    start = head(path).decode(errors="replace").replace('"', "").replace("\r", "\n")
    return bool(find_header(path, start, lambda names: _is_header(names) and "bagid" not in names))


def names_pictures(names: Collection[str]) -> bool:
    """Whether one of these headings is that of a column of pictures or frames."""
    return bool(_headings(names).keys() & {"picture", "frame"})


def read_box_table(path: Path, classes: Collection[str]) -> list[BoxRow]:
    """`classes` help to find a class column that has an unknown heading."""
    table = _by_role(read_table(path, _is_header, _HEADER), classes)
    _check_last_row(table)
    texts = {role: _texts(table, role) for role in ("sequence", "picture", "split", "label", "track", *_FLAWS)}
    frames = [None] * len(table.lines) if "picture" in table.columns else table.integers("frame")
    boxes, visibilities = _boxes(table), _numbers(table, "visibility")
    if max(filter(None, visibilities), default=0) > 1:
        raise InputError(f"{path}: visibility goes above 1. Give it as a share from 0 to 1.")
    rows = []
    for i, size in enumerate(_picture_sizes(table, boxes)):
        if boxes[i] and "label" in table.columns and not texts["label"][i]:
            raise InputError(f"{path}, line {table.lines[i]}: the box lacks its class. Fill it in.")
        row = BoxRow(
            sequence=texts["sequence"][i],
            picture=texts["picture"][i],
            frame=frames[i],
            split=texts["split"][i],
            label=texts["label"][i],
            track=texts["track"][i],
            box=boxes[i],
            flaw=first_flaw(*(texts[flaw][i] for flaw in _FLAWS)),
            visibility=visibilities[i],
            picture_size=size,
        )
        rows.append(row)
    return rows


def _check_last_row(table: TextTable) -> None:
    """Refuse a last row that is cut off. Without its box, it would be read as a picture with nothing in it."""
    text = read_text(table.path)
    if text.endswith("\n"):
        return
    rows = split_rows(table.path, text, table.separator)
    *earlier, last = [len(row) for line, row in rows if line >= table.lines[0]]
    if earlier and last < min(earlier):
        raise InputError(
            f"{table.path}, line {table.lines[-1]}: the file ends in the middle of a row. Copy it again or, if "
            "the row is whole, end it with a line break."
        )


def _headings(names: Collection[str]) -> dict[str, str]:
    """The heading that plays each role."""
    found = {role: [name for name in spellings.split() if name in names] for role, spellings in _NAMES.items()}
    return {role: headings[0] for role, headings in found.items() if headings}


def _is_header(names: Collection[str]) -> bool:
    roles = _headings(names).keys()
    return names_pictures(names) and any(roles >= set(shape) for shape in _SHAPES)


def _by_role(table: TextTable, classes: Collection[str]) -> TextTable:
    """The table with its columns named for their roles."""
    headings, wanted = _headings(table.columns), set(map(str.casefold, classes))
    for name in [name for name in table.columns if name not in headings.values()]:
        holds_a_class = any(cell.strip().casefold() in wanted for cell in set(table.columns[name]))
        if holds_a_class or any(word in name for word in ("class", "label", "categ")):
            headings.setdefault("label", name)
    if "picture" not in headings and any(cell.strip("-., 0123456789") for cell in table.columns[headings["frame"]]):
        headings["picture"] = headings.pop("frame")  # a frame that is no number is a file's name
    return replace(table, columns={column_name(role): table.columns[name] for role, name in headings.items()})


def _boxes(table: TextTable) -> list[Box | None]:
    shape = next(shape for shape in _SHAPES if table.columns.keys() >= set(map(column_name, shape)))
    boxes: list[Box | None] = []
    for line, *numbers in zip(table.lines, *map(table.numbers, shape), strict=True):
        if any(numbers) and None in numbers:
            raise InputError(f"{table.path}, line {line}: the box lacks a number. Fill it in.")
        box = _SHAPES[shape](*numbers) if any(numbers) else None
        boxes.append(box)
        if box and "right" in shape and min(box.width, box.height) < 0:
            raise InputError(
                f"{table.path}, line {line}: the far corner comes first. If those are sizes, name them width, height."
            )
    return boxes


def _picture_sizes(table: TextTable, boxes: list[Box | None]) -> Iterator[Size | None]:
    """The size of each row's picture, where the table gives it.

    TensorFlow's tables give a box by its corners, and use `width` and `height` for the picture. Other tables repeat
    the box's size there, so a size that equals the box's is not used.
    """
    if "right" in table.columns and "picturewidth" not in table.columns:
        widths, heights = _numbers(table, "width"), _numbers(table, "height")
    else:
        widths, heights = _numbers(table, "picture width"), _numbers(table, "picture height")
    for box, width, height in zip(boxes, widths, heights, strict=True):
        if not width or not height or _is_size_of(box, width, height):
            yield None
        else:
            yield round(width), round(height)


def _is_size_of(box: Box | None, width: float, height: float) -> bool:
    """Allowing a pixel each way, since tools differ on whether the far edge counts."""
    return box is not None and abs(width - box.width) + abs(height - box.height) <= 2


def _texts(table: TextTable, role: str) -> list[str]:
    return table.texts(role) if role in table.columns else [""] * len(table.lines)


def _numbers(table: TextTable, role: str) -> list[float | None]:
    return table.numbers(role) if column_name(role) in table.columns else [None] * len(table.lines)
