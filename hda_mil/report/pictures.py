"""The figures that show frames. All are of the first replicate."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from skimage.util import montage

from hda_mil.evaluation.methods import method_name
from hda_mil.formats.pictures import Pixels
from hda_mil.report.evidence import Evidence, FrameLoader
from hda_mil.report.style import panels
from hda_mil.sampling.schemes.controlled.rates import evenly

Frames = Mapping[tuple[str, str], Pixels]
FRAME_FIGURES = ("windows", "windows-by-rate", "witnesses")
_WITNESSES = 12


class _Mark(NamedTuple):
    name: str
    colour: str
    line: str


_POSITIVE, _NEGATIVE = _Mark("positive window", "#ff2a2a", "-"), _Mark("negative window", "#00e5ff", ":")
_RIGHT, _WRONG = _Mark("right", "#2fe68f", ":"), _Mark("wrong", "#ff2a2a", "-")


def frame_figures(evidence: Evidence, load_frames: FrameLoader) -> dict[str, Figure]:
    examples = [_some_bags(evidence.training, label, 2) for label in (0, 1)]
    bags = [bag for pair in zip(*examples, strict=False) for bag in pair]
    scores = evidence.rated("window_scores").query("replicate == 0")
    windows = evidence.testing.query("replicate == 0").set_index("row").drop(columns=["replicate", "bag_id"])
    scores = scores.join(windows, on="row")
    shown = []
    if len(scores):
        method = "bag-margin" if (scores.method == "bag-margin").any() else scores.method.iloc[0]
        first_model = scores[(scores.method == method) & (scores.train_rate == scores.train_rate.min())]
        chosen = [bag.bag_id.iloc[0] for bag in _some_bags(first_model, 1, 2)]
        shown = [scores[(scores.method == method) & (scores.bag_id == bag)] for bag in chosen]
    witnesses = _witnesses(scores[scores.score.notna()])
    frames = load_frames({_place(row) for part in (*bags, *shown, witnesses) for row in part.itertuples()})
    figures = {"windows": _windows(bags, frames)}
    if shown:
        figures["windows-by-rate"] = _windows_by_rate(shown, frames)
    if len(witnesses):
        figures["witnesses"] = _montage(witnesses, frames)
    return figures


def _some_bags(rows: pd.DataFrame, label: int, count: int) -> list[pd.DataFrame]:
    """From different sequences where there are several, and with about as many positives as negatives."""
    bags = [bag for _, bag in rows[rows.bag_label == label].groupby("bag_id")]
    bags.sort(key=lambda bag: abs(bag.instance_label.mean() - 0.5))
    firsts = {bag.sequence.iloc[0]: i for i, bag in reversed(list(enumerate(bags)))}
    order = dict.fromkeys([*(firsts[name] for name in sorted(firsts)), *range(len(bags))])
    return [bags[i] for i in list(order)[:count]]


def _windows(bags: list[pd.DataFrame], frames: Frames) -> Figure:
    """The paper's Figure 1."""
    figure, every = panels(len(bags), 3.0)
    for axes, bag in zip(every, bags, strict=True):
        first = bag.iloc[0]
        _show(axes, bag, frames, [_POSITIVE if label else _NEGATIVE for label in bag.instance_label])
        label = "Positive" if first.bag_label else "Negative"
        axes.set_title(f"{label} bag: {_shortened(first.sequence)}, frame {_shortened(first.frame)}")
    _legend(figure, (_POSITIVE, _NEGATIVE))
    return figure


def _shortened(name: str) -> str:
    return name if len(name) <= 16 else f"…{name[-15:]}"


def _windows_by_rate(bags: list[pd.DataFrame], frames: Frames) -> Figure:
    """The paper's Figure 3."""
    every_rate = sorted(bags[0].train_rate.unique())
    rates = list(dict.fromkeys(every_rate[i] for i in (0, len(every_rate) // 2, -1)))
    figure, every = panels(len(bags) * len(rates), 6.6 / len(rates), columns=len(rates))
    for axes, (bag, rate) in zip(every, ((bag, rate) for bag in bags for rate in rates), strict=True):
        rows = bag[bag.train_rate == rate]
        _show(axes, rows, frames, [_RIGHT if right else _WRONG for right in rows.label == rows.predicted])
        axes.set_title(f"{method_name(rows.method.iloc[0])}, rate {rate:g}")
    _legend(figure, (_RIGHT, _WRONG))
    return figure


def _witnesses(scores: pd.DataFrame) -> pd.DataFrame:
    """The best-scoring window of some positive test bags, for each method at the lowest and the highest rate."""
    positive = scores[
        (scores.bag_label == 1) & scores.train_rate.isin([scores.train_rate.min(), scores.train_rate.max()])
    ]
    if positive.empty:
        return positive
    chosen = positive[positive.bag_id.isin(evenly(sorted(positive.bag_id.unique()), _WITNESSES))]
    return chosen.loc[chosen.groupby(["method", "train_rate", "bag_id"], sort=False).score.idxmax()]


def _montage(witnesses: pd.DataFrame, frames: Frames) -> Figure:
    strips = [
        rows for _, of_method in witnesses.groupby("method", sort=False) for _, rows in of_method.groupby("train_rate")
    ]
    crops = [frames[_place(w)][w.y :, w.x :][: w.height, : w.width] for rows in strips for w in _records(rows)]
    side, columns = len(crops[0]), len(strips[0])
    gap = max(1, side // 12)
    figure, [axes] = panels(1, 0.6 * len(strips))
    axes.imshow(
        montage(np.array(crops), fill=(255,) * 3, grid_shape=(len(strips), columns), padding_width=gap, channel_axis=-1)
    )
    centres = gap + side / 2 + (side + gap) * np.arange(max(len(strips), columns))
    row, column = np.nonzero([rows.label == 0 for rows in strips])
    marks = {"marker": "X", "s": 130, "color": _WRONG.colour, "edgecolors": "white"}
    axes.scatter(centres[column], centres[row], label="a negative window", **marks)  # type: ignore[arg-type]
    axes.set_yticks(
        centres[: len(strips)], [f"{method_name(s.method.iloc[0])}, {s.train_rate.iloc[0]:g}" for s in strips]
    )
    axes.set(xticks=[], frame_on=False)
    axes.tick_params(length=0)
    if len(row):
        figure.legend(loc="outside upper right")
    return figure


def _show(axes: Axes, windows: pd.DataFrame, frames: Frames, marks: list[_Mark]) -> None:
    pixels = frames[_place(windows.iloc[0])]
    step = max(1, pixels.shape[1] // 640)  # more would not show
    axes.imshow(pixels[::step, ::step], extent=(0, pixels.shape[1], pixels.shape[0], 0))
    outline = [withStroke(linewidth=3, foreground="black")]
    for window, mark in zip(_records(windows), marks, strict=True):
        axes.add_patch(
            Rectangle((window.x, window.y), window.width, window.height, fill=False, path_effects=outline, **_pen(mark))
        )
    axes.set_axis_off()


def _pen(mark: _Mark) -> dict[str, Any]:
    return {"edgecolor": mark.colour, "linestyle": mark.line, "linewidth": 1.8}


def _legend(figure: Figure, marks: Iterable[_Mark]) -> None:
    handles = [Patch(label=mark.name, facecolor="#333333", **_pen(mark)) for mark in marks]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)


def _records(rows: pd.DataFrame) -> Iterable[Any]:
    return rows.itertuples()


def _place(row: Any) -> tuple[str, str]:
    return row.sequence, row.frame
