"""Which packets need no decoding: those of H.264 frames from which no other frame is predicted."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

# The first byte of a NAL unit has its type, and two bits that are 0 if nothing refers to it (ITU H.264, 7.4.1).
_UNREFERENCED_SLICE = b"\x01"
_NO_PIXELS = {b"\x06", b"\x09", b"\x0c"}  # a message, a delimiter and filler
_START_CODE = b"\0\0\1"


def in_between(packets: Sequence[int]) -> set[int]:
    """Of the packets of some frames, in the order shown, those that are stored after both their neighbours.

    Only these are ever skipped, so that one flipped bit cannot hide a frame that the order shows to be needed.
    """
    members = set(packets)
    latest_so_far = accumulate(packets, max)
    return {
        packet
        for packet, latest, shown_next in zip(packets, latest_so_far, packets[1:], strict=False)
        if packet == latest > shown_next and packet + 1 in members  # or else that may be its second field
    }


def is_unreferenced(packet: bytes, codec_header: bytes | None) -> bool:
    """Whether an H.264 packet says that nothing refers to it. A packet that is not well formed does not."""
    return set(_unit_heads(packet, codec_header)) - _NO_PIXELS == {_UNREFERENCED_SLICE}


def _unit_heads(packet: bytes, codec_header: bytes | None) -> Iterator[bytes]:
    """The first byte of each NAL unit, and no byte for what is not one."""
    if codec_header and len(codec_header) > 4 and codec_header[0] == 1:  # as in MP4: each unit follows its length
        width = 1 + codec_header[4] % 4
        end = 0
        while end < len(packet):
            start = end + width
            end = start + int.from_bytes(packet[end:start])
            yield packet[start : start + 1] if start < end <= len(packet) else b""
    else:
        before, *units = packet.split(_START_CODE)
        if any(before):
            yield b""
        yield from (unit[:1] for unit in units)
