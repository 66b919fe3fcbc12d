"""The values in a mask, as a recipe and a message write them: `255`, `"128-255"` or `"#ff0000"`."""

import re
from collections.abc import Iterable

COLOUR = 1 << 24
"""Added to a colour's 0xRRGGBB, so that no colour is taken for a grey level."""

Span = tuple[int, int]
"""The lowest and the highest value, both included."""

_MOST_LISTED = 12


def parse_span(written: int | str) -> Span:
    text = str(written).strip().lower()
    if re.fullmatch(r"#[0-9a-f]{6}", text):
        red, green, blue = bytes.fromhex(text[1:])
        value = red if red == green == blue else COLOUR + int(text[1:], 16)
        return value, value
    if match := re.fullmatch(r"([0-9]{1,8})(?:\s*[-–]\s*([0-9]{1,8}))?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if low <= high:
            return low, high
    raise ValueError(f'{written!r} is no mask value. Write a number, a range such as "128-255", or a colour "#ff0000".')


def as_written(span: Span) -> int | str:
    low, high = span
    if low < high:
        return f"{low}-{high}"
    return low if low < COLOUR else f"#{low - COLOUR:06x}"


def is_within(value: int, spans: Iterable[Span]) -> bool:
    return any(low <= value <= high for low, high in spans)


def listed(values: Iterable[int]) -> str:
    """For a message. A long list loses its middle."""
    words = [str(as_written((value, value))) for value in sorted(values)]
    if len(words) <= _MOST_LISTED:
        return ", ".join(words)
    half = _MOST_LISTED // 2
    return f"{', '.join(words[:half])}, …, {', '.join(words[-half:])} ({len(words)} in all)"
