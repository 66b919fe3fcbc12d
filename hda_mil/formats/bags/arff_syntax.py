"""ARFF's attributes and rows, split into words as Weka's `ArffReader` does it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hda_mil.errors import InputError

Lines = Iterator[tuple[int, str]]

# Commas count as spaces. A token is a quoted word, a plain word, a comment, or one of { } ' and ".
# The first pattern is a short cut, which is many times faster over a bag's long cell.
_TOKEN = re.compile(r""""[^"]*+(?<!\\)"|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[^\s,'"{}%]++|%.*|[{}'"]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass
class Attribute:
    name: str
    values: list[str] = field(default_factory=list)
    """What a nominal attribute may be."""
    inner: list["Attribute"] | None = None
    """A relational attribute's own attributes."""


def read_attributes(lines: Lines) -> list[Attribute]:
    """The attributes that the header declares. The lines are used up as far as `@data`."""
    attributes: list[Attribute] = []
    level = attributes
    for _, line in lines:
        keyword, *words = _tokens(line) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@end":
            level = attributes
        elif keyword.lower() == "@attribute" and len(words) >= 2:
            attribute = Attribute(_unquoted(words[0]))
            level.append(attribute)
            if words[1] == "{":
                attribute.values = [_unquoted(word) for word in words[2:] if word != "}"]
            elif words[1].lower() == "relational":
                level = attribute.inner = []
    return attributes


def read_row(path: Path, number: int, line: str, attributes: list[Attribute]) -> list[str]:
    """A value for each attribute, from a full or a sparse row. None at all, if the line is only a comment."""
    tokens = _tokens(line)
    if not tokens:
        return []
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
            raise InputError(f"{path}, line {number}: has the weight {tokens[-2]}, which no learner uses. Remove it.")
        tokens = tokens[:-3]
    if tokens[0] == "{" and tokens[-1] == "}":
        values = _sparse_values(tokens[1:-1], attributes)
    else:
        values = list(map(_unquoted, tokens))
    if len(values) != len(attributes) or "'" in tokens or '"' in tokens:
        names = [attribute.name for attribute in attributes]
        raise InputError(
            f"{path}, line {number}: expected {len(names)} values, from {names[0]} to {names[-1]}. "
            "Is the file cut off, or a quote left open?"
        )
    return values


def _sparse_values(tokens: list[str], attributes: list[Attribute]) -> list[str]:
    """Empty if the row is not sound. What it leaves out is 0, or a nominal attribute's first value."""
    positions, given = tokens[::2], tokens[1::2]
    if len(positions) != len(given) or len(set(positions)) != len(positions):
        return []
    values = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for position, value in zip(positions, given, strict=True):
        if not re.fullmatch(r"\d{1,9}", position) or int(position) >= len(values):
            return []
        values[int(position)] = _unquoted(value)
    return values


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    content = token[1:-1]
    lines = content.split("\\n")
    if content.count("\\") == len(lines) - 1:  # the usual bag, whose only escapes are line ends
        return "\n".join(lines)
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), content)
