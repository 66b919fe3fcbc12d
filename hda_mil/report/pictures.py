"""Windows drawn on their frames. Windows are given as rows of a manifest."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke

from hda_mil.formats.pictures import Pixels
from hda_mil.report.style import panels

Frames = Mapping[tuple[str, str], Pixels]
"""Pixels by sequence and frame."""
FrameLoader = Callable[[set[tuple[str, str]]], Frames]

_SHOWN_SIDE = 640  # pixels; a panel cannot show more


class Mark(NamedTuple):
    """A kind of outline, with its name in the legend."""

    name: str
    colour: str
    line: str


_POSITIVE = Mark("positive window", "#ff2a2a", "-")
_NEGATIVE = Mark("negative window", "#00e5ff", ":")


def frames_of(windows: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(windows.sequence, windows.frame, strict=True))


def labelled_bags(bags: list[pd.DataFrame], frames: Frames) -> Figure:
    """The paper's Figure 1."""
    figure, all_axes = panels(len(bags), 3.0)
    for axes, bag in zip(all_axes, bags, strict=True):
        draw_bag(axes, bag, frames, [_POSITIVE if label else _NEGATIVE for label in bag.instance_label])
        first = bag.iloc[0]
        label = "Positive" if first.bag_label else "Negative"
        axes.set_title(f"{label} bag: {shortened(first.sequence)}, frame {shortened(first.frame)}")
    add_legend(figure, (_POSITIVE, _NEGATIVE))
    return figure


def draw_bag(axes: Axes, windows: pd.DataFrame, frames: Frames, marks: list[Mark]) -> None:
    """The bag's frame, and each window with its mark."""
    draw_frame(axes, frames[windows.sequence.iloc[0], windows.frame.iloc[0]])
    outline = [withStroke(linewidth=3, foreground="black")]
    boxes = windows[["x", "y", "width", "height"]].to_numpy()
    for (x, y, width, height), mark in zip(boxes, marks, strict=True):
        axes.add_patch(Rectangle((x, y), width, height, fill=False, clip_on=False, path_effects=outline, **_pen(mark)))


def draw_frame(axes: Axes, pixels: Pixels) -> None:
    height, width = pixels.shape[:2]
    step = max(1, max(height, width) // _SHOWN_SIDE)
    axes.imshow(pixels[::step, ::step], extent=(0, width, height, 0))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()


def crops(windows: pd.DataFrame, frames: Frames) -> list[Pixels]:
    places = windows[["sequence", "frame", "x", "y", "width", "height"]].to_numpy()
    return [frames[sequence, frame][y : y + height, x : x + width] for sequence, frame, x, y, width, height in places]


def add_legend(figure: Figure, marks: Iterable[Mark]) -> None:
    handles = [Patch(label=mark.name, facecolor="#333333", **_pen(mark)) for mark in marks]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)


def _pen(mark: Mark) -> dict[str, Any]:
    return {"edgecolor": mark.colour, "linestyle": mark.line, "linewidth": 1.8}


def shortened(name: str, longest: int = 16) -> str:
    return name if len(name) <= longest else f"…{name[1 - longest :]}"
