"""Which spellings of a picture's label are one class, and which labels name no class or several."""

import re
import unicodedata
from collections.abc import Collection

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)[.,]0+")
_NO_VALUE = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"}  # as R, spreadsheets, pandas and databases write it


def class_key(label: str) -> str:
    """The same for `Bad-part` and `bad_part`, or `1.0` and `1`; not for `-1` and `1`, or `HER2+` and `HER2-`."""
    text = unicodedata.normalize("NFKC", label).casefold().strip()
    if number := _WHOLE_NUMBER.fullmatch(text):
        return number[1]
    text = re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", " ", text)
    return re.sub(r"^[^\w+-]+|[^\w+-]+$", "", text) or text


def class_keys(labels: Collection[str]) -> set[str]:
    return set(map(class_key, labels))


def is_missing(label: str, wanted: set[str]) -> bool:
    """Whether a table's cell says that the label is not known. `wanted` has the keys of the positive classes."""
    return label.casefold() in _NO_VALUE and class_key(label) not in wanted


def class_among(label: str, wanted: set[str], known: set[str]) -> str:
    """The wanted class in a cell that lists several, such as `crack|rust`. Any other cell is its own class.

    Spaces separate only words that are `known` to be classes, because `no crack` is no list.
    """
    if class_key(label) in wanted or _WHOLE_NUMBER.fullmatch(label):
        return label
    items = re.split(r"[|;,]", label)
    if len(items) == 1 and class_keys(label.split()) <= known | wanted:
        items = label.split()
    return next((class_key(item) for item in items if class_key(item) in wanted), label)
