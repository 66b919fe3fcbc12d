"""Pascal VOC: an XML file for each picture, with pixels counted from 1 and both corners included."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Footage, first_flaw
from hda_mil.errors import InputError
from hda_mil.formats.annotations.xml import has_tag, number, read_xml
from hda_mil.sources.readers.base import Reader
from hda_mil.sources.readers.voc_lists import read_lists
from hda_mil.sources.sequences.stills import Still, gather_stills
from hda_mil.sources.tree import Tree


def recognises(path: Path) -> bool:
    return has_tag(path, "annotation")


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    """It is named like a picture, or has objects. One that is near and cannot be parsed is refused here."""
    return tree.has_picture(path.stem) or (is_near and read_xml(path).find(".//bndbox") is not None)


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    splits, lists = read_lists(paths, tree)
    return gather_stills((_still(path, tree, splits.get(path, "")) for path in paths), tree, also_read=lists)


def _still(path: Path, tree: Tree, split: str) -> Still:
    root = read_xml(path)
    if root.tag != "annotation" and root.find("object") is None:
        raise InputError(f"{path}: starts with <{root.tag}>, and VOC with <annotation>. Export it again, or remove it.")
    name = _picture_name((root.findtext("filename") or "").strip(), path, tree)
    width, height = (int(number(path, tag, root.findtext(f"size/{tag}") or "0")) for tag in ("width", "height"))
    found = [_annotation(path, each) for each in root.findall("object")]  # a `part` is no object
    if not found and root.find(".//bndbox") is not None:
        raise InputError(f"{path}: has a box outside any <object>, so it is not VOC. Export it again, or remove it.")
    return Still(name, (width, height), found, path, split)


def _picture_name(written: str, path: Path, tree: Tree) -> str:
    """`JPEGImages` has the same subfolders as `Annotations`, which tells namesakes apart."""
    name = written
    if Path(written).stem != path.stem and tree.has_picture(path.stem):  # the files were renamed after labelling
        name = path.stem
    folder, is_mirrored = re.subn("(^|/)annotations(/|$)", r"\1jpegimages\2", tree.relative(path.parent).lower())
    if is_mirrored and "/" not in name and tree.picture(f"{folder}/{name}", path):
        return f"{folder}/{name}"
    return name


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


READER = Reader(suffixes=(".xml",), recognises=recognises, resembles=resembles, read=read)
