"""Telling padding from damage, where a JPEG's scan holds more bytes than its picture needs.

libjpeg gives the same warning for both. After damage the decoder falls back into step, but with the wrong count of
blocks. So it finishes early, and what it leaves over is the true end of the picture.
"""

import numpy as np
from numpy.typing import NDArray

from hda_mil.system.compiled import compiled

Codes = NDArray[np.uint16]
"""For each run of 16 bits, 256 × the length of the Huffman code that it starts with + that code's symbol; or 0."""

_NOWHERE = -1


def huffman_codes(counts: bytes, symbols: bytes) -> Codes:
    """From the number of codes of each length, 1 to 16, and their symbols (ITU T.81, annex C)."""
    lengths = np.repeat(np.arange(1, 17), list(counts))
    shares = 1 << (16 - lengths)
    if shares.sum() > 1 << 16:
        raise ValueError("more codes than there are runs of bits")
    codes = np.zeros(1 << 16, np.uint16)
    codes[: shares.sum()] = np.repeat(256 * lengths + np.frombuffer(symbols, np.uint8), shares)
    return codes


def without_padding(coded: bytes, codes: Codes, units: int, *, is_last: bool) -> bytes:
    """`coded` up to the end of its `units`, if the rest is padding. `codes` has the DC and AC codes of each block.

    Padding is zeros, or any bytes after the picture's last interval. Damage just before the end of an interval leaves
    the decoder no time to fall into step, so it would pass for such bytes.
    """
    data = coded.rstrip(b"\xff").replace(b"\xff\x00", b"\xff")
    array = np.frombuffer(data, np.uint8)
    end = _skip_units(array, codes, 0, units)
    if end == _NOWHERE:
        return coded
    used = data[: (end + 7) // 8]
    if any(data[len(used) :]):
        is_padding = is_last and _ends_here(array, end) and not _is_whole_units(array, codes, end)
    else:
        is_padding = any(used[-4:])  # or else the zeros begin inside the picture
    picture = used.replace(b"\xff", b"\xff\x00")
    has_stray_marker = not coded.startswith(picture)
    return picture if is_padding and not has_stray_marker else coded


@compiled
def _ends_here(data: NDArray[np.uint8], bit: int) -> bool:
    """An encoder fills its last byte with ones."""
    ones = (1 << (-bit % 8)) - 1
    return data[(bit - 1) // 8] & ones == ones


@compiled
def _is_whole_units(data: NDArray[np.uint8], codes: Codes, bit: int) -> bool:
    """Whether the data from `bit` on reads as more of the picture, to its last byte."""
    while bit != _NOWHERE:
        if bit > 8 * (len(data) - 1) and _ends_here(data, bit):
            return True
        bit = _skip_units(data, codes, bit, 1)
    return False


@compiled
def _skip_units(data: NDArray[np.uint8], codes: Codes, bit: int, units: int) -> int:
    """The bit at which so many units end, or `_NOWHERE` if the data does not hold them (ITU T.81, F.2.2)."""
    for block in range(units * len(codes)):
        coefficient = 0
        while coefficient < 64:
            window = 0
            for byte in range(bit // 8, bit // 8 + 3):
                window = 256 * window + (int(data[byte]) if byte < len(data) else 0)
            next_bits = (window >> (8 - bit % 8)) & 0xFFFF
            length, symbol = divmod(int(codes[block % len(codes), min(coefficient, 1), next_bits]), 256)
            zeros, value_bits = divmod(symbol, 16)
            bit += length + value_bits
            if length == 0 or bit > 8 * len(data):
                return _NOWHERE
            if coefficient > 0 and value_bits == 0 and zeros < 15:  # the rest of the block is zero
                break
            coefficient += zeros + 1
    return bit
