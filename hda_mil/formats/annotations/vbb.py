"""Dollár's video bounding box text, in which HDA's annotations come."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.geometry import Box
from hda_mil.core.records import MAX_FRAMES
from hda_mil.errors import InputError
from hda_mil.system.files import read_text

_ORIGIN = 0.5  # the file's coordinates of the frame's top left corner

_COUNTS = re.compile(r"nFrame\s*=\s*(\d{1,18})\s+n\s*=\s*(\d{1,18})", re.IGNORECASE)
_TRACK = re.compile(r"lbl\s*=\s*'([^']*)'\s+str\s*=\s*(\d{1,18})\s+end\s*=\s*(\d{1,18})\b.*", re.IGNORECASE)
_LIST = re.compile(r"(\w+)\s*=\s*\[([^\]]*)\]")
_LISTS = ("pos", "posv", "occl", "lock")

_Line = tuple[str, str]  # where it is, for messages, and its text


class Track(NamedTuple):
    """One object's boxes in consecutive frames, the first of which is `start`, counted from 0."""

    label: str
    start: int
    boxes: list[Box]
    occluded: list[bool]


def read_vbb(path: Path) -> tuple[int, list[Track]]:
    """The number of frames, and the tracks."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = ((f"{path}, line {number}", text.strip()) for number, text in numbered if text.strip())
    counts = next((match for _, text in lines if (match := _COUNTS.fullmatch(text))), None)
    if counts is None:
        raise InputError(f"{path}: has no line 'nFrame=… n=…', so it is cut off or is not vbb text.")
    n_frames, n_tracks = int(counts[1]), int(counts[2])
    if n_frames > MAX_FRAMES:
        raise InputError(f"{path}: counts {n_frames:,} frames, over the limit of {MAX_FRAMES:,}. Split the video.")
    tracks = [_read_track(line, lines, n_frames) for line in lines if line[1][:3].lower() == "lbl"]
    if len(tracks) != n_tracks:
        raise _damaged(str(path), f"announces {n_tracks} tracks but holds {len(tracks)}")
    return n_frames, tracks


def _read_track(heading: _Line, lines: Iterator[_Line], n_frames: int) -> Track:
    place, text = heading
    if not (match := _TRACK.fullmatch(text)):
        raise _damaged(place, "expected lbl='…' str=… end=…")
    first, last = int(match[2]), int(match[3])
    if not 1 <= first <= last <= n_frames:
        raise _damaged(place, f"frames {first} to {last} are not within 1 to {n_frames}")
    length = last - first + 1
    lists = {name: _read_list(name, next(lines, heading)) for name in _LISTS}
    corners = _numbers(lists["pos"], 4 * length)
    boxes = [
        Box(x - _ORIGIN, y - _ORIGIN, max(width, 0), max(height, 0))  # clipping to the frame can leave less than 0
        for x, y, width, height in zip(*(corners[i::4] for i in range(4)), strict=True)
    ]
    return Track(match[1], first - 1, boxes, [flag != 0 for flag in _numbers(lists["occl"], length)])


def _read_list(name: str, line: _Line) -> _Line:
    place, text = line
    match = _LIST.fullmatch(text)
    if not match or match[1].lower() != name:
        raise _damaged(place, f"the track lacks a whole {name}=[…]")
    return place, match[2]


def _numbers(line: _Line, expected: int) -> list[float]:
    place, text = line
    try:
        numbers = [float(word) for word in text.replace(";", " ").split()]
    except ValueError as error:
        raise _damaged(place, str(error)) from error
    if len(numbers) != expected or not math.isfinite(sum(numbers)):
        raise _damaged(place, f"expected {expected} finite numbers among the {len(numbers)} here")
    return numbers


def _damaged(place: str, cause: str) -> InputError:
    return InputError(f"{place}: {cause}. The file is cut off or damaged; copy it again.")


def render_vbb(n_frames: int, tracks: list[Track]) -> str:
    lines = ["% vbb version=1.400000", f"nFrame={n_frames} n={len(tracks)}", "log=[]"]
    for label, start, boxes, occluded in tracks:
        lines += [
            "",
            "-" * 35,
            f"lbl='{label}' str={start + 1} end={start + len(boxes)} hide=0",
            "pos =[" + "".join(f"{x + _ORIGIN:f} {y + _ORIGIN:f} {w:f} {h:f}; " for x, y, w, h in boxes) + "]",
            "posv=[" + "0 0 0 0; " * len(boxes) + "]",
            "occl=[" + "".join(f"{flag:d} " for flag in occluded) + "]",
            "lock=[" + "0 " * len(boxes) + "]",
        ]
    return "\n".join(lines) + "\n"
