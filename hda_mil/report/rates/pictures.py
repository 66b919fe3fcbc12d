"""The figures that show frames. All are of the first replicate."""

from itertools import chain

import numpy as np
from matplotlib.figure import Figure
from skimage.util import montage

from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.rates.examples import ScoredWindows
from hda_mil.evaluation.rates.findings import RateFindings
from hda_mil.report.pictures import FrameLoader, Frames, Mark, add_legend, crops, draw_bag, frames_of, labelled_bags
from hda_mil.report.style import panels

_RIGHT = Mark("right", "#2fe68f", ":")
_WRONG = Mark("wrong", "#ff2a2a", "-")
_WHITE = (255, 255, 255)


def frame_figures(findings: RateFindings, load_frames: FrameLoader) -> dict[str, Figure]:
    wanted = set()
    for bag in findings.general.example_bags:
        wanted |= frames_of(bag)
    for scored in chain(*findings.bags_across_rates, findings.witnesses):
        wanted |= frames_of(scored.windows)
    frames = load_frames(wanted)

    figures = {"windows": labelled_bags(findings.general.example_bags, frames)}
    if findings.bags_across_rates:
        figures["windows-by-rate"] = _windows_by_rate(findings.bags_across_rates, frames)
    if findings.witnesses:
        figures["witnesses"] = _witnesses(findings.witnesses, frames)
    return figures


def _windows_by_rate(bags: list[list[ScoredWindows]], frames: Frames) -> Figure:
    """The paper's Figure 3: a row for each bag, and a column for each rate."""
    columns = len(bags[0])
    figure, all_axes = panels(len(bags) * columns, 6.6 / columns, columns=columns)
    for axes, (method, rate, windows) in zip(all_axes, chain(*bags), strict=True):
        marks = [_RIGHT if is_right else _WRONG for is_right in windows.label == windows.predicted]
        draw_bag(axes, windows, frames, marks)
        axes.set_title(f"{method_name(method)}, rate {rate:g}")
    add_legend(figure, (_RIGHT, _WRONG))
    return figure


def _witnesses(models: list[ScoredWindows], frames: Frames) -> Figure:
    """A row for each model, and a column for each bag."""
    tiles = np.array([crop for model in models for crop in crops(model.windows, frames)])
    rows, columns = len(models), len(models[0].windows)
    side = tiles.shape[1]
    gap = max(1, side // 12)
    figure, [axes] = panels(1, 0.6 * rows)
    axes.imshow(montage(tiles, fill=_WHITE, grid_shape=(rows, columns), padding_width=gap, channel_axis=-1))

    centres = gap + side / 2 + (side + gap) * np.arange(max(rows, columns))
    wrong_rows, wrong_columns = np.nonzero([model.windows.label == 0 for model in models])
    axes.scatter(
        centres[wrong_columns],
        centres[wrong_rows],
        label="a negative window",
        marker="X",
        s=130,
        color=_WRONG.colour,
        edgecolors="white",
    )
    axes.set_yticks(centres[:rows], [f"{method_name(model.method)}, {model.rate:g}" for model in models])
    axes.set(xticks=[], frame_on=False)
    axes.tick_params(length=0)
    if len(wrong_rows):
        figure.legend(loc="outside upper right")
    return figure
