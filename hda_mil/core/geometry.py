"""Boxes in pixel coordinates: pixel (0, 0) covers the square from (0, 0) to (1, 1)."""

from collections.abc import Sequence
from typing import NamedTuple


class Box(NamedTuple):
    """An axis-aligned rectangle, by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def from_corners(cls, left: float, top: float, right: float, bottom: float) -> "Box":
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def from_centre(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, width, height)

    @classmethod
    def around(cls, points: Sequence[float]) -> "Box":
        """The smallest box that holds the points x, y, x, y, …"""
        xs, ys = points[::2], points[1::2]
        return cls.from_corners(min(xs), min(ys), max(xs), max(ys))

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.x * across, self.y * down, self.width * across, self.height * down)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def contains(self, other: "Box") -> bool:
        return self.x <= other.x and other.right <= self.right and self.y <= other.y and other.bottom <= self.bottom

    def touches(self, other: "Box") -> bool:
        """Whether the two share more than an edge."""
        return self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom


EVERYWHERE = Box(0, 0, 2**20, 2**20)
"""Covers any picture."""
