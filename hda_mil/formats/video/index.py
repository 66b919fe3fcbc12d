"""Which packet of a video holds which frame, and up to where that is certain."""

from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from hda_mil.core.records import MAX_FRAMES
from hda_mil.errors import InputError
from hda_mil.formats.video.containers import avi_break, matroska_break, mp4_break, transport_stream_break
from hda_mil.formats.video.decoder import MAX_REORDERING, DamageError, Decoder, Key, Packet, Stretch, opened

Numbers = NDArray[np.int64]
PacketTable = NDArray[np.void]
"""A row for each packet, in the order of the file."""

_NONE = -(2**62)
_ROW = np.dtype(
    [(name, np.int64) for name in ("pts", "dts", "position", "size")]
    + [(name, np.bool_) for name in ("is_key", "is_corrupt", "is_hidden", "may_be_empty")]
)
_TRIAL_FRAMES = 8


class VideoIndex(NamedTuple):
    stretches: list[Stretch]
    length: int
    """The number of frames in the stretches."""
    is_whole: bool
    """If not, frames are lost at about frame `length`, so that later ones have no certain number."""


def index_video(path: Path) -> VideoIndex:
    """From the packets alone where each is one frame with a time of its own, and otherwise by decoding."""
    with opened(path) as decoder:
        starts_with_key = any(entry.is_keyframe for entry in decoder.stream.index_entries[:1])
        table, is_whole = _sound_packets(decoder)
        reorders = decoder.codec.has_b_frames
    if not len(table):
        return VideoIndex([], 0, is_whole=False)
    table["is_key"][0] |= starts_with_key  # FFmpeg takes the mark off a key frame that is damaged

    order = _order_by_time(table, reorders)
    if order is None or not _starts(path, _stretches(table, order)[0], _TRIAL_FRAMES):
        order, decodes_whole = _order_by_decoding(path, table)
        is_whole &= decodes_whole
    if not is_whole and reorders:  # a lost frame may belong before the last few
        delay = (np.argsort(np.argsort(order)) - np.arange(len(order))).max(initial=2)
        order = order[:-delay]
    if not len(order):
        return VideoIndex([], 0, is_whole=False)

    stretches = _stretches(table, order)
    can_seek = any(_starts(path, stretch, 1) for stretch in stretches[1:4])
    return VideoIndex(stretches if can_seek else [joined(stretches)], len(order), is_whole)


def joined(stretches: list[Stretch]) -> Stretch:
    """Neighbouring stretches as one, decoded from the key frame of the first."""
    packets = array("q", (packet for stretch in stretches for packet in stretch.packets))
    return stretches[0]._replace(packets=packets, end=stretches[-1].end)


def _sound_packets(decoder: Decoder) -> tuple[PacketTable, bool]:
    """The packets before the first loss, and whether there is no loss."""
    listed = len(decoder.stream.index_entries)
    table = np.fromiter(_rows(decoder), _ROW)
    if len(table) > MAX_FRAMES:
        raise InputError(f"{decoder.path}: has over {MAX_FRAMES:,} frames, which is the limit. Split the video.")

    losses = np.flatnonzero(table["is_corrupt"])[:1].tolist()
    formats = decoder.container.format.name.split(",")
    if "avi" in formats:
        losses += _packet_at(table, avi_break(decoder.path))
    elif "matroska" in formats:
        losses += _packet_at(table, matroska_break(decoder.path))
    elif "mpegts" in formats:
        losses += _packet_at(table, transport_stream_break(decoder.path, decoder.stream.id))
    elif "mp4" in formats and decoder.stream.frames >= listed:  # one table lists every packet
        losses += [len(table)] if len(table) < listed else []
    elif "mp4" in formats:  # in fragments
        losses += _packet_at(table, mp4_break(decoder.path)) + _jump_in_time(table)
    else:
        losses += _jump_in_time(table)
    return table[: min(losses, default=None)], not losses


def _rows(decoder: Decoder) -> Iterator[tuple[int, ...]]:
    codec = decoder.codec.name
    try:
        for _, packet in zip(range(MAX_FRAMES + 1), decoder.demux(), strict=False):
            places = (_NONE if value is None else value for value in (packet.pts, packet.dts, packet.pos))
            may_be_empty = codec == "mpeg4" and packet.size <= 8  # room for "not coded", and for little else
            yield *places, packet.size, packet.is_keyframe, packet.is_corrupt, _is_hidden(packet, codec), may_be_empty
    except av.FFmpegError:
        yield _NONE, _NONE, _NONE, 0, False, True, False, False


def _is_hidden(packet: Packet, codec: str) -> bool:
    """Whether it is decoded but not shown: trimmed off by an edit list, or VP8's reference frame (RFC 6386, 9.1)."""
    return packet.is_discard or (codec == "vp8" and not memoryview(packet)[0] & 0x10)


