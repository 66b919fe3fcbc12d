"""Which of two labels is the positive one. In multiple-instance learning the two are not interchangeable."""

import re
from contextlib import suppress

_POSITIVE = re.compile(r"1|\+|pos(itive)?|yes|y|true|t|present|musk|active|target")
_NEGATIVE = re.compile(r"0|-1|-|neg(ative)?|no|n|false|f|absent|none|other|background|normal|(no[nt]?)[-_ ].*")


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
