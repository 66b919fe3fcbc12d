"""Where a video file's chain of chunks breaks.

FFmpeg steps over a broken chunk and carries on, so that the frames after it would take the numbers of the lost ones.
Timestamps cannot show that, since a sound video may have gaps in time too. The file's own structure can.
"""

import re
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

_AVI_CHUNK = re.compile(rb"\d\d(d[bc]|wb|pc|tx|sb|ix|__)|ix\d\d|idx1|indx|JUN[KQ]")

_SEGMENT, _TRACKS, _TRACK, _CLUSTER, _BLOCK_GROUP = 0x18538067, 0x1654AE6B, 0xAE, 0x1F43B675, 0xA0
_TRACK_NUMBER, _CHECKSUM, _BLOCKS = 0xD7, 0xBF, (0xA1, 0xA3)
_PARENTS = (_SEGMENT, _TRACKS, _TRACK, _CLUSTER, _BLOCK_GROUP)
_AMONG_FRAMES = {  # the elements that RFC 9559 allows from the first cluster on
    *(_CLUSTER, 0x114D9B74, 0x1549A966, _TRACKS, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367),  # in a segment
    *(_BLOCK_GROUP, *_BLOCKS, 0xE7, 0x5854, 0xA7, 0xAB, 0xAF),  # in a cluster
    *(0xA2, 0x75A1, 0x9B, 0xFA, 0xFB, 0xFD, 0xA4, 0x75A2, 0x8E, 0xC8),  # in a block group
    *(_CHECKSUM, 0xEC),  # anywhere
}

_TS_SYNC = 0x47
_TS_STRIDES = (188, 192, 204)
_BYTES_AT_ONCE = 1 << 22


def avi_break(path: Path) -> int | None:
    """The place of the first chunk that is cut off or has no proper header."""
    size = path.stat().st_size
    place = 0
    riff_end = 0
    frames_end = 0
    with path.open("rb") as file:
        while place < size:
            file.seek(place)
            head = file.read(12)
            name, length, kind = head[:4], int.from_bytes(head[4:8], "little"), head[8:]
            end = place + 8 + length
            if name == b"RIFF":
                riff_end = end if length else size
            elif place >= riff_end:
                return None  # bytes after the file's own end
            if name == b"LIST" and kind == b"movi":
                frames_end = end if length > 4 else size
            if name == b"RIFF" or (name == b"LIST" and kind in (b"movi", b"rec ")):
                place += 12
            elif place < frames_end and (end > size or not _AVI_CHUNK.fullmatch(name)):
                return place
            else:
                place = end + length % 2
    is_unfinished = frames_end > 0xFFFFFFFF and riff_end == 8 + 0xFFFFFFFF  # written to a pipe, with no lengths
    return size if frames_end > size and not is_unfinished else None


def matroska_break(path: Path) -> int | None:
    """The place of the first element that is cut off, unknown, of no track, or in a cluster with a wrong checksum."""
    size = path.stat().st_size
    tracks = set()
    segment_end = None
    cluster, cluster_start, cluster_end = None, None, None
    with path.open("rb") as file:
        while (place := file.tell()) < (segment_end or size):
            element, length = _element_header(file)
            start = file.tell()
            if element is None or (cluster and element not in _AMONG_FRAMES):
                return place
            end = None if length is None else start + length
            if element == _SEGMENT:
                segment_end = end
            elif element == _CLUSTER:
                cluster, cluster_start, cluster_end = place, start, end
            if element in _PARENTS:
                continue
            if end is None or end > size or (cluster_end and place < cluster_end < end):
                return place
            if element == _TRACK_NUMBER:
                tracks.add(int.from_bytes(file.read(end - start)))
            elif element in _BLOCKS and _variable_integer(file)[0] not in tracks:
                return place
            elif element == _CHECKSUM and place == cluster_start and cluster_end and cluster_end <= size:
                checksum = int.from_bytes(file.read(4), "little")
                if checksum != _crc32(file, cluster_end):
                    return cluster
            file.seek(end)
    return None


