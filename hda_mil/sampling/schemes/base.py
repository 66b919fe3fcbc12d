"""What every way of making bags provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Protocol, TypedDict

import numpy as np
from numpy.typing import NDArray

from hda_mil.core.records import Bag, Footage, Frame, FrameId
from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.sets import SetId
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.split import Split

Sampler = Callable[[int], dict[str, list[Bag]]]
"""From a replicate's number to its sets by name. It can be sent to another process."""

Fault = tuple[int, str]
"""A row's number within its bag, and what is wrong with it."""


class Inventory(TypedDict):
    """What one sequence offers, before anything is drawn from it."""

    sequence: str
    frames: int
    boxes: int
    clean_frames: int
    empty_frames: int
    positive_bags: dict[str, int]
    """By rate; with paired rates, as the highest of them. A scheme without rates gives one count, under its name."""
    negative_bags: int
    left_out: dict[str, int]
    """Frames that can give no bag, by cause."""
    notes: list[str]


class Rules(Protocol):
    """A scheme's own rules. They are checked with plain geometry, and with none of the code that placed the windows."""

    def bag_faults(self, bag: list[Row], frame: Frame, which: SetId) -> Iterator[Fault]: ...

    def set_faults(self, bags: list[list[Row]], which: SetId) -> Iterator[str]: ...


class Scheme(ABC):
    """How to draw sets of bags, and how to check them. Making one is cheap."""

    takes_every_frame: ClassVar[bool] = False
    """If so, replicates can differ only in their split."""

    def __init__(self, settings: BagSettings) -> None:
        self.settings = settings

    @abstractmethod
    def sets(self, replicate: int) -> list[SetId]: ...

    @abstractmethod
    def gives_positive_bag(self, frame: Frame) -> bool:
        """Whether the frame's annotations allow a positive bag."""

    @abstractmethod
    def training_pictures(self, pictures: list[Frame], draws: Draws) -> set[FrameId]:
        """Those of the stills that go to training, where the split is ours to draw."""

    @abstractmethod
    def sampler(self, split: Split, seed: int) -> Sampler: ...

    @abstractmethod
    def rules(self, split: Split) -> Rules: ...

    def notes(self, split: Split) -> list[str]:
        """Sentences that warn of frames which the user would expect in the sets, and which are not there."""
        return []

    def coordinates(self, corners: NDArray[np.int64]) -> NDArray[Any]:
        """One bag's top left pixels (x, y), in units in which neighbouring windows are about 1 apart."""
        return corners / self.settings.window

    @abstractmethod
    def inventory(self, footage: Footage) -> Inventory: ...
