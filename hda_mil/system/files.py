"""Reading text, writing whole files and taking checksums."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from hda_mil.errors import InputError, NotFoundError

MAX_TEXT_BYTES = 2**31


def check_text_size(path: Path) -> None:
    if not path.is_file():
        raise NotFoundError(f"{path}: no such file.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES >> 30} GiB for a text file. Split it.")


def head(path: Path) -> bytes:
    """Enough of a file to tell its format; nothing, of a pipe or a broken link."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without a byte-order mark and with plain line ends."""
    check_text_size(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8 text. Save the file as UTF-8.") from error


def read_json(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error}). Is it cut off?") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds a JSON {type(content).__name__} where an object is expected.")
    return content


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """A failed write names no file by itself."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or os.fspath(path)
        raise


def partial_name(path: Path) -> Path:
    """The hidden name under which a file is written, until it is whole."""
    return path.with_name(f".{path.name}.partial")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_name(path)
    try:
        with blamed_on(path), partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_folder(path: Path) -> Iterator[Path]:
    """`writing`, for a folder that does not exist yet."""
    partial = partial_name(path)
    shutil.rmtree(partial, ignore_errors=True)  # left by a crash
    try:
        partial.mkdir(parents=True)
        with blamed_on(path):
            yield partial
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write(path: Path, content: bytes | str) -> None:
    with writing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def checksum(content: Path | bytes) -> str:
    """SHA-256, in hexadecimal."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A checksum of JSON-like values."""
    return checksum(json.dumps(values, sort_keys=True).encode())


def check_version(path: Path, found: object, supported: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path}: has no format version, so it is damaged or hda-mil did not write it.")
    if found > supported:
        raise InputError(
            f"{path}: has format version {found}, and this release reads up to {supported}. Upgrade hda-mil."
        )