def _element_header(file: BinaryIO) -> tuple[int | None, int | None]:
    """The ID, or None if there is no proper header; and the length, or None if the writer left it open."""
    name, name_bits = _variable_integer(file)
    length, length_bits = _variable_integer(file)
    if not name_bits or not length_bits:
        return None, None
    return (1 << name_bits) + name, None if length == (1 << length_bits) - 1 else length


def _variable_integer(file: BinaryIO) -> tuple[int, int]:
    """The value and its number of bits, which is 0 if there is none. Leading zeros count the bytes that follow."""
    first = file.read(1)
    width = 9 - int.from_bytes(first).bit_length()
    content = first + file.read(width - 1)
    if width > 8 or len(content) < width:
        return 0, 0
    return int.from_bytes(content) - (1 << 7 * width), 7 * width


def _crc32(file: BinaryIO, end: int) -> int:
    checksum = 0
    for place in range(file.tell(), end, _BYTES_AT_ONCE):
        checksum = zlib.crc32(file.read(min(_BYTES_AT_ONCE, end - place)), checksum)
    return checksum


def transport_stream_break(path: Path, stream_id: int) -> int | None:
    """The place of the first packet that is cut off, lacks its sync byte, or breaks the video's chain (ITU H.222.0)."""
    with path.open("rb") as file:
        head = file.read(9 * max(_TS_STRIDES))
        grids = ((start, stride) for start in range(max(_TS_STRIDES)) for stride in _TS_STRIDES)
        for place, stride in grids:
            if set(head[place::stride][:8]) == {_TS_SYNC}:
                break
        else:
            return 0
        file.seek(place)
        last_counter = None
        while count := len(content := file.read(_BYTES_AT_ONCE // stride * stride)) // stride:
            packets = np.frombuffer(content, np.uint8, count * stride).reshape(count, stride)
            broken = packets[:, 0] != _TS_SYNC
            is_video = (packets[:, 1] & 0x1F == stream_id // 256) & (packets[:, 2] == stream_id % 256)
            rows = np.flatnonzero(is_video & (packets[:, 3] & 0x10 > 0))  # those with a payload
            if len(rows):
                broken[rows] |= _breaks_chain(packets[rows], last_counter)
                last_counter = int(packets[rows[-1], 3] & 0x0F)
            if broken.any():
                return place + stride * int(broken.argmax())
            place += count * stride
    return None if path.stat().st_size - place in (0, 188) else place  # a camcorder's packets have 4 bytes before them


def _breaks_chain(packets: NDArray[np.uint8], last_counter: int | None) -> NDArray[np.bool_]:
    """For each packet of one stream, whether its counter skips, or it should begin a picture and does not."""
    has_extension = packets[:, 3] & 0x20 > 0
    counters = (packets[:, 3] & 0x0F).astype(int)
    steps = np.diff(counters, prepend=counters[0] if last_counter is None else last_counter) % 16
    may_skip = has_extension & (packets[:, 4] > 0) & (packets[:, 5] & 0x80 > 0)

    begins_picture = packets[:, 1] & 0x40 > 0
    payload = np.where(has_extension, 5 + packets[:, 4].astype(int), 4)
    third_byte = packets[np.arange(len(packets)), np.minimum(payload + 2, 187)]
    lacks_start_code = (payload < 186) & (third_byte != 1)  # 00 00 01
    return ((steps > 1) & ~may_skip) | (begins_picture & lacks_start_code)


def mp4_break(path: Path) -> int | None:
    """The place of the first outermost box that is cut off or has no proper header."""
    size = path.stat().st_size
    place = 0
    with path.open("rb") as file:
        while place < size:
            file.seek(place)
            head = file.read(16)
            length = int.from_bytes(head[:4]) or size - place  # 0 means the rest of the file
            if length == 1:
                length = int.from_bytes(head[8:])
            if not head[4:8].isalnum() or not 8 <= length <= size - place:
                return place
            place += length
    return None
