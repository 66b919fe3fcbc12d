"""The plain records in which the stages meet."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from hda_mil.geometry import Box

FrameKey = int | str
"""A video frame's number, counted from 0, or a still's file name."""

Flaw = Literal["occluded", "crowd", "difficult", "ignored"]
Size = tuple[int, int]
"""Width and height, in pixels."""


class Annotation(NamedTuple):
    """One labelled box. It is *clean* if it has no flaw."""

    label: str
    box: Box
    track: str | None = None
    flaw: Flaw | None = None


class Frame(NamedTuple):
    """A picture that somebody looked at, with all that they found in it."""

    sequence: str
    key: FrameKey
    size: Size
    annotations: tuple[Annotation, ...]

    @property
    def clean_boxes(self) -> list[Box]:
        return [found.box for found in self.annotations if not found.flaw]

    @property
    def flawed_boxes(self) -> list[Box]:
        return [found.box for found in self.annotations if found.flaw]


@dataclass(frozen=True)
class Footage:
    """A sequence: one camera's video or one folder of stills."""

    name: str
    frames: list[Frame]
    pixels: Path
    """The video file or the folder of pictures. It need not exist until features are made."""
    annotation_files: list[Path]
    notes: list[str] = field(default_factory=list)
    """What the reader left out, and why."""


class Window(NamedTuple):
    """An instance, by its top left pixel."""

    x: int
    y: int
    label: int


class Bag(NamedTuple):
    """Windows of one frame."""

    label: int
    frame: Frame
    group: int
    windows: list[Window]
