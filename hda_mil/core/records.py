"""The plain records in which the stages meet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hda_mil.core.geometry import Box
from hda_mil.core.masks import Mask
from hda_mil.core.outlines import Outline

FrameKey = int | str
"""A video frame's number, counted from 0, or a still's file name."""
FrameId = tuple[str, FrameKey]
"""A sequence's name, and a frame's key in it."""

UNKNOWN = -1
"""The label of a window in a picture whose objects are not marked."""

ANY_CLASS = "(any class)"
"""The label of an ignored region that may hold an object of whichever class is wanted."""

_NO = {"", "0", "0.0", "0,0", "false", "f", "no", "n", "none", "unspecified"}

Flaw = Literal["occluded", "crowd", "difficult", "ignored"]
Size = tuple[int, int]
"""Width and height, in pixels."""
Part = Literal["train", "test"]

MAX_FRAMES = 5_000_000  # in one video


def scaled_size(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def first_flaw(
    crowd: object = None, ignored: object = None, difficult: object = None, occluded: object = None
) -> Flaw | None:
    """From flags as files have them. Whatever does not plainly say no is taken for a yes, which is the safe side."""
    flags: dict[Flaw, object] = {"crowd": crowd, "ignored": ignored, "difficult": difficult, "occluded": occluded}
    return next((flaw for flaw, flag in flags.items() if flag and str(flag).strip().lower() not in _NO), None)


class Annotation(NamedTuple):
    """One labelled box. It is *clean* if it has no flaw."""

    label: str
    box: Box
    track: str | None = None
    flaw: Flaw | None = None
    outline: Outline | None = None
    """As a reader gives it. In a `Dataset` it has become part of the frame's mask."""


class Frame(NamedTuple):
    """A picture that somebody looked at, with all that they found in it."""

    sequence: str
    key: FrameKey
    size: Size
    annotations: tuple[Annotation, ...]
    excluded: tuple[Box, ...] = ()
    """Regions that no window may touch."""
    group: str | None = None
    """For a still with copies, or with other frames of its video: the path of the first of them."""
    mask: Mask | None = None
    """Where the data has masks or outlines, every frame has one, and its boxes enclose the mask's objects."""
    has_regions: bool = True
    """False if only the whole picture is labelled. Its class is then one box as large as the picture."""

    @property
    def id(self) -> FrameId:
        return self.sequence, self.key

    @property
    def is_still(self) -> bool:
        return isinstance(self.key, str)

    @property
    def clean_boxes(self) -> list[Box]:
        return [found.box for found in self.annotations if not found.flaw]

    @property
    def flawed_boxes(self) -> list[Box]:
        return [found.box for found in self.annotations if found.flaw]


@dataclass(frozen=True, kw_only=True)
class Footage:
    """A sequence of annotated frames: a `Video`, or a folder of `Stills`."""

    name: str
    frames: list[Frame]
    pixels: Path
    """The video file or the folder of pictures. It need not exist until features are made."""
    annotation_files: list[Path]
    notes: list[str] = field(default_factory=list)
    """What the reader left out, and why."""
    parts: Mapping[Any, Part] = field(default_factory=dict)
    """The data's own split, by frame key."""


@dataclass(frozen=True, kw_only=True)
class Video(Footage):
    """Frames that follow each other in time. Their keys are numbers."""

    size: Size
    """Of its frames, before any scaling."""
    first_number: int | None = None
    """In a folder of frames, the number in the name of frame 0."""


@dataclass(frozen=True, kw_only=True)
class Stills(Footage):
    """The pictures of one folder. Their keys are file names."""

    sizes: dict[str, Size]
    """By file name, before any scaling."""
    videos: Mapping[str, str] = field(default_factory=dict)
    """By file name: the video that the annotations say each was taken from."""


class Window(NamedTuple):
    """An instance, by its top left pixel."""

    x: int
    y: int
    label: int
    """1, 0 or `UNKNOWN`."""
    cover: float | None = None
    """With masks, the share of it that lies on clean objects."""


class Bag(NamedTuple):
    """Windows of one frame."""

    label: int
    frame: Frame
    group: int
    windows: list[Window]
