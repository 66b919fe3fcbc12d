"""What the figures share. Colours are Okabe and Ito's, and never the only thing that tells two marks apart."""

import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#555555",
)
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
    colours = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
    return {"color": colours[position % 6], "marker": "os^DvPX"[position % 7], "markersize": 5, "linewidth": 1.6}


def panels(count: int, height: float, columns: int = 2, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is one row's, in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, 0.6 + height * rows), layout="constrained")
    every = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in every[count:]:
        unused.remove()
    return figure, every[:count]


def rate_axis(axes: Axes, rates: Sequence[float]) -> None:
    """Logarithmic where low rates would crowd."""
    if max(rates) > 15 * min(rates):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    shown = rates[:: math.ceil(len(rates) / 7)]
    axes.set_xticks(shown, [f"{rate:g}" for rate in shown])
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)


def legend_above(figure: Figure, columns: int = 4) -> None:
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = sorted(entries, key=lambda label: label.startswith(("chance", "a one-class")))
    figure.legend([entries[label] for label in labels], labels, loc="outside upper center", ncols=columns)


def render(figure: Figure) -> Rendered:
    """The same figure gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laying it out is half the work, and is done
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Rendered(png.getvalue(), pdf.getvalue())
