"""The predictions that are worth a look, picked from a stream of any length."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from hda_mil.models.applying import Prediction, is_positive
from hda_mil.models.bag_predictions import BagPrediction

HeatMaps = Literal["likeliest", "all", "none"]
Item = TypeVar("Item")

MOST_HEAT_MAPS = 1000
PASSAGES = 50
"""A video is cut into so many equal passages, and one frame speaks for each, since neighbouring frames look alike."""
SHOWN = 12
"""Of the most likely, and of the least likely."""


class Numbered(NamedTuple):
    row: int
    """In `predictions.csv`, from 1."""
    prediction: Prediction


class Top(Generic[Item]):
    """Keeps the items with the highest merit. Of equal ones it keeps the first."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._offered = 0
        self._heap: list[tuple[float, int, Item]] = []

    def offer(self, item: Item, merit: float) -> None:
        self._offered += 1
        push = heapq.heappush if len(self._heap) < self._count else heapq.heappushpop
        push(self._heap, (merit, -self._offered, item))

    def best_first(self) -> list[Item]:
        return [item for *_, item in sorted(self._heap, reverse=True)]


class Highlights:
    """Counts the predictions for pictures and frames, and keeps those that get a heat map or a place on the page."""

    def __init__(self, heat_maps: HeatMaps, video_lengths: Mapping[Path, int], first_row: int) -> None:
        self.counts: Counter[str] = Counter()
        """Of "picture", "frame" and "positive"."""
        self._heat_maps = heat_maps
        self._video_lengths = video_lengths
        self._first_row = first_row
        self._every: list[Numbered] = []
        self._likeliest = Top[Numbered](MOST_HEAT_MAPS)
        self._least_likely = Top[Numbered](2 * SHOWN)

    def watch(self, predictions: Iterable[Prediction]) -> None:
        """Go through all the predictions, in the order of their rows."""
        for _, passage in groupby(self._counted(predictions), key=self._passage):
            lowest, highest = _extremes(passage)
            self._likeliest.offer(highest, _log_odds(highest))
            self._least_likely.offer(lowest, -_log_odds(lowest))

    @property
    def most_likely(self) -> list[Numbered]:
        """Where there are few pictures, this and `least_likely` share them."""
        likeliest = self._likeliest.best_first()
        return likeliest[: min(SHOWN, (len(likeliest) + 1) // 2)]

    @property
    def least_likely(self) -> list[Numbered]:
        taken = {each.row for each in self.most_likely}
        return [each for each in self._least_likely.best_first() if each.row not in taken][:SHOWN]

    @property
    def with_heat_map(self) -> list[Numbered]:
        if self._heat_maps == "likeliest":
            return self._likeliest.best_first()
        return self._every

    def _counted(self, predictions: Iterable[Prediction]) -> Iterator[Numbered]:
        for row, prediction in enumerate(predictions, self._first_row):
            self.counts["picture" if prediction.place.frame is None else "frame"] += 1
            self.counts["positive"] += is_positive(prediction.probability)
            if self._heat_maps == "all":
                self._every.append(Numbered(row, prediction))
            yield Numbered(row, prediction)

    def _passage(self, each: Numbered) -> tuple[Path, int]:
        file, frame = each.prediction.place
        return file, 0 if frame is None else frame * PASSAGES // self._video_lengths[file]


def extreme_bags(predictions: list[BagPrediction]) -> tuple[list[BagPrediction], list[BagPrediction]]:
    """The most likely bags, and the least likely of the others."""
    ranked = sorted(predictions, key=lambda each: -each.log_odds)
    count = min(SHOWN, (len(ranked) + 1) // 2)
    return ranked[:count], ranked[count:][::-1][:SHOWN]


def _extremes(passage: Iterator[Numbered]) -> tuple[Numbered, Numbered]:
    lowest = highest = next(passage)
    for each in passage:
        lowest = min(lowest, each, key=_log_odds)
        highest = max(highest, each, key=_log_odds)
    return lowest, highest


def _log_odds(each: Numbered) -> float:
    return each.prediction.log_odds
