"""A table with a row for each instance, as a CSV file or a DataFrame: which columns hold the labels and the bags."""

import re
from dataclasses import replace
from itertools import groupby

import numpy as np

from hda_mil.core.labels import meaning
from hda_mil.errors import InputError
from hda_mil.formats.bag_data import BagData, NamedBags, bag_names
from hda_mil.formats.bags.columns import Choices, Columns
from hda_mil.formats.bags.id_columns import is_index_heading
from hda_mil.formats.bags.numbers import is_number
from hda_mil.formats.bags.rows import Rows, read_features
from hda_mil.formats.table import column_name

_ROLES = {
    "bag_label": ("baglabel", "label", "class", "target", "y"),
    "bag_id": ("bagid", "bag", "bagname", "moleculename", "molecule"),
    "instance_label": ("instancelabel", "instlabel"),
}
LABEL_NAMES = {*_ROLES["bag_label"], *_ROLES["instance_label"]} - {"y"}  # beside a label, y is a coordinate


def bags_from_table(rows: Rows, headings: list[str], choices: Choices) -> BagData:
    """`headings` are empty where there is no header."""
    columns = Columns.of(rows.path, headings, choices)
    roles = _named_roles(rows, columns, with_labels=choices.with_labels)
    if roles:
        texts = rows.texts(roles.values())
    else:
        roles, texts = _placed_roles(rows, columns, with_labels=choices.with_labels)
    if columns.group is not None:
        roles["group"] = columns.group
        texts |= rows.texts([columns.group])
    other_labels = {i for i, heading in enumerate(headings) if column_name(heading) in LABEL_NAMES} - columns.kept
    taken = {*roles.values(), *other_labels}
    roles.pop("instance", None)  # an instance's name is of no use
    if not choices.with_labels:
        roles = {role: i for role, i in roles.items() if "label" not in role}

    arrays = {}
    for role, i in roles.items():
        if "" in texts[i]:
            raise InputError(f"{rows.place_of(texts[i].index(''))}: the {role} is empty.")
        arrays[role] = np.array(texts[i]) if "label" in role else bag_names(texts[i])
    labels = [values for role, values in arrays.items() if "label" in role]
    features = read_features(rows, columns, [i for i in columns.unused() if i not in taken], arrays["bag_id"], *labels)
    if not choices.with_labels:
        arrays["bag_label"] = np.zeros(len(features.X), int)
    data = BagData.from_columns(rows.path, {"X": features.X, **arrays}, choices.positive)
    if any(headings):
        data = replace(data, bags=NamedBags(data.bags, (headings[i] for i in features.positions)))
    return replace(data, left_out=columns.names(set(range(rows.width)) - {*roles.values(), *features.positions}))


def names_label_and_bag(row: list[str]) -> bool:
    names = set(map(column_name, row))
    return bool(names & set(_ROLES["bag_label"])) and bool(names & set(_ROLES["bag_id"]))


def _named_roles(rows: Rows, columns: Columns, *, with_labels: bool) -> dict[str, int]:
    """Empty if the header names neither the label nor the bag, so that their places must tell."""
    places: dict[str, int] = {}
    for i, heading in enumerate(columns.headings):
        if i not in columns.ignored and i not in columns.kept:
            places.setdefault(column_name(heading), i)
    if {"sequence", "frame", "instancelabel"} <= places.keys():
        raise InputError(
            f"{columns.path}: is a manifest, which has no features. Use its .npz file in the run's features/."
        )
    found = {role: [places[name] for name in names if name in places] for role, names in _ROLES.items()}
    roles = {role: positions[0] for role, positions in found.items() if positions}
    if "baglabel" in places and "label" in places:
        roles.setdefault("instance_label", places["label"])
    leading = [i for name, i in places.items() if name == "id" or not is_index_heading(name)][:2]
    if places.get("id") in leading and roles.get("bag_label") in leading:
        roles.setdefault("bag_id", places["id"])
    needed = {"bag_label", "bag_id"} if with_labels else {"bag_id"}
    if (roles or not rows.may_go_by_place) and not needed <= roles.keys():
        raise InputError(f"{columns.path}: {rows.how_to_name_columns}")
    return roles


def _placed_roles(rows: Rows, columns: Columns, *, with_labels: bool) -> tuple[dict[str, int], dict[int, list[str]]]:
    """The roles that the first columns' places and contents give them, and those columns' cells."""
    order = [i for i in range(rows.width) if i not in columns.ignored]
    if any(columns.headings):  # an index may stand in front, as may the groups
        order = [i for i in order if not re.fullmatch(r"|unnamed0\d*|level0|index", column_name(columns.headings[i]))]
    if order and columns.group in (order[0], order[-1]):
        order.remove(columns.group)
    if len(order) < 3:
        raise InputError(f"{rows.path}: needs columns for a label, a bag and at least one feature.")
    texts = rows.texts({*order[:4], order[-1]})
    first, second = texts[order[0]], texts[order[1]]

    if all(re.match("(non-)?musk-.", name, re.IGNORECASE) for name in set(first)):
        roles = {"bag_id": order[0], "bag_label": order[-1]}
        if not any(map(is_number, second)):  # UCI's files name each conformation
            roles["instance"] = order[1]
        return roles, texts
    if len(order) > 3 and _is_mill(*(texts[i] for i in order[:4])):
        return {"instance": order[0], "bag_id": order[1], "instance_label": order[2]}, texts
    if _kinds(first) > 2 and not with_labels:
        return {"bag_id": order[0]}, texts
    if _kinds(first) > 2 and (_kinds(second) <= 2 or len(set(first)) == len(first)):
        raise InputError(
            f"{rows.path}: the label must come before the bag, unless a header names them bag and label. If column "
            f"{columns.name(order[0])} is an index or an id, pass it to --ignore or --group."
        )
    return {"bag_label": order[0], "bag_id": order[1]}, texts


def _is_mill(instances: list[str], bags: list[str], labels: list[str], feature: list[str]) -> bool:
    """MILL's rows are `instance,bag,instance label,features…`, and those of a bag are adjacent."""
    if _kinds(instances) <= 2 or _kinds(labels) > 2 or {meaning(name) for name in set(bags)} <= {"0", "1"}:
        return False
    if _is_runs(feature) and len(set(feature)) > len(set(bags)) and 2 * len(set(feature)) <= len(feature):
        return False  # as likely index,patient,label,bag
    return _is_runs(bags) and len(set(zip(instances, bags, strict=True))) == len(bags)


def _is_runs(cells: list[str]) -> bool:
    """Whether some cells are equal, and all that are equal are adjacent."""
    return sum(1 for _ in groupby(cells)) == len(set(cells)) < len(cells)


def _kinds(cells: list[str]) -> int:
    """How many different labels the cells would be."""
    return len(set(map(meaning, set(cells))))
