"""A bag file's columns, and what the user says of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hda_mil.errors import InputError
from hda_mil.formats.table import column_name

_GROUP_NAMES = ("group", "groups", "groupid", "groupids")
_SHOWN = 8  # columns in one message


@dataclass(frozen=True)
class Choices:
    """The options of `load_bags`. A column is given by its heading, or by its number from 1."""

    positive: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    with_labels: bool = True
    """If not, the file needs no labels. Any that it has are not read, and every bag gets 0."""


@dataclass(frozen=True)
class Columns:
    """The user's choices as positions from 0."""

    path: Path | str
    headings: list[str]
    """Empty for a column that has none."""
    group: int | None
    ignored: frozenset[int]
    kept: frozenset[int]

    @classmethod
    def of(cls, path: Path | str, headings: list[str], choices: Choices) -> Self:
        """Unless the user names another, a column that is headed `group` or `group_id` holds the groups."""
        ignored = frozenset(i for name in choices.ignore for i in _positions(path, headings, name))
        kept = frozenset(i for name in choices.keep for i in _positions(path, headings, name))
        if choices.group is None:
            headed = [i for i, heading in enumerate(headings) if column_name(heading) in _GROUP_NAMES]
            group = min(set(headed) - ignored - kept, default=None)
        else:
            group = _positions(path, headings, choices.group)[0]
        columns = cls(path, headings, group, ignored, kept)
        if twice := (ignored & kept) | ({group} & (ignored | kept)):
            name = columns.name(min(i for i in twice if i is not None))
            raise InputError(f"{path}: column {name} is given to two of --group, --ignore and --keep. Choose one.")
        return columns

    def name(self, position: int) -> str:
        """As the user would give it."""
        return self.headings[position] or str(position + 1)

    def names(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.name, sorted(positions)))

    def unused(self) -> list[int]:
        """The columns that are neither ignored nor the groups."""
        return [i for i in range(len(self.headings)) if i not in self.ignored and i != self.group]

    def ask_about(self, reasons: dict[int, str], *, may_be_feature: bool = True) -> InputError:
        """The error for columns that look like ids. `reasons` say why each does."""
        positions = sorted(reasons)[:_SHOWN]
        found = "; ".join(f"column {self.name(i)} {reasons[i]}" for i in positions)
        first = self.name(positions[0])
        if not first.replace("_", "").isalnum():
            first = f'"{first}"'
        cures = [f"--group {first} if bags that share it must stay in one fold", f"--ignore {first} to leave it out"]
        if may_be_feature:
            cures.append(f"--keep {first} if it is a feature")
        return InputError(
            f"{self.path}: {found}. Say what such a column is: pass {', or '.join(cures)}. "
            "In Python, these are keywords of load_bags."
        )


def _positions(path: Path | str, headings: list[str], name: str) -> list[int]:
    """A heading as it is written comes first, then one in another letter case or punctuation, then a number."""
    for spelling in (str.strip, str.casefold, column_name):
        wanted = spelling(name)
        if wanted and (found := [i for i, heading in enumerate(headings) if spelling(heading) == wanted]):
            return found
    if name.isdecimal() and 1 <= int(name) <= len(headings):
        return [int(name) - 1]
    cure = f"Give a number from 1 to {len(headings)}"
    if named := list(filter(None, headings)):
        cure += f", or a heading such as {', '.join(named[:_SHOWN])}"
    raise InputError(f"{path}: has no column {name!r}. {cure}.")
