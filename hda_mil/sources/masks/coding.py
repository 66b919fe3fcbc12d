"""What the values in a data set's masks mean."""

import json
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from hda_mil.core.mask_values import COLOUR, Span, as_written, is_within, listed, parse_span
from hda_mil.core.masks import Mark, Marks
from hda_mil.errors import InputError
from hda_mil.formats.mask_pictures import Palettes, Values
from hda_mil.sources.settings import SourceSettings

CDNET_OBJECT = 255
CDNET_IGNORED = frozenset({85, 170})  # not labelled, and an object's uncertain edge
CDNET_CODES = CDNET_IGNORED | {0, 50, CDNET_OBJECT}  # 50 is a shadow, which is background
_MOST_CLASSES = 32  # more values than this are taken for soft edges, in the advice alone
_MOST_GREY_CLASSES = 4  # and so are more than this of the values above that, which JPEG leaves around an edge


class Coding(NamedTuple):
    """A value in both lists is ignored, and one in neither is background."""

    objects: tuple[Span, ...]
    ignored: tuple[Span, ...]
    as_grey: Palettes

    @classmethod
    def given_in(cls, settings: SourceSettings, is_cdnet: bool) -> "Coding":
        objects, ignored = _spans(settings.mask_object or ()), _spans(settings.mask_ignore or ())
        if is_within(1, objects):  # so the settings speak of indices
            return cls(objects, ignored, Palettes.NONE)
        return cls(objects, ignored, Palettes.GREY if is_cdnet else Palettes.BLACK_THEN_WHITE)

    def marks(self, values: Values) -> Marks:
        if values.dtype == np.uint8:
            return np.asarray(cv2.LUT(values, _marks_of_bytes(self)), np.uint8)
        marks = np.zeros(values.shape, np.uint8)
        for mark, spans in ((Mark.OBJECT, self.objects), (Mark.IGNORED, self.ignored)):
            for low, high in spans:
                marks[(low <= values) & (values <= high)] = mark
        return marks


@lru_cache
def _marks_of_bytes(coding: Coding) -> Marks:
    return coding.marks(np.arange(256))


def _spans(written: Collection[int | str]) -> tuple[Span, ...]:
    return tuple(map(parse_span, written))


def decide_coding(found: set[int], given: Coding, is_cdnet: bool, example: Path, example_values: int) -> Coding:
    """The coding of masks that hold the values `found`. Unless it is given, the object is the highest of them.

    `is_cdnet` says that the folders are laid out as CDnet's. `example` is the mask with the most values, and
    `example_values` is their number.
    """
    values = {value for value in found if not is_within(value, given.ignored)}
    has_cdnet_codes = values <= CDNET_CODES and (is_cdnet or (len(values) > 2 and CDNET_OBJECT in values))
    ignored = given.ignored
    if has_cdnet_codes and not ignored:
        ignored = _spans([code for code in sorted(CDNET_IGNORED) if not is_within(code, given.objects)])

    if given.objects:
        if not any(is_within(value, given.objects) for value in values):
            raise InputError(
                f"{example.parent}: no mask has a value that is in source.mask_object and not in source.mask_ignore. "
                f"The masks hold {listed(found)}. Set source.mask_object to some of these."
            )
        return given._replace(ignored=ignored)
    if len(values) < 2 or (has_cdnet_codes and CDNET_OBJECT not in values):
        raise InputError(
            f"{example.parent}: no mask marks an object; they hold only {listed(found)}. Use the right masks, or "
            "name the object's value in source.mask_object."
        )
    if len(values) > 2 and not has_cdnet_codes:
        guess = _guess(values, example_values)
        raise InputError(
            f"{example}: this and the other masks hold the values {listed(found)}, which may be classes, instances or "
            f"soft edges. Say which are the object: add a line such as mask_object = [{json.dumps(guess)}] "
            f"under [source] in the recipe, or pass --set source.mask_object={guess}. Values that are "
            "neither object nor background go in source.mask_ignore."
        )
    return given._replace(objects=((max(values), max(values)),), ignored=ignored)


def _guess(values: set[int], most_in_one_mask: int) -> int | str:
    """The upper half of soft edges, both objects where masks of 0 and 1 mix with 0 and 255, or the first class."""
    _, second, *_, highest = sorted(values)
    if highest >= COLOUR:
        return as_written((second, second))
    if values == {0, 1, 255} and most_in_one_mask == 2:
        return as_written((1, 255))
    if len(values) > _MOST_CLASSES or sum(value > _MOST_CLASSES for value in values) > _MOST_GREY_CLASSES:
        return as_written((highest // 2 + 1, highest))
    return second
