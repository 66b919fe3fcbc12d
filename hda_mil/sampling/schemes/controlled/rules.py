"""The rules that controlled bags keep."""

from collections.abc import Iterator

from hda_mil.core.records import Frame
from hda_mil.formats.manifest import Row
from hda_mil.sampling.objects import objects_of
from hda_mil.sampling.schemes.base import Fault
from hda_mil.sampling.schemes.controlled.pool import is_positive, negative_frames
from hda_mil.sampling.schemes.controlled.rates import counts_for_rate, nearest_whole
from hda_mil.sampling.sets import SetId
from hda_mil.sampling.settings import BagSettings, exact
from hda_mil.sampling.split import Split


class ControlledRules:
    def __init__(self, split: Split, settings: BagSettings) -> None:
        self._settings = settings
        self._most_shared_pixels = int(exact(settings.max_overlap) * settings.window**2)
        self._negative_frames = {
            frame.id for part in split for frames in part.values() for frame in negative_frames(frames, settings)
        }

    def bag_faults(self, bag: list[Row], frame: Frame, which: SetId) -> Iterator[Fault]:
        faults = [*self._frame_faults(bag, frame), *self._window_faults(bag, frame), *self._overlaps(bag)]
        yield from faults or self._count_faults(bag, which)  # a wrong label would also make a wrong count

    def set_faults(self, bags: list[list[Row]], which: SetId) -> Iterator[str]:
        positive = [bag for bag in bags if bag[0].bag_label]
        counts = len(positive), len(bags) - len(positive)
        if counts != getattr(self._settings, which.part):
            yield f"has {counts[0]} positive and {counts[1]} negative bags, which is not bags.{which.part}"
        if which.rate:
            total = sum(map(_positives, positive))
            expected = nearest_whole(exact(which.rate) * sum(map(len, positive)))
            if total != expected:
                yield f"has {total} positive windows, and its rate makes {expected}"

    def _frame_faults(self, bag: list[Row], frame: Frame) -> Iterator[Fault]:
        label = bag[0].bag_label
        qualifies = is_positive(frame, self._settings) if label else frame.id in self._negative_frames
        if not qualifies:
            yield 0, f"the frame does not qualify for a bag with label {label}"

    def _window_faults(self, bag: list[Row], frame: Frame) -> Iterator[Fault]:
        objects = objects_of(frame, self._settings)
        for i, row in enumerate(bag):
            if row.instance_label not in (0, 1):
                yield i, "instance_label is neither 0 nor 1"
            elif fault := objects.positive_fault(row) if row.instance_label else objects.negative_fault(row):
                yield i, fault
            elif row.instance_label and not row.bag_label:
                yield i, "the window is positive in a negative bag"

    def _overlaps(self, bag: list[Row]) -> Iterator[Fault]:
        side = self._settings.window
        from_left = sorted((row.x, row.y, i) for i, row in enumerate(bag))
        for rank, (x, y, i) in enumerate(from_left):
            for other in range(rank + 1, len(bag)):
                other_x, other_y, j = from_left[other]
                if other_x - x >= side:
                    break
                if (side - (other_x - x)) * (side - abs(other_y - y)) > self._most_shared_pixels:
                    yield max(i, j), f"the window overlaps the one {abs(i - j)} rows above by more than max_overlap"
                    break

    def _count_faults(self, bag: list[Row], which: SetId) -> Iterator[Fault]:
        rate, of_part = which.rate, self._settings.of_part(which.part)
        smallest, largest = of_part.size_range
        if not smallest <= len(bag) <= largest:
            yield 0, f"the bag has {len(bag)} windows, and bags.size is {of_part.size}"
        positives = _positives(bag)
        limits = [counts_for_rate(each, len(bag)) for each in ([rate] if rate else self._settings.test_rates)]
        if bag[0].bag_label and not any(len(bag) - most.negative <= positives <= most.positive for most in limits):
            yield 0, f"{positives} positives among {len(bag)} windows do not make the set's rate"


def _positives(bag: list[Row]) -> int:
    return sum(row.instance_label for row in bag)
