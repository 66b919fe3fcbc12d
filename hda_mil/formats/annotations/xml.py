"""XML, without entities."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from hda_mil.errors import InputError
from hda_mil.system.files import check_text_size, head


def has_tag(path: Path, tag: str) -> bool:
    """Whether this is an XML file with such a tag near its start. The zero bytes are those of UTF-16."""
    return path.suffix.lower() == ".xml" and bool(re.search(rf"<{tag}[\s>/]".encode(), head(path).replace(b"\0", b"")))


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
