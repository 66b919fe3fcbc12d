"""Telling ids and bookkeeping from features, by a column's heading or by its values.

A learner that is given a patient's number or a row counter can score well on pure noise.
"""

import re

import numpy as np

from hda_mil.formats.bag_data import Array
from hda_mil.formats.bags.numbers import is_number
from hda_mil.formats.table import column_name

_THINGS = (
    "group|patient|pat|subject|subj|participant|person|user|speaker|donor|animal|mouse|case|cohort|hospital|site|"
    "slide|wsi|specimen|sample|scan|study|series|session|visit|batch|plate|trial|run|replicate|cluster|"
    "video|clip|sequence|camera|scene|track|frame|image|img|picture|tile|patch|file|document|doc|record|recording|"
    "bag|molecule|conformation|instance|inst|row"
)
_ID_HEADING = re.compile(
    rf"({_THINGS})(ids?|uid|no|nr|num|number|name|index|idx|code|key)?"
    r"|(cv|k|outer|inner|data|test|val|traintest)?(folds?|splits?|partition|subset)(id|no|nr|num|number|index)?\d*"
    r"|(is)?(train|test|val|valid)(ing|ation)?(set)?|set|cv|pid|mrn|groups|patients|subjects|slides"
)
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "idx", "identifier", "label"}
_INDEX_HEADING = re.compile(
    r"|unnamed0\d*|level0|index|id|instance(id|name)?|conformationname|bag(id|name)?|molecule(name)?"
)
_CHANCE = 0.01  # of asking about a file whose columns are all features


def is_index_heading(heading: str) -> bool:
    """Whether it is what pandas or people call a column that only names the row, or the bag."""
    return bool(_INDEX_HEADING.fullmatch(column_name(heading)))


def is_id_heading(heading: str) -> bool:
    """Whole words count, so that `patient_id` and `SlideNo` are ids, and `width`, `humid` and `fold_change` are not."""
    heading = re.sub(r"\.\d+$|_[xy]$", "", heading)  # pandas marks a repeated heading so
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)
    return bool(_ID_HEADING.fullmatch(column_name(heading))) or any(word.lower() in _ID_WORDS for word in words)


def is_same_in_each_bag(values: Array, bag: Array) -> bool:
    return _distinct_pairs(values, bag) == len(np.unique(bag))


def joins_bags(values: Array, bag: Array) -> bool:
    """Whether each bag has one value, which some bags share and others do not."""
    return is_same_in_each_bag(values, bag) and 1 < len(np.unique(values)) < len(np.unique(bag))


def names_rows_or_bags(values: Array, bag: Array) -> bool:
    """Whether the column tells a bag's rows apart, or is a second name for the bag. Nothing is lost without it."""
    if _distinct_pairs(values, bag) == len(bag):
        return True
    return is_same_in_each_bag(values, bag) and not joins_bags(values, bag)


def is_measured(cells: Array, bag: Array) -> bool:
    """Whether the cells are a feature's, whatever their heading: fractions or sparse counts that vary inside bags."""
    if not all(map(is_number, np.unique(cells).tolist())) or is_same_in_each_bag(cells, bag):
        return False
    values = np.char.replace(cells, ",", ".").astype(float)
    return bool((values != np.round(values)).any() or np.mean(values == 0) > 0.75)


def ids_by_values(X: Array, bag: Array) -> dict[int, str]:
    """The columns of X whose values are those of a counter or an id, each with the reason."""
    whole = np.flatnonzero((np.round(X) == X).all(axis=0))
    if not len(whole):
        return {}
    _, firsts, bag = np.unique(bag, return_index=True, return_inverse=True)
    varies = (X[firsts[bag]] != X).any(axis=0)
    place_in_bag = _places_in_bags(bag)
    reasons = {}
    for i in whole.tolist():
        values = np.ascontiguousarray(X[:, i])
        if len(bag) - len(firsts) >= 6 and values[0] in (0, 1) and (values == values[0] + place_in_bag).all():
            reasons[i] = "counts the rows of each bag"
        elif _counts_rows(values):
            reasons[i] = "counts the rows"
        elif not varies[i] and _is_bag_code(values[firsts], len(bag), len(whole)):
            reasons[i] = "has one whole number for each bag, as an id or a fold has"
    varies[list(reasons)] = False
    return reasons if varies.any() else {}  # with no other column to learn from, these are the features


def copies_of_labels(X: Array, labels: Array) -> dict[int, str]:
    """The columns of X with one value for each of the two labels, each with the reason. `labels` has one for a row."""
    is_first_label = labels == labels[0]
    share = is_first_label.mean()
    chance_of_agreeing = 2 * np.where(is_first_label, share, 1 - share).prod()
    if X.shape[1] < 2 or chance_of_agreeing * X.shape[1] > _CHANCE:
        return {}
    first, other = X[0], X[np.argmin(is_first_label)]
    repeats = (first != other) & (X[is_first_label] == first).all(axis=0) & (X[~is_first_label] == other).all(axis=0)
    return dict.fromkeys(np.flatnonzero(repeats).tolist(), "repeats the label")


def _distinct_pairs(values: Array, bag: Array) -> int:
    return len(set(zip(values.tolist(), bag.tolist(), strict=True)))


def _places_in_bags(bag: Array) -> Array:
    """0 for a bag's first row, 1 for its second, and so on."""
    order = np.argsort(bag, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(bag)) - np.searchsorted(bag[order], bag[order])
    return places


def _counts_rows(values: Array) -> bool:
    """A counter as it was written or, with rows enough to rule out chance, one restarted, filtered or shuffled."""
    rows, steps = len(values), np.diff(values)
    if rows < 12:
        return rows >= 6 and bool((steps == 1).all())
    if (steps > 0).all() or np.mean(steps == 1) >= 0.9:
        return True
    widest_range = rows if rows < 40 else 2 * rows
    return bool(np.ptp(values) < widest_range) and len(np.unique(values)) == rows


def _is_bag_code(of_bags: Array, rows: int, columns_tried: int) -> bool:
    """Whether a column with one whole number in each bag is so by design, and may be an id, whatever its heading."""
    if of_bags.min() == of_bags.max():
        return False
    _, counts = np.unique(of_bags, return_counts=True)
    shares = counts / len(of_bags)
    chance_of_agreeing = np.sum(shares**2) ** (rows - len(of_bags))
    is_rare_word = shares.max() >= 0.9
    return bool(not is_rare_word and chance_of_agreeing * columns_tried <= _CHANCE)
