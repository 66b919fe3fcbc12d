"""Weka's relational ARFF: a bag's name, its instances in one quoted cell, and its class."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hda_mil.errors import InputError
from hda_mil.files import read_text
from hda_mil.formats.bag_data import BagData, bag_names, binary_labels
from hda_mil.formats.numbers import parse_matrix, render_matrix

_NAME = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,'"]++"""
_ATTRIBUTE = re.compile(rf"@attribute\s+(?:{_NAME})\s*+(.*)", re.IGNORECASE)
_ROW = re.compile(rf"""({_NAME})\s*,\s*("[^"]*"|'[^']*')\s*,\s*({_NAME})""")


def read_arff(path: Path, positive: str | None) -> BagData:
    numbered = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    types = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.fullmatch(line):
            types.append(match[1].lower())
    if len(types) < 4 or types[1] != "relational":
        raise InputError(f"{path}: needs three attributes: the bag's name, a relational one, and the class.")
    width = len(types) - 3

    instances, names, labels = [], [], []
    for number, line in lines:
        if not (match := _ROW.fullmatch(line)):
            raise InputError(f'{path}, line {number}: expected name,"instances",class. Is the file cut off?')
        rows = [row for row in match[2][1:-1].replace("\\r", "").split("\\n") if row.strip()]
        if not rows or any(row.count(",") != width - 1 for row in rows):
            raise InputError(f"{path}, line {number}: the bag needs instances of {width} values each.")
        instances += [(number, row) for row in rows]
        names += [_unquoted(match[1])] * len(rows)
        labels += [_unquoted(match[3])] * len(rows)
    if not instances:
        raise InputError(f"{path}: has no bags after @data.")
    X = parse_matrix(path, instances, ",", list(range(width)))
    return BagData.from_rows(path, X, bag_names(names), binary_labels(path, labels, positive))


def write_arff(file: BinaryIO, data: BagData) -> None:
    """For bags whose names are numbers, as a manifest's are."""
    header = [
        "@relation bags",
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


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] in "'\"" else word
