"""Right and wrong test pictures, each with its best window."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from hda_mil.evaluation.grid.examples import Examples, Outcome
from hda_mil.report.figure_names import OUTCOME_FIGURES
from hda_mil.report.pictures import FrameLoader, Frames, Mark, add_legend, draw_bag, draw_frame, frames_of, shortened
from hda_mil.report.style import WIDTH, panels

FIGURE_OF = dict(zip(Outcome, OUTCOME_FIGURES, strict=True))

_BEST = Mark("best window", "#ffe000", "-")
_OBJECT = Mark("windows here touch the object", "#00e5ff", ":")


def outcome_figures(examples: Examples, load_frames: FrameLoader) -> dict[str, Figure]:
    """A figure for each outcome that any picture has."""
    return {
        FIGURE_OF[outcome]: _pictures(bags, examples.windows, load_frames(frames_of(bags)))
        for outcome, bags in examples.bags.items()
        if not bags.empty
    }


def _pictures(bags: pd.DataFrame, windows: pd.DataFrame, frames: Frames) -> Figure:
    """The panels take the shape of the median picture, within limits. Each picture keeps its own."""
    tallness = float(np.median([pixels.shape[0] / pixels.shape[1] for pixels in frames.values()]))
    columns = min(len(bags), 2 if tallness < 0.4 else 4)
    picture_height = min(3.0, WIDTH / columns * max(0.15, tallness))
    figure, all_axes = panels(len(bags), picture_height + 0.55, columns)
    marks = {}
    for position, axes in enumerate(all_axes):
        bag = bags.iloc[position]
        if math.isnan(bag.x):
            draw_frame(axes, frames[bag.sequence, bag.frame])
        else:
            draw_bag(axes, bags.iloc[[position]], frames, [_BEST])
            marks[_BEST.name] = _BEST
        if bag.share > 0:
            _outline_object(axes, windows[windows.bag_id == bag.bag_id])
            marks[_OBJECT.name] = _OBJECT
        axes.set_title(_title(bag), size=9)
    if marks:
        add_legend(figure, marks.values())
    return figure


def _title(bag: pd.Series) -> str:
    name = f"{shortened(bag.sequence)}, frame {bag.frame}" if bag.frame.isdigit() else shortened(bag.frame, 26)
    facts = []
    if not math.isnan(bag.score):
        facts.append(f"score {bag.score:.3g}".replace("-", "−"))
    if bag.label == 1 and not math.isnan(bag.hit):
        facts.append("hit" if bag.hit else "no hit")
    return f"{name}\n{', '.join(facts)}".strip()


def _outline_object(axes: Axes, windows: pd.DataFrame) -> None:
    """A run stores no boxes or masks. But within the grid, the object lies where every window is positive."""
    xs = np.union1d(windows.x, windows.x + windows.width)
    ys = np.union1d(windows.y, windows.y + windows.height)
    inside = np.zeros((len(ys) + 1, len(xs) + 1), bool)  # the cells between those lines, and a rim
    for label in (1, 0):
        for x, y, width, height in windows[windows.instance_label == label][["x", "y", "width", "height"]].to_numpy():
            left, right = np.searchsorted(xs, [x, x + width], "right")
            top, bottom = np.searchsorted(ys, [y, y + height], "right")
            inside[top:bottom, left:right] = label
    pen = {"colors": _OBJECT.colour, "linestyles": _OBJECT.line, "linewidth": 1.4, "clip_on": False, "zorder": 0.5}
    shadow = [withStroke(linewidth=2.4, foreground="black")]
    for line, start, end in _edges(inside):
        axes.hlines(ys[line], xs[start], xs[end], path_effects=shadow, **pen)  # type: ignore[arg-type]
    for line, start, end in _edges(inside.T):
        axes.vlines(xs[line], ys[start], ys[end], path_effects=shadow, **pen)  # type: ignore[arg-type]


def _edges(inside: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """Each straight stretch of the outline between two rows of cells: its line, its start and its end."""
    for line, is_edge in enumerate(inside[1:] != inside[:-1]):
        for start, end in np.flatnonzero(np.diff(is_edge)).reshape(-1, 2):
            yield line, start, end
