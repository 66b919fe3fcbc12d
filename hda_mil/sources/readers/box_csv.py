"""A table with a row for each box. Its columns are known by their names alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.files import head
from hda_mil.formats.table import Table, find_header, read_table
from hda_mil.geometry import Box
from hda_mil.records import Annotation, Footage, first_flaw
from hda_mil.sources.clips import gather_clip
from hda_mil.sources.stills import Still, gather_stills
from hda_mil.sources.tree import Tree, numbered_pictures

_NAMES = {
    "picture": "filename file image imagename imagefile imagepath filepath path picture img imageid",
    "frame": "frame frameid framenumber frameno frameindex",
    "sequence": "sequence video videoname camera clip",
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
    "split": "split subset",
}
_SHAPES: dict[tuple[str, ...], Callable[..., Box]] = {
    ("left", "top", "right", "bottom"): Box.from_corners,
    ("left", "top", "width", "height"): Box,
    ("centre x", "centre y", "width", "height"): Box.from_centre,
}
_HEADER = "filename or frame, and either xmin, ymin, xmax, ymax or x, y, width, height; they are never guessed"


def recognises(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv"):
        return False
    whole_lines = head(path).decode(errors="replace").replace('"', "").replace("\r", "\n")
    return bool(find_header(path, whole_lines, lambda names: _is_header(names) and "bagid" not in names))


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    stills: list[Still] = []
    clips: list[Footage] = []
    for path in paths:
        table = read_table(path, _is_header, _HEADER)
        columns = _columns(table.columns)
        columns |= _class_column(table, columns, tree.settings.classes)
        if "picture" not in columns and not all(
            cell.strip("-.,0123456789") == "" for cell in table.texts(columns["frame"])
        ):
            columns["picture"] = columns.pop("frame")
        if "picture" in columns:
            stills += _stills(table, columns, tree)
        else:
            clips += _clips(table, columns, tree)
    return clips + (gather_stills(stills, tree) if stills else [])


def _columns(names: Collection[str]) -> dict[str, str]:
    """The heading that plays each role."""
    found = {role: [name for name in spellings.split() if name in names] for role, spellings in _NAMES.items()}
    return {role: headings[0] for role, headings in found.items() if headings}


def _class_column(table: Table, columns: dict[str, str], classes: tuple[str, ...]) -> dict[str, str]:
    """Under any other heading, it shows by its name or by holding a wanted class. Without one, all boxes are wanted."""
    wanted = set(map(str.casefold, classes))
    for name, cells in table.columns.items():
        if "label" not in columns and name not in columns.values():
            holds_a_class = any(cell.strip().casefold() in wanted for cell in set(cells))
            if holds_a_class or any(word in name for word in ("class", "label", "categ")):
                return {"label": name}
    return {}


def _is_header(names: Collection[str]) -> bool:
    roles = _columns(names).keys()
    return bool(roles & {"picture", "frame"}) and any(roles >= set(shape) for shape in _SHAPES)


def _annotations(table: Table, columns: dict[str, str], tree: Tree) -> Iterator[Annotation | None]:
    """One for each row. A row without a box says that its picture was looked at."""
    shape = next(shape for shape in _SHAPES if columns.keys() >= set(shape))
    rows = list(zip(*(table.numbers(columns[role]) for role in shape), strict=True))
    labels, tracks, *flags = (
        _texts(table, columns, role) for role in ("label", "track", "crowd", "ignored", "difficult", "occluded")
    )
    visible = table.numbers(columns["visibility"]) if "visibility" in columns else [None] * len(rows)
    if max(filter(None, visible), default=0) > 1:
        raise InputError(f"{table.path}: visibility goes above 1. Give it as a share from 0 to 1.")
    for line, row, label, track, share, *marks in zip(table.lines, rows, labels, tracks, visible, *flags, strict=True):
        if not any(row):
            yield None
            continue
        if None in row or ("label" in columns and not label):
            raise InputError(f"{table.path}, line {line}: the box lacks a number or its class. Fill it in.")
        if "right" in shape and (row[2] < row[0] or row[3] < row[1]):
            raise InputError(
                f"{table.path}, line {line}: the far corner comes first. If those are sizes, name them width, height."
            )
        flaw = first_flaw(*marks) or first_flaw(occluded=share is not None and share < tree.settings.min_visibility)
        yield Annotation(label or tree.settings.classes[0], _SHAPES[shape](*row), track or None, flaw)


def _stills(table: Table, columns: dict[str, str], tree: Tree) -> list[Still]:
    # Beside corners, `width` and `height` are the picture's, as TensorFlow has it, unless they repeat the box's.
    roles = (
        ("picture width", "picture height")
        if "picture width" in columns or "right" not in columns
        else ("width", "height")
    )
    sizes = zip(*(table.numbers(columns[r]) if r in columns else [None] * len(table.lines) for r in roles), strict=True)
    stills: dict[str, Still] = {}
    rows = zip(
        *(_texts(table, columns, role) for role in ("sequence", "picture", "split")),
        sizes,
        _annotations(table, columns, tree),
        strict=True,
    )
    for folder, name, split, (width, height), found in rows:
        is_the_boxes = found and width and height and abs(width - found.box.width) + abs(height - found.box.height) <= 2
        size = None if is_the_boxes else (round(width or 0), round(height or 0))
        name = f"{folder}/{name}" if folder else name
        still = stills.setdefault(f"{name} {split}", Still(name, size, [], table.path, split or table.path.stem))
        still.annotations.extend(filter(None, [found]))
    return list(stills.values())


def _clips(table: Table, columns: dict[str, str], tree: Tree) -> Iterator[Footage]:
    boxes: dict[str, dict[int, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    splits: dict[str, str] = {}
    first = tree.settings.first_frame
    rows = zip(
        *(_texts(table, columns, role) for role in ("sequence", "split")),
        table.integers(columns["frame"]),
        _annotations(table, columns, tree),
        strict=True,
    )
    for name, split, frame, found in rows:
        if frame < (first or 0):
            raise InputError(
                f"{table.path}: has frame {frame}, and its frames count from {first or 0}. Set source.first_frame."
            )
        if splits.setdefault(name, split) != split:
            raise InputError(f"{table.path}: sequence {name!r} is in two splits. A video may be in only one.")
        boxes[name][frame - (first or 0)].extend(filter(None, [found]))
    from_0 = any(0 in frames for frames in boxes.values())
    for name, frames in boxes.items():
        pixels = tree.footage(name or table.path.stem, table.path, alone=len(boxes) == 1)
        if first is None and not from_0 and pixels.is_dir() and 0 not in numbered_pictures(pixels):
            raise InputError(
                f"{pixels}: its pictures count from 1, and {table.path.name} may count from 0 or from 1. Set "
                "source.first_frame to the number that the table gives the first picture."
            )
        title = name.removesuffix(pixels.suffix) or table.path.stem
        yield gather_clip(title, frames, pixels, [table.path], tree, looked_at=None, split=splits[name])


def _texts(table: Table, columns: dict[str, str], role: str) -> list[str]:
    return table.texts(columns[role]) if role in columns else [""] * len(table.lines)
