"""Pascal VOC: an XML file for each picture, with pixels counted from 1 and both corners included."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from hda_mil.errors import InputError
from hda_mil.files import head, read_text
from hda_mil.formats.xml import number, read_xml
from hda_mil.geometry import Box
from hda_mil.records import Annotation, Footage, first_flaw
from hda_mil.sources.stills import Still, gather_stills, part_named
from hda_mil.sources.tree import Tree


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and bool(re.search(rb"<annotation[\s>]", head(path)))


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    folders = dict.fromkeys(path.parent.parent / "ImageSets/Main" for path in paths if path.parent != tree.root)
    lists = []
    for folder in folders:
        names = ("train", "val", "test") if (folder / "train.txt").is_file() else ("trainval", "test")
        lists += [path for name in names if (path := folder / f"{name}.txt").is_file()]
    splits: dict[str, str] = {}
    for path in lists:
        for stem in read_text(path).split():
            if part_named(splits.setdefault(stem, path.stem)) != part_named(path.stem):
                raise InputError(f"{path}: {stem} is in {splits[stem]}.txt as well. Take it out of one.")
    return gather_stills((_still(path, tree, splits.get(path.stem, "")) for path in paths), tree, also_read=lists)


def _still(path: Path, tree: Tree, split: str) -> Still:
    root = read_xml(path)
    name = (root.findtext("filename") or "").strip()
    if Path(name).stem != path.stem and tree.picture(path.stem, path):  # the files were renamed after labelling
        name = path.stem
    width, height = (int(number(path, tag, root.findtext(f"size/{tag}") or "0")) for tag in ("width", "height"))
    found = [_annotation(path, each) for each in root.findall("object")]  # a `part` is no object
    return Still(name, (width, height), found, path, split)


def _annotation(path: Path, element: Element) -> Annotation:
    left, top, right, bottom = (
        number(path, tag, element.findtext(f"bndbox/{tag}")) for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    if not (label := (element.findtext("name") or "").strip()):
        raise InputError(f"{path}: an object has no name. Give it its class.")
    flaw = first_flaw(difficult=element.findtext("difficult"), occluded=element.findtext("occluded"))
    return Annotation(
        label,
        Box.from_corners(min(left, right) - 1, min(top, bottom) - 1, max(left, right), max(top, bottom)),
        flaw=flaw,
    )
