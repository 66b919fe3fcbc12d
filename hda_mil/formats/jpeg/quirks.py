"""Rewriting a JPEG so that libjpeg has nothing harmless left to warn of. The pixels stay the same.

| libjpeg's warning | here |
|---|---|
| invalid SOS parameters, unknown JFIF revision, unknown Adobe transform | set to what libjpeg assumes anyway |
| bad ICC marker | the profile is dropped, since it is never applied |
| extraneous bytes before a marker | dropped from the header; from a scan only if they are padding |
| premature end of file | the end marker is added, and a picture that is cut off then lacks data |
| premature end of data, bad code, wrong restart marker, inconsistent progression | left: pixels are lost |
"""

import re
import struct
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
import simplejpeg

from hda_mil.formats.jpeg.scan import Codes, huffman_codes, without_padding

_START, _END = b"\xff\xd8", b"\xff\xd9"
_HUFFMAN_TABLES, _SCAN, _RESTART_INTERVAL = 0xC4, 0xDA, 0xDD
_JFIF, _ICC, _ADOBE = 0xE0, 0xE2, 0xEE
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_ALL_COEFFICIENTS = b"\x00\x3f\x00"

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_RESTART = re.compile(rb"(\xff[\xd0-\xd7])")
_FEW_ZEROS_AT_END = re.compile(rb"(?<=[^\x00\xff])\x00{1,64}\Z")


class _Segment(NamedTuple):
    marker: int
    body: bytes
    following: bytes
    """The bytes up to the next segment: the data of a scan, and otherwise none in a tidy file."""

    def render(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body + self.following


def without_quirks(content: bytes) -> bytes:
    """The same picture in tidy form. Damage is left in place, for the decoder to report."""
    try:
        return _tidy(content)
    except (LookupError, ValueError, ZeroDivisionError, struct.error):  # a header that makes no sense
        return content


def _tidy(content: bytes) -> bytes:
    segments = list(_segments(content))
    first_scan = [segment.marker for segment in segments].index(_SCAN)
    header = [_tidy_header(segment) for segment in segments[:first_scan] if segment.marker != _ICC]
    rest = segments[first_scan:]
    frame = next((segment.body for segment in header if segment.marker in _SEQUENTIAL_FRAMES), None)
    if frame:
        rest = [_as_sequential(segment) for segment in rest]

    if frame and rest[0].body[0] == frame[5]:  # one scan holds every component, so nothing after it matters
        rest = [_without_padding(rest[0], frame, header)]
    elif _END in content[content.rindex(rest[-1].following) :]:
        # Here long padding cannot be told from a scan that was wiped out.
        rest = [segment._replace(following=_FEW_ZEROS_AT_END.sub(b"", segment.following)) for segment in rest]
    else:
        return content  # whole scans may be missing
    return _START + b"".join(segment.render() for segment in header + rest) + _END


def _segments(content: bytes) -> Iterator[_Segment]:
    marker = _MARKER.search(content, len(_START))
    while marker and marker[0] != _END:
        start = marker.end()
        end = start + int.from_bytes(content[start : start + 2])
        next_marker = _MARKER.search(content, end)
        following = content[end : next_marker.start() if next_marker else None]
        yield _Segment(marker[0][1], content[start + 2 : end], following)
        marker = next_marker


def _tidy_header(segment: _Segment) -> _Segment:
    body = segment.body
    if segment.marker == _JFIF and body.startswith(b"JFIF\0"):
        body = body[:5] + b"\x01" + body[6:]  # the major revision
    if segment.marker == _ADOBE and body.startswith(b"Adobe") and body[11:12] > b"\x02":
        body = body[:11] + b"\x01" + body[12:]  # the colours are YCbCr
    return _Segment(segment.marker, body, b"")


def _as_sequential(segment: _Segment) -> _Segment:
    if segment.marker != _SCAN:
        return segment
    return segment._replace(body=segment.body[:-3] + _ALL_COEFFICIENTS)


def _without_padding(scan: _Segment, frame: bytes, header: list[_Segment]) -> _Segment:
    """A scan is a row of units, each a few blocks of 8 × 8, and restart markers may cut it into intervals."""
    height, width, components = struct.unpack_from(">HHB", frame, 1)
    sampling = [divmod(factors, 16) for factors in frame[7::3]] if components > 1 else [(1, 1)]
    unit_width = 8 * max(across for across, _ in sampling)
    unit_height = 8 * max(down for _, down in sampling)
    units = ceil(width / unit_width) * ceil(height / unit_height)

    tables = _huffman_tables(header)
    blocks = []
    for (across, down), choice in zip(sampling, scan.body[2:-3:2], strict=True):
        dc_table, ac_table = divmod(choice, 16)
        blocks += [(tables[dc_table], tables[16 + ac_table])] * (across * down)
    if len(blocks) > 10:  # the most that the standard allows
        return scan
    codes = np.array(blocks)

    bodies = {segment.marker: segment.body for segment in header}
    interval = int.from_bytes(bodies.get(_RESTART_INTERVAL, b"")) or units
    pieces = _RESTART.split(scan.following)  # data, marker, data, …
    for place, first_unit in zip(range(0, len(pieces), 2), range(0, units, interval), strict=False):
        left = units - first_unit
        pieces[place] = without_padding(pieces[place], codes, min(interval, left), is_last=left <= interval)
    return scan._replace(following=b"".join(pieces))


def _huffman_tables(header: list[_Segment]) -> dict[int, Codes]:
    """By class and number. Motion JPEG leaves out the standard's tables, which any plain JPEG holds."""
    plain = simplejpeg.encode_jpeg(np.zeros((8, 8, 3), np.uint8))
    tables = {}
    for segment in [*_segments(plain), *header]:
        body = segment.body
        while segment.marker == _HUFFMAN_TABLES and body:
            counts = body[1:17]
            end = 17 + sum(counts)
            tables[body[0]] = huffman_codes(counts, body[17:end])
            body = body[end:]
    return tables
