"""One pass over a data set's masks, which keeps of each only its size and the box around its object."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from hda_mil.core.geometry import Box
from hda_mil.core.mask_values import as_written, is_within
from hda_mil.core.masks import Mark, Marks
from hda_mil.core.records import Size
from hda_mil.errors import InputError
from hda_mil.formats.mask_pictures import Palettes, Values, distinct, read_mask_values
from hda_mil.formats.pictures import possible_sizes
from hda_mil.sources.masks.coding import Coding, decide_coding
from hda_mil.sources.masks.pairing import Pair
from hda_mil.sources.masks.palettes import check_palettes_agree, palette_indices
from hda_mil.sources.settings import SourceSettings
from hda_mil.system.parallel import in_parallel

_MOST_VALUES = 1 << 16  # that are kept of one mask, and of all masks, for messages
_MOST_OF_EDGE = 0.75  # a value that has more of the masks' edges may be the background


class MaskFile(NamedTuple):
    """A `Mask` that is read from its file whenever it is needed. Without a file, all is background."""

    path: Path | None
    size: Size
    coding: Coding

    @property
    def has_boxes(self) -> bool:
        return False

    def load(self) -> Marks:
        if self.path is None:
            return np.zeros(self.size[::-1], np.uint8)
        return self.coding.marks(read_mask_values(self.path, self.coding.as_grey))


class Scanned(NamedTuple):
    mask: MaskFile
    box: Box | None
    """Around all of its object's pixels, if it has any."""
    is_labelled: bool
    """False if every pixel is ignored."""


class _Summary(NamedTuple):
    """What can be said of a mask before the others are seen."""

    size: Size
    extremes: tuple[int, ...]
    """The lowest and the highest of its values that the settings do not ignore."""
    box: Box | None
    """Around the object that the settings name, or else around the highest value."""
    edge_share: float = 0.0
    """The share of the mask's outermost pixels that have its highest value."""


def scan_masks(pairs: Sequence[Pair], settings: SourceSettings, is_cdnet: bool) -> dict[Path, Scanned]:
    """By picture."""
    given = Coding.given_in(settings, is_cdnet)
    found: set[int] = set()
    summaries, value_counts = [], {}
    first_with_colour: dict[str, tuple[int, Path]] = {}
    results = in_parallel(partial(_summarise, given), pairs, jobs=None, title="masks")
    for pair, (summary, values, indices) in zip(pairs, results, strict=True):
        summaries.append(summary)
        found.update(values if len(found) < _MOST_VALUES else summary.extremes)
        if pair.mask:
            value_counts[pair.mask] = len(values)
            check_palettes_agree(pair.mask, indices, first_with_colour)
    example = max(value_counts, key=value_counts.__getitem__)
    coding = decide_coding(found, given, is_cdnet, example, value_counts[example])
    if not given.objects and not is_cdnet:
        _check_is_not_inverted(summaries, coding, example)

    scanned = {}
    for pair, (size, extremes, box, _) in zip(pairs, summaries, strict=True):
        has_object = bool(given.objects) or any(is_within(value, coding.objects) for value in extremes)
        is_labelled = pair.mask is None or not all(is_within(value, coding.ignored) for value in extremes)
        scanned[pair.picture] = Scanned(MaskFile(pair.mask, size, coding), box if has_object else None, is_labelled)
    return scanned


def _check_is_not_inverted(summaries: list[_Summary], coding: Coding, example: Path) -> None:
    """Some data sets draw black objects on white. Then the higher value surrounds the lower."""
    labelled = [summary for summary in summaries if summary.extremes]
    on_edges = sum(each.edge_share for each in labelled if is_within(each.extremes[-1], coding.objects))
    if on_edges > _MOST_OF_EDGE * len(labelled):
        lowest = min(summary.extremes[0] for summary in labelled)
        low, high = as_written((lowest, lowest)), as_written(coding.objects[0])
        raise InputError(
            f"{example}: in this and the other masks {high} lies all around {low}, so it may be the background. Say "
            f"which is the object: pass --set source.mask_object={low} or --set source.mask_object={high}."
        )


def _edge_share(pixels: Values, value: int) -> float:
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return float(np.mean(edge == value))


def _summarise(given: Coding, pair: Pair) -> tuple[_Summary, list[int], dict[str, int]]:
    """A mask's summary, its values, and the index of each colour if the values are a palette's indices."""
    sizes = possible_sizes(pair.picture)
    if pair.mask is None:
        return _Summary(sizes[0], (), None), [], {}
    pixels = read_mask_values(pair.mask, given.as_grey)
    size = pixels.shape[1], pixels.shape[0]
    if size not in sizes:
        raise InputError(
            f"{pair.mask}: is {size[0]}×{size[1]}, but its picture {pair.picture} is {sizes[0][0]}×{sizes[0][1]}. "
            "Save the mask at the picture's size."
        )
    values = distinct(pixels)[:_MOST_VALUES]
    heeded = [value for value in values if not is_within(value, given.ignored)] if given.ignored else values
    if not heeded:
        return _Summary(size, (), None), values, {}
    on_object = given.marks(pixels) == Mark.OBJECT.value if given.objects else pixels == heeded[-1]
    box = Box(*cv2.boundingRect(on_object.view(np.uint8)))
    summary = _Summary(size, (heeded[0], heeded[-1]), box if box.width else None, _edge_share(pixels, heeded[-1]))
    return (
        summary,
        values,
        {} if given.objects or given.as_grey is Palettes.GREY else palette_indices(pair.mask, values),
    )
