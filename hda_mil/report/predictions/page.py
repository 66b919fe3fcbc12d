"""The page of the most and the least likely pictures, frames and bags."""

import base64
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hda_mil.evaluation.methods import method_name
from hda_mil.models.applying import is_positive
from hda_mil.models.bag_predictions import BagPrediction
from hda_mil.models.highlights import PASSAGES, Highlights, extreme_bags
from hda_mil.models.inputs import Place, Skipped
from hda_mil.models.model import Model
from hda_mil.report.predictions.heat_maps import draw_scale
from hda_mil.report.templating import template_environment

THUMBNAIL_SIDE = 480
_MOST_SKIPPED_SHOWN = 100


class Drawings(NamedTuple):
    """Both are by the row of the table."""

    thumbnails: Mapping[int, bytes]
    heat_maps: Mapping[int, str]
    """Their names in the output folder."""


def summary_text(highlights: Highlights, bags: list[BagPrediction]) -> str:
    """How many are called positive, in a sentence."""
    counts = highlights.counts + Counter(bag=len(bags), positive=sum(is_positive(bag.probability) for bag in bags))
    totals = [
        f"1 {unit}" if counts[unit] == 1 else f"{counts[unit]:,} {unit}s"
        for unit in ("picture", "frame", "bag")
        if counts[unit]
    ]
    if not totals:
        return "Nothing could be scored."
    verb = "is" if counts["positive"] == 1 else "are"
    return f"{counts['positive']:,} of {' and '.join(totals)} {verb} called positive."


def render_page(
    model: Model,
    model_name: str,
    highlights: Highlights,
    drawings: Drawings,
    bags: list[BagPrediction],
    skipped: list[Skipped],
) -> bytes:
    environment = template_environment()
    environment.filters |= {"jpeg": _data_address, "probability": _probability_text, "short": _short_name}
    environment.tests["positive"] = is_positive
    page = environment.get_template("predictions.html").render(
        model=model,
        model_name=model_name,
        method=method_name(model.method),
        summary=summary_text(highlights, bags),
        highlights=highlights,
        passages=PASSAGES,
        drawings=drawings,
        scale=draw_scale(),
        extreme_bags=extreme_bags(bags),
        skipped=skipped,
        most_skipped_shown=_MOST_SKIPPED_SHOWN,
    )
    return page.encode(errors="backslashreplace")  # a file's name may hold bytes that are not text


def _data_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _short_name(place: Place) -> str:
    """A still keeps its folder, which often tells its class or its camera."""
    file, frame = place
    return str(Path(file.parent.name, file.name)) if frame is None else f"{file.name}, frame {frame}"


def _probability_text(probability: float) -> str:
    return {"0.00": "< 0.01", "1.00": "> 0.99"}.get(f"{probability:.2f}", f"{probability:.2f}")
