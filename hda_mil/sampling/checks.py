"""The sampling rules, checked on a manifest with plain geometry and none of the sampler's placement."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

from hda_mil.formats.manifest import Manifest, Row
from hda_mil.geometry import Box
from hda_mil.records import Frame
from hda_mil.sampling.index import SetId
from hda_mil.sampling.pool import is_positive, negative_frames
from hda_mil.sampling.rates import nearest_whole, need_of
from hda_mil.sampling.settings import TESTING, BagSettings, exact
from hda_mil.sampling.split import Split

_Fault = tuple[int, str]  # a row's number within its bag, and what is wrong with it
_SHARED_COLUMNS = ("bag_label", "sequence", "frame", "group")


class RuleChecker:
    def __init__(self, split: Split, settings: BagSettings) -> None:
        self._settings = settings
        self._shared_pixels = int(exact(settings.max_overlap) * settings.window**2)
        self._frames = {
            part: {(frame.sequence, str(frame.key)): frame for frames in sequences.values() for frame in frames}
            for part, sequences in split.parts.items()
        }
        self._negative = {
            frame[:2] for part in split for frames in part.values() for frame in negative_frames(frames, settings)
        }

    def problems(self, manifest: Manifest, which: SetId) -> list[str]:
        """A sentence for each broken rule, which names the row where one is to blame."""
        part = "test" if which.name == TESTING else "train"
        bags = [list(rows) for _, rows in groupby(manifest.rows, key=lambda row: row.bag_id)]
        problems, start = [], 0
        seen: set[object] = set()
        for bag in bags:
            for offset, fault in list(self._bag_faults(bag, part, seen)) or self._count_faults(bag, which.rate):
                place = f"line {manifest.lines[start + offset]} (data row {start + offset + 1}, bag {bag[0].bag_id})"
                problems.append(f"{manifest.path}, {place}: {fault}.")
            start += len(bag)
        return problems or [f"{manifest.path}: {fault}." for fault in self._set_faults(bags, part, which.rate)]

    def _bag_faults(self, bag: list[Row], part: str, seen: set[object]) -> Iterator[_Fault]:
        usual = {name: Counter(getattr(row, name) for row in bag).most_common(1)[0][0] for name in _SHARED_COLUMNS}
        for name, value in usual.items():
            yield from (
                (i, f"{name} differs from the rest of its bag")
                for i, row in enumerate(bag)
                if getattr(row, name) != value
            )
        key = usual["sequence"], usual["frame"]
        if bag[0].bag_id in seen:
            yield 0, "the bag's rows are not together"
        elif key in seen:
            yield 0, "an earlier bag uses the same frame"
        seen.update((bag[0].bag_id, key))
        if (frame := self._frames[part].get(key)) is None:
            yield 0, f"frame {key[1]} of sequence {key[0]} is not in the {part} part"
            return
        if not {1: is_positive(frame, self._settings), 0: frame[:2] in self._negative}.get(usual["bag_label"]):
            yield 0, f"the frame does not qualify for a bag with label {usual['bag_label']}"
        for i, row in enumerate(bag):
            if fault := self._window_fault(row, frame):
                yield i, fault
        yield from self._overlaps(bag)

    def _window_fault(self, row: Row, frame: Frame) -> str | None:
        window, side = Box(row.x, row.y, row.width, row.height), self._settings.window
        if (row.width, row.height) != (side, side):
            return f"the window is not {side}×{side}"
        if not Box(0, 0, *frame.size).contains(window):
            return "the window leaves the frame"
        if any(box.touches(window) for box in frame.excluded):
            return "the window touches a region in source.exclude"
        if row.instance_label == 0:
            touches = any(found.box.touches(window) for found in frame.annotations)
            return "the window is labelled negative but touches a box" if touches else None
        if row.instance_label != 1:
            return "instance_label is neither 0 nor 1"
        if not any(box.contains(window) for box in frame.clean_boxes):
            return "the window is labelled positive but is not wholly inside a clean box"
        if any(box.touches(window) for box in frame.flawed_boxes):
            return "the window touches a box that is not clean"
        return None if row.bag_label else "the window is positive in a negative bag"

    def _overlaps(self, bag: list[Row]) -> Iterator[_Fault]:
        side = self._settings.window
        from_left = sorted((row.x, row.y, i) for i, row in enumerate(bag))
        for rank, (x, y, i) in enumerate(from_left):
            for other in range(rank + 1, len(bag)):
                other_x, other_y, j = from_left[other]
                if other_x - x >= side:
                    break
                if (side - (other_x - x)) * (side - abs(other_y - y)) > self._shared_pixels:
                    yield (max(i, j), f"the window overlaps the one {abs(i - j)} rows above by more than max_overlap")
                    break

    def _count_faults(self, bag: list[Row], rate: float | None) -> Iterator[_Fault]:
        smallest, largest = self._settings.size_range
        if not smallest <= len(bag) <= largest:
            yield 0, f"the bag has {len(bag)} windows, and bags.size is {self._settings.size}"
        positives = sum(row.instance_label for row in bag)
        limits = (need_of(each, len(bag)) for each in ([rate] if rate else self._settings.test_rates))
        if bag[0].bag_label and not any(len(bag) - most.negative <= positives <= most.positive for most in limits):
            yield 0, f"{positives} positives among {len(bag)} windows do not make the set's rate"

    def _set_faults(self, bags: list[list[Row]], part: str, rate: float | None) -> Iterator[str]:
        positive = [bag for bag in bags if bag[0].bag_label]
        counts = len(positive), len(bags) - len(positive)
        if counts != getattr(self._settings, part):
            yield f"has {counts[0]} positive and {counts[1]} negative bags, which is not bags.{part}"
        total = sum(row.instance_label for bag in positive for row in bag)
        if rate and total != (expected := nearest_whole(exact(rate) * Fraction(sum(map(len, positive))))):
            yield f"has {total} positive windows, and its rate makes {expected}"
