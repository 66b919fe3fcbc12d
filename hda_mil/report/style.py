"""What the figures share. The main colours are Okabe and Ito's, and never the only thing that tells two marks apart."""

import io
import math
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hda_mil.evaluation.methods import SUPERVISED

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
SKY = "#56B4E9"
GREY = "#555555"
_MORE_COLOURS = ("#332288", "#999933", "#882255", "#8C8C8C", "#7A4A12", "#AA44CC")  # for more than six methods
WIDTH = 9  # inches
SETTINGS: dict[Any, Any] = {
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # users' names are text
    "savefig.dpi": 130,
}


class Rendered(NamedTuple):
    png: bytes
    pdf: bytes


def line_style(position: int) -> dict[str, Any]:
    colours = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, *_MORE_COLOURS)
    markers = "os^DvPX<>hp"  # one fewer than the colours, so that the pairs take long to repeat
    colour = colours[position % len(colours)]
    marker = markers[position % len(markers)]
    return {"color": colour, "marker": marker, "markersize": 5, "linewidth": 1.6}


def method_style(method: str, methods: list[str]) -> dict[str, Any]:
    """The same for a method in every figure. The supervised reference stands apart."""
    style = line_style(methods.index(method))
    if method == SUPERVISED:
        style |= {"color": "black", "linestyle": "--", "marker": "."}
    return style


def panels(count: int, height: float, columns: int = 2, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is one row's, in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, 0.6 + height * rows), layout="constrained")
    all_axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in all_axes[count:]:
        unused.remove()
    return figure, all_axes[:count]


def legend_above(figure: Figure, columns: int = 4) -> None:
    """One legend for all panels. Chance and the ring of one-class models come last."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    labels = sorted(entries, key=lambda label: label.startswith(("chance", "a one-class")))
    figure.legend([entries[label] for label in labels], labels, loc="outside upper center", ncols=columns)


def render(figure: Figure) -> Rendered:
    """The same figure gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.set_dpi(SETTINGS["savefig.dpi"])
    FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_layout_engine(None)  # with any engine, even "none", each saving would draw the figure twice
    figure.savefig(png, format="png")
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Rendered(png.getvalue(), pdf.getvalue())
