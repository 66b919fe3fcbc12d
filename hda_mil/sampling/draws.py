"""Random choices that are the same on every machine and in every release."""

import json
import random
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


class Draws:
    """A stream of choices named by its purpose, so that drawing more for one purpose shifts no other.

    Everything comes from `random.Random.random`, the one method whose results Python promises to keep.
    """

    def __init__(self, *purpose: int | str) -> None:
        self._purpose = purpose
        self._uniform = random.Random(json.dumps(purpose)).random

    def about(self, *detail: int | str) -> "Draws":
        """An independent stream, whatever has been drawn from this one."""
        return Draws(*self._purpose, *detail)

    def below(self, bound: int) -> int:
        return int(self._uniform() * bound)

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._uniform())
