"""Which of two labels is the positive one. In multiple-instance learning the two are not interchangeable."""

import re
from contextlib import suppress
from numbers import Real

_POSITIVE = re.compile(r"1|\+|pos(itive)?|yes|y|true|t|present|musk|active|target")
_NEGATIVE = re.compile(r"0|-1|-|neg(ative)?|no|n|false|f|absent|none|other|background|normal|(no[nt]?)[-_ ].*")
_LETTER = re.compile(r"[A-Za-z]")


def meaning(label: object) -> str:
    """The text 1 or 0 for a label that plainly says positive or negative, and else the label in one spelling."""
    word = str(label).strip().lower()
    with suppress(ValueError):
        word = f"{float(word.replace(',', '.')):g}"
    return "1" if _POSITIVE.fullmatch(word) else "0" if _NEGATIVE.fullmatch(word) else word


def plain_positive(meanings: set[str]) -> str | None:
    """The positive one among one or two meanings, "" if all are negative, or None if nothing says."""
    if "0" in meanings:
        return "".join(meanings - {"0"})
    return "1" if "1" in meanings and not any(word.isdigit() for word in meanings - {"1"}) else None  # 1 or 2?


def positive_of(first: object, second: object) -> int | None:
    """Which of two labels in rising order, 0 or 1, plainly is the positive one. Of two numbers it is the larger."""
    if isinstance(first, Real) and isinstance(second, Real):
        return 1
    meanings = [meaning(first), meaning(second)]
    if set(meanings) != {"0", "1"} and any(_LETTER.fullmatch(str(label).strip()) for label in (first, second)):
        return None  # F is false beside T, but not beside M
    positive = plain_positive(set(meanings))
    return meanings.index(positive) if positive and meanings[0] != meanings[1] else None
