"""The sets of bags in a replicate, and what each is for."""

from enum import Enum
from typing import NamedTuple

from hda_mil.core.records import Part

TESTING = "testing"


class Role(Enum):
    TRAINING = "training"
    """Each method's best settings are trained on it."""
    SELECTION = "selection"
    """The settings for its whole replicate are chosen on it, and each kernel's best is trained on it."""
    TESTING = "testing"


class SetId(NamedTuple):
    """One set of one replicate."""

    replicate: int
    name: str
    role: Role
    rate: float | None = None
    """The share of positive windows in its positive bags, if that is the same for all."""

    @property
    def part(self) -> Part:
        """The part of the data that its bags come from."""
        return "test" if self.role is Role.TESTING else "train"

    def file(self, suffix: str) -> str:
        return f"replicate-{self.replicate:02}/{self.name}{suffix}"
