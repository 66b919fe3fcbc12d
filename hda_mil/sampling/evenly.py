"""An even choice from a sequence, with nothing random in it."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def evenly(choices: Sequence[Item], count: int) -> list[Item]:
    """`count` values that cover the choices evenly and are centred on them."""
    return [choices[(2 * i + 1) * len(choices) // (2 * count)] for i in range(count)]
