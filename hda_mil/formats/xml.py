"""XML, without entities."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from hda_mil.errors import InputError
from hda_mil.files import check_text_size


def read_xml(path: Path) -> Element:
    check_text_size(path)
    try:
        return ElementTree.fromstring(path.read_bytes())
    except (ParseError, ValueError, LookupError) as error:  # the last two: entities, and unknown encodings
        raise InputError(f"{path}: is cut off, damaged, or declares entities, which are refused ({error}).") from error


def number(path: Path, name: str, text: str | None) -> float:
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e9:
        raise InputError(f"{path}: {name} is {'missing' if text is None else repr(text)}, and must be a number.")
    return value
