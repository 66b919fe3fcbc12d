"""Refusing annotation files that hold no text, so that a damaged file is not taken for one without boxes."""

import codecs
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.system.files import head, read_text


def is_blank(path: Path) -> bool:
    return not head(path).removeprefix(codecs.BOM_UTF8).strip()


def is_text(path: Path) -> bool:
    return not is_blank(path) and b"\0" not in head(path)


def check_is_text(path: Path) -> None:
    if is_blank(path):
        raise InputError(f"{path}: is empty, so what it should say is not known. Copy it again, or remove it.")
    if not is_text(path):
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8, or remove it.")


def read_lines(path: Path) -> list[str]:
    """A list of classes or pictures, which may not be empty."""
    check_is_text(path)
    return [line.strip() for line in read_text(path).strip().split("\n")]
