"""How many windows each bag has, and how many of them are positive."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.sampling.settings import exact


class WindowCounts(NamedTuple):
    """Numbers of windows: those that a bag needs, or those that a frame can hold."""

    positive: int
    negative: int

    def fit_in(self, room: "WindowCounts") -> bool:
        return self.positive <= room.positive and self.negative <= room.negative


def counts_for_rate(rate: float, size: int) -> WindowCounts:
    """The most windows of each kind that a bag at this rate may have, whichever way its count is rounded."""
    return WindowCounts(math.ceil(exact(rate) * size), size - max(1, math.floor(exact(rate) * size)))


def counts_for_every_rate(highest_rate: float, size: int) -> WindowCounts:
    """Enough windows for every rate up to the highest, so that adding a lower rate changes no choice of frames."""
    return WindowCounts(counts_for_rate(highest_rate, size).positive, size - 1)


def nearest_whole(number: Fraction) -> int:
    return math.floor(number + Fraction(1, 2))


def positives_by_bag(rates: Sequence[float], sizes: Sequence[int]) -> list[int]:
    """Each rate × size rounded up or down, never to 0, so that the total is the nearest to the rates'."""
    fractions = {rate: exact(rate) for rate in set(rates)}
    shares = [fractions[rate] * size for rate, size in zip(rates, sizes, strict=True)]
    counts = [max(1, math.floor(share)) for share in shares]
    missing = nearest_whole(sum(shares, Fraction())) - sum(counts)
    if missing < 0:
        raise InputError(
            f"Bags of {min(sizes)} to {max(sizes)} windows, with a positive in each, have more than a rate of "
            f"{min(rates)}. It needs bags.size = {math.ceil(1 / exact(min(rates)))} or more."
        )
    for bag in sorted(range(len(counts)), key=lambda bag: counts[bag] - shares[bag])[:missing]:
        counts[bag] += 1
    return counts
