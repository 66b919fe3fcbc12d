"""Weka's relational ARFF: a bag's name, its instances in one quoted cell, and its class."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hda_mil.errors import InputError
from hda_mil.formats.bag_data import Array, BagData, NamedBags, bag_names, binary_labels, class_names
from hda_mil.formats.bags.arff_syntax import Attribute, read_attributes, read_row
from hda_mil.formats.bags.columns import Choices, Columns
from hda_mil.formats.bags.id_columns import is_id_heading
from hda_mil.formats.bags.numbers import is_number, render_matrix
from hda_mil.formats.bags.rows import read_features
from hda_mil.formats.bags.text_rows import TextRows
from hda_mil.formats.table import render_rows

_GROUPED_RELATION = "bags-with-groups-in-a-side-file"


def read_arff(path: Path, text: str, choices: Choices) -> BagData:
    """Each row is a bag, even if another has its name. The instances' attributes are numbered first, then the bags'."""
    lines = enumerate(text.split("\n"), 1)
    outer = read_attributes(lines)
    inner = outer[1].inner if len(outer) >= (3 if choices.with_labels else 2) else None
    if not inner:
        raise InputError(f"{path}: needs three attributes: the bag's name, a relational one, and the class.")
    columns = Columns.of(path, [attribute.name for attribute in inner + outer], choices)
    label = _class_position(columns, first=len(inner) + 2) if choices.with_labels else None

    bags = [(number, values) for number, line in lines if (values := read_row(path, number, line, outer))]
    if not bags:
        raise InputError(f"{path}: has no bags after @data.")
    words = {i: attribute for i, attribute in enumerate(inner) if _has_words(attribute)}
    instances = [_instance_lines(path, number, values[1], inner, words) for number, values in bags]
    rows = TextRows(path, ",", len(inner), [line for of_bag in instances for line in of_bag])
    bag = np.repeat(np.arange(len(bags)), list(map(len, instances)))

    def cells(position: int) -> list[str]:
        """A column of either level, with one entry an instance."""
        if position < len(inner):
            return rows.texts([position])[position]
        return [bags[i][1][position - len(inner)] for i in bag.tolist()]

    label_cells = ["0"] * len(bag) if label is None else cells(label)
    labels = binary_labels(path, label_cells, choices.positive)
    features = read_features(rows, columns, [i for i in columns.unused() if i < len(inner)], bag, labels)
    attributes = [inner[i] for i in features.positions]
    X = _with_indicators(features.X, attributes)
    groups = None if columns.group is None else bag_names(cells(columns.group))
    names = bag_names([values[0] for _, values in bags])
    keys = names[bag] if len(np.unique(names)) == len(names) else bag + 1
    data = BagData.from_rows(path, X, keys, labels, group=groups)
    used = {*features.positions, len(inner), len(inner) + 1, label, columns.group}
    left_out = columns.names(i for i in range(len(columns.headings)) if i not in used)
    named = NamedBags(data.bags, (name for attribute in attributes for name in _column_names(attribute)))
    return replace(data, bags=named, bag_ids=names, left_out=left_out, classes=class_names(label_cells, labels))


def write_arff(file: BinaryIO, data: BagData) -> None:
    """For bags whose names are numbers, as a manifest's are."""
    header = [
        f"@relation {'bags' if data.groups is None else _GROUPED_RELATION}",
        f"@attribute bag_id {{{','.join(map(str, data.bag_ids))}}}",
        "@attribute bag relational",
        *(f"  @attribute f{column} numeric" for column in range(np.shape(data.bags[0])[1])),
        "@end bag",
        "@attribute class {0,1}",
        "@data\n",
    ]
    file.write("\n".join(header).encode())
    for bag, label, name in zip(data.bags, data.labels, data.bag_ids, strict=True):
        file.write(b'%d,"%s",%d\n' % (name, b"\\n".join(render_matrix(bag)), label))


def says_grouped(text: str) -> bool:
    """Whether `write_arff` wrote this from bags that had groups. The relation's name says so."""
    return _GROUPED_RELATION in text[: 2**16]


def _class_position(columns: Columns, first: int) -> int:
    """The one attribute from `first` on that is neither ignored nor the groups."""
    left = [i for i in columns.unused() if i >= first]
    if len(left) == 1:
        return left[0]
    if not left:
        raise InputError(f"{columns.path}: no attribute is left for the class. Do not ignore it, or group by it.")
    ids = [i for i in left if is_id_heading(columns.name(i)) and "label" not in columns.name(i).lower()]
    if ids:
        raise columns.ask_about(dict.fromkeys(ids, "looks like an id or bookkeeping"), may_be_feature=False)
    raise InputError(
        f"{columns.path}: has {len(left)} label columns, {', '.join(columns.names(left))}, and a bag needs one label. "
        f"Leave out the others, as with --ignore {','.join(columns.names(left[1:]))} (ignore=)."
    )


def _instance_lines(
    path: Path, number: int, cell: str, attributes: list[Attribute], words: dict[int, Attribute]
) -> list[tuple[int, str]]:
    """A bag's instances as lines of CSV, in which each of the attributes `words` is a position among its values."""
    is_csv = not words and not any(mark in cell for mark in "{%'\"")  # as most are, which saves splitting them
    lines = []
    for line in cell.replace("\r", "\n").split("\n"):
        if is_csv and line.strip() and line.count(",") == len(attributes) - 1:
            lines.append((number, line))
        elif values := read_row(path, number, line, attributes):
            for i, attribute in words.items():
                if values[i] not in attribute.values:
                    raise InputError(
                        f"{path}, line {number}: {attribute.name} is {values[i]!r}, which the header does not list. "
                        "Correct it."
                    )
                values[i] = str(attribute.values.index(values[i]))
            lines.append((number, render_rows([values]).decode().rstrip("\n")))
    if not lines:
        raise InputError(f"{path}, line {number}: the bag has no instances. Remove it.")
    return lines


def _has_words(attribute: Attribute) -> bool:
    return not all(map(is_number, attribute.values))


def _is_unordered(attribute: Attribute) -> bool:
    return len(attribute.values) > 2 and _has_words(attribute)


def _column_names(attribute: Attribute) -> list[str]:
    """A column that stands for words is named for the word that gives it a 1."""
    if not _has_words(attribute):
        return [attribute.name]
    words = attribute.values if _is_unordered(attribute) else attribute.values[-1:]
    return [f"{attribute.name}={word}" for word in words]


def _with_indicators(X: Array, attributes: list[Attribute]) -> Array:
    """Three or more words have no order, so such an attribute becomes a column of 0 and 1 for each."""
    unordered = list(map(_is_unordered, attributes))
    if not any(unordered):
        return X
    blocks = [
        X[:, [i]] == np.arange(len(attribute.values)) if unordered[i] else X[:, [i]]
        for i, attribute in enumerate(attributes)
    ]
    return np.hstack(blocks, dtype=np.float64)
