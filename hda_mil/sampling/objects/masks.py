"""Objects that are marked pixel by pixel."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hda_mil.core.masks import Mark, Mask
from hda_mil.core.records import Frame
from hda_mil.formats.manifest import COVER_DIGITS, Row
from hda_mil.sampling.objects.coverage import Coverage, Flags, Integers
from hda_mil.sampling.objects.lattice import LatticePlaces
from hda_mil.sampling.spacing import Point


class MaskObjects:
    """In an enlarged frame, windows start about one of the mask's pixels apart: finer places would add only work."""

    def __init__(self, frame: Frame, mask: Mask, window: int, min_cover: float) -> None:
        self._frame = frame
        self._marks = mask.load()
        self._window = window
        self._min_cover = min_cover
        width, height = frame.size
        self._step = max(1, min(width // self._marks.shape[1], height // self._marks.shape[0]))
        self._xs = np.arange(0, width - window + 1, self._step)
        self._ys = np.arange(0, height - window + 1, self._step)

    def positive_places(self) -> LatticePlaces:
        """With at least `min_cover` on clean objects, and clear of flawed ones."""
        allowed = np.zeros((len(self._ys), len(self._xs)), bool)
        rows, columns = self._near_clean_objects()
        xs, ys = self._xs[columns], self._ys[rows]
        allowed[rows, columns] = self._clean.shares(xs, ys) >= self._min_cover
        flawed = self._marks == Mark.FLAWED.value
        if flawed.any():
            allowed[rows, columns] &= ~self._coverage(flawed).touched(xs, ys)
        return self._clear_of_excluded(allowed)

    def negative_places(self) -> LatticePlaces:
        """On background alone."""
        marked = self._coverage(self._marks != Mark.BACKGROUND.value)
        return self._clear_of_excluded(~marked.touched(self._xs, self._ys))

    def touched(self, xs: Integers, ys: Integers) -> Flags:
        on_objects = (self._marks == Mark.OBJECT.value) | (self._marks == Mark.FLAWED.value)
        return self._coverage(on_objects).touched(xs, ys)

    def covers(self, corners: Sequence[Point]) -> list[float | None]:
        return covers_at(corners, self._clean)

    def clean_pixels(self) -> Flags:
        return np.asarray(self._marks == Mark.OBJECT.value)

    def positive_fault(self, window: Row) -> str | None:
        shares = self._shares_of_marks(window)
        if shares[Mark.OBJECT] < self._min_cover:
            return f"the window is labelled positive, but only {shares[Mark.OBJECT]:.1%} of it is on a clean object"
        if shares[Mark.FLAWED]:
            return "the window touches an object that is not clean"
        return self.cover_fault(window)

    def negative_fault(self, window: Row) -> str | None:
        if self._shares_of_marks(window)[Mark.BACKGROUND] < 1:
            return "the window is labelled negative but touches an object, or a region that is ignored"
        return self.cover_fault(window)

    def is_on_object(self, window: Row) -> bool:
        shares = self._shares_of_marks(window)
        return shares[Mark.OBJECT] + shares[Mark.FLAWED] > 0

    def cover_fault(self, window: Row) -> str | None:
        cover = self._shares_of_marks(window)[Mark.OBJECT]
        if window.cover is None or abs(window.cover - cover) > 10**-COVER_DIGITS:
            return f"cover is {window.cover}, but the mask gives {cover:.{COVER_DIGITS}f}"
        return None

    @cached_property
    def _clean(self) -> Coverage:
        return self._coverage(self.clean_pixels())

    def _coverage(self, pixels: Flags) -> Coverage:
        return Coverage(pixels, self._frame.size, self._window)

    def _near_clean_objects(self) -> tuple[slice, slice]:
        """The rows and columns of the lattice at which a window can touch a clean object."""
        clean = self.clean_pixels()
        in_rows, in_columns = np.asarray(clean.any(axis=1)), np.asarray(clean.any(axis=0))
        width, height = self._frame.size
        return self._reaching(self._ys, in_rows, height), self._reaching(self._xs, in_columns, width)

    def _reaching(self, starts: Integers, occupied: Flags, frame_length: int) -> slice:
        [lines] = np.nonzero(occupied)
        if not len(lines):
            return slice(0, 0)
        scale = frame_length / len(occupied)
        return slice(*np.searchsorted(starts, [lines[0] * scale - self._window, (lines[-1] + 1) * scale]))

    def _clear_of_excluded(self, allowed: Flags) -> LatticePlaces:
        for box in self._frame.excluded:
            rows = (box.y - self._window < self._ys) & (self._ys < box.bottom)
            columns = (box.x - self._window < self._xs) & (self._xs < box.right)
            allowed[np.ix_(rows, columns)] = False
        return LatticePlaces(allowed, self._step)

    def _shares_of_marks(self, window: Row) -> list[float]:
        """Each mark's share of one window, by plain counting."""
        width, height = self._frame.size
        rows, row_weights = _overlaps(window.y, window.height, self._marks.shape[0], height)
        columns, column_weights = _overlaps(window.x, window.width, self._marks.shape[1], width)
        weights = np.outer(row_weights, column_weights)
        areas = np.bincount(self._marks[rows, columns].ravel(), weights.ravel(), len(Mark))
        return (areas / weights.sum()).tolist()


def covers_at(corners: Sequence[Point], coverage: Coverage) -> list[float | None]:
    """The share of each window that lies on the coverage's pixels."""
    if not corners:
        return []
    xs, column = np.unique([x for x, _ in corners], return_inverse=True)
    ys, row = np.unique([y for _, y in corners], return_inverse=True)
    return coverage.shares(xs, ys)[row, column].tolist()


def _overlaps(start: int, length: int, mask_length: int, frame_length: int) -> tuple[slice, Integers]:
    """The mask's rows or columns under a window, and how much of each is under it, times `frame_length`."""
    low, high = start * mask_length, (start + length) * mask_length
    first, past_last = low // frame_length, (high + frame_length - 1) // frame_length
    edges = np.clip(np.arange(first, past_last + 1) * frame_length, low, high)
    return slice(first, past_last), np.diff(edges)
