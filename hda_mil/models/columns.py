"""New bags, with their columns in the order in which a model was trained."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from typing import Any

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData, NamedBags
from hda_mil.formats.bags.columns import Choices
from hda_mil.formats.bags.frame_rows import FrameRows, bags_from_frame
from hda_mil.formats.table import column_name
from hda_mil.mil.bags import Bags, BagsLike, as_bags

NewBags = BagsLike | BagData | pd.DataFrame

_BAG_HEADINGS = ("bag", "bagid")
_SHOWN = 5  # names in one message


def as_trained(given: NewBags, feature_names: Sequence[str] | None, n_features: int) -> Bags:
    """Columns go by name where both the model and the bags have names, and otherwise by place."""
    first = given[0] if isinstance(given, list | tuple) and given else given
    if isinstance(first, str | PathLike):
        raise InputError(f"{first}: a model's methods take bags. For files, use hda_mil.predict(model, paths, out).")
    if isinstance(given, pd.DataFrame):
        given = _bags_of_frame(given, feature_names)
    bags: Any = given.bags if isinstance(given, BagData) else given
    if feature_names is None:
        return as_bags(bags, n_features)
    if not isinstance(bags, NamedBags | Bags):
        bags = list(bags)
        if any(isinstance(bag, pd.DataFrame) for bag in bags):
            bags = [_frame_by_name(bag, feature_names, f"Bag {number}") for number, bag in enumerate(bags)]
    return as_bags(by_name(bags, feature_names, "The bags"), n_features)


def by_name(bags: Any, feature_names: Sequence[str] | None, place: object) -> Any:
    """The bags with only the columns `feature_names`, in that order. Without names on both sides, nothing changes."""
    if feature_names is None or not isinstance(bags, NamedBags) or bags.feature_names == tuple(feature_names):
        return bags
    positions = _positions(feature_names, bags.feature_names, place)
    return [bag[:, positions] for bag in bags]


def _bags_of_frame(frame: pd.DataFrame, feature_names: Sequence[str] | None) -> BagData:
    """The model's names say which columns are features, so none is questioned for its heading or its values."""
    headings, wanted = FrameRows(frame).headings, set(feature_names or ())
    features = tuple(name for name in headings if name and name in wanted)
    others = [name for name in headings if name not in wanted]
    further = tuple(name for name in others if name and column_name(name) not in _BAG_HEADINGS)
    is_complete = wanted and wanted <= set(headings) and any(column_name(name) in _BAG_HEADINGS for name in others)
    return bags_from_frame(frame, Choices(keep=features, ignore=further if is_complete else (), with_labels=False))


def _frame_by_name(bag: Any, feature_names: Sequence[str], place: str) -> Any:
    if not isinstance(bag, pd.DataFrame):
        return bag
    headings = [str(name).strip() for name in bag.columns]
    return bag.iloc[:, _positions(feature_names, headings, place)].to_numpy()


def _positions(wanted: Sequence[str], present: Sequence[str], place: object) -> list[int]:
    position_of = {name: position for position, name in enumerate(present)}
    if missing := [name for name in wanted if name not in position_of]:
        raise InputError(
            f"{place}: the model needs columns that are not among the features: {_listed(missing)}. "
            f"The features are {_listed(present)}. Name the columns as in training."
        )
    counts = Counter(present) | Counter(wanted)
    if repeated := [name for name in dict.fromkeys(wanted) if counts[name] > 1]:
        raise InputError(
            f"{place}: columns cannot be matched by name, since several are or were named {_listed(repeated)}. "
            "Give exactly the columns of training, in their order."
        )
    return [position_of[name] for name in wanted]


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:_SHOWN]))
    return f"{shown} and {len(names) - _SHOWN} more" if len(names) > _SHOWN else shown