def _packet_at(table: PacketTable, place: int | None) -> list[int]:
    """The first packet that a break at this byte may harm: damage seldom begins just at a header."""
    if place is None:
        return []
    after = np.flatnonzero(table["position"] >= place)
    first = int(after[0]) if len(after) else len(table)
    return [max(0, first - 1)]


def _jump_in_time(table: PacketTable) -> list[int]:
    """For formats that keep no other account of their frames: the packet before a gap in an otherwise steady rate."""
    timed = np.flatnonzero(table["dts"] != _NONE)[1:]
    if len(timed) < 2:
        return []
    steps = np.diff(table["dts"][timed]) / np.diff(timed)
    jumps = np.flatnonzero(steps > 1.75 * np.median(steps))  # film on DVD alternates steps of 2 and 3
    if not 0 < len(jumps) <= max(1, len(steps) / 20):
        return []
    return [max(0, int(timed[jumps[0]]) - 1)]


def _order_by_time(table: PacketTable, reorders: bool) -> Numbers | None:
    """The packets of the frames as they are shown, or None if only the decoder can tell."""
    shown = np.flatnonzero(~table["is_hidden"])
    if not len(shown) or not table["is_key"][0] or table["may_be_empty"].any():
        return None
    times = table["pts"][shown]
    if not reorders:
        return shown
    ranks = np.argsort(times)
    moves = np.abs(ranks - np.arange(len(ranks)))
    if len(np.unique(times)) < len(times) or (times == _NONE).any() or moves.max() > MAX_REORDERING:
        return None
    return shown[ranks] if moves.any() else None  # times that merely count the packets say nothing of their order


def _order_by_decoding(path: Path, table: PacketTable) -> tuple[Numbers, bool]:
    """The packets of the frames up to the first damage, and whether there is none."""
    first_key = int(table["is_key"].argmax())
    order = array("q")
    has_fields = False
    is_whole = True
    with opened(path) as decoder:
        decoder.codec.options |= {"skip_loop_filter": "all", "skip_idct": "all"}  # the pixels are not needed
        try:
            for frame in _all_frames(decoder, len(table), first_key):
                order.append(frame.pts or 0)
                has_fields |= bool(frame.interlaced_frame)
        except (av.FFmpegError, InputError):
            is_whole = False

    packets = np.array(order, np.int64)
    accounted = table["is_hidden"] | table["may_be_empty"]
    accounted[packets] = True
    if has_fields:  # a frame's second field may be a packet of its own
        accounted[np.minimum(packets + 1, len(table) - 1)] = True
    # A recording that starts in mid-stream has packets that refer to what came before it, even just after a key frame.
    accounted[:first_key] = True
    if accounted[first_key]:
        next_shown = packets[packets > first_key].min(initial=len(table))
        if next_shown - first_key <= MAX_REORDERING:
            accounted[first_key:next_shown] = True
    if accounted.all():
        return packets, is_whole
    is_later = np.logical_or.accumulate(packets > accounted.argmin())
    return packets[~is_later], False


def _all_frames(decoder: Decoder, count: int, first_key: int) -> Iterator[av.VideoFrame]:
    for number, packet in zip(range(count), decoder.demux(), strict=False):
        try:
            yield from decoder.decode(number, packet)
        except av.FFmpegError:
            if number >= first_key:
                raise
    yield from decoder.codec.decode(None)


def _stretches(table: PacketTable, order: Numbers) -> list[Stretch]:
    """Cut the frames at each key frame that can be known again after a seek."""
    _, alike, counts = np.unique(table["position"], return_inverse=True, return_counts=True)
    times = np.where(table["dts"] == _NONE, table["pts"], table["dts"])
    is_start = table["is_key"] & (counts[alike] == 1) & (table["position"] >= 0) & (times != _NONE)
    earliest_to_come = np.append(np.minimum.accumulate(order[::-1])[::-1], len(table))
    firsts = np.flatnonzero(is_start[order] & (order == earliest_to_come[:-1]))
    in_file_order = np.append(np.sort(order), len(table))

    stretches = []
    for first, stop in pairwise([0, *firsts[firsts > 0].tolist(), len(order)]):
        packets = array("q", order[first:stop].tolist())
        start = packets[0] if first or is_start[packets[0]] else 0
        key = Key(start, int(times[start]), int(table["position"][start]), int(table["size"][start]))
        end = int(in_file_order[in_file_order.searchsorted(max(packets), side="right")])
        stretches.append(Stretch(first, key, packets, end))
    return stretches


def _starts(path: Path, stretch: Stretch, count: int) -> bool:
    """Whether the stretch's first `count` frames come out of the decoder as the index says."""
    with opened(path) as decoder:
        try:
            list(decoder.frames(stretch, range(stretch.first, stretch.first + min(count, len(stretch.packets)))))
        except DamageError:
            return False
    return True
