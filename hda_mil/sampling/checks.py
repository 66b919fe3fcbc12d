"""Checking a manifest: the rules that all bags keep, and then those of its scheme."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from hda_mil.core.geometry import Box
from hda_mil.core.records import Frame, Part
from hda_mil.formats.manifest import Manifest, Row
from hda_mil.sampling.noise import noise_faults
from hda_mil.sampling.schemes.base import Fault, Scheme
from hda_mil.sampling.sets import SetId
from hda_mil.sampling.split import Split

_SAME_IN_A_BAG = ("bag_label", "true_label", "sequence", "frame", "group")


class RuleChecker:
    def __init__(self, scheme: Scheme, split: Split) -> None:
        self._settings = scheme.settings
        self._rules = scheme.rules(split)
        self._frames: dict[Part, dict[tuple[str, str], Frame]] = {
            part: {(frame.sequence, str(frame.key)): frame for frames in sequences.values() for frame in frames}
            for part, sequences in split.parts.items()
        }

    def problems(self, manifest: Manifest, which: SetId) -> list[str]:
        """A sentence for each broken rule, which names the row where one is to blame."""
        bags = [list(rows) for _, rows in groupby(manifest.rows, key=lambda row: row.bag_id)]
        problems = []
        true_bags = list(map(_without_noise, bags))
        first_row = 0
        seen: set[object] = set()
        for bag, true_bag in zip(bags, true_bags, strict=True):
            faults = [*_identity_faults(bag, seen), *self._placement_faults(bag, which)]
            if not faults:
                frame = self._frames[which.part][bag[0].sequence, bag[0].frame]
                faults = list(self._rules.bag_faults(true_bag, frame, which))
            for offset, fault in faults:
                row = first_row + offset
                place = f"line {manifest.lines[row]} (data row {row + 1}, bag {bag[0].bag_id})"
                problems.append(f"{manifest.path}, {place}: {fault}.")
            first_row += len(bag)
        if problems:
            return problems
        of_set = [*self._rules.set_faults(true_bags, which), *noise_faults(bags, self._settings.noise_in(which.part))]
        return [f"{manifest.path}: {fault}." for fault in of_set]

    def _placement_faults(self, bag: list[Row], which: SetId) -> Iterator[Fault]:
        sequence, key, side = _usual(bag, "sequence"), _usual(bag, "frame"), self._settings.window
        frame = self._frames[which.part].get((str(sequence), str(key)))
        if frame is None:
            yield 0, f"frame {key} of sequence {sequence} is not in the {which.part} part"
            return
        for i, row in enumerate(bag):
            if (row.width, row.height) != (side, side):
                yield i, f"the window is not {side}×{side}"
            elif not Box(0, 0, *frame.size).contains(row.box):
                yield i, "the window leaves the frame"
            elif any(box.touches(row.box) for box in frame.excluded):
                yield i, "the window touches a region in source.exclude"


def _without_noise(bag: list[Row]) -> list[Row]:
    return bag if bag[0].true_label is None else [row._replace(bag_label=row.truth) for row in bag]


def _identity_faults(bag: list[Row], seen: set[object]) -> Iterator[Fault]:
    """`seen` holds the ids and frames of the earlier bags, and gains this one's."""
    for column in _SAME_IN_A_BAG:
        usual = _usual(bag, column)
        for i, row in enumerate(bag):
            if getattr(row, column) != usual:
                yield i, f"{column} differs from the rest of its bag"
    if bag[0].bag_label not in (0, 1):
        yield 0, "bag_label is neither 0 nor 1"
    if bag[0].true_label not in (0, 1, None):
        yield 0, "true_label is neither 0 nor 1"
    frame = _usual(bag, "sequence"), _usual(bag, "frame")
    if bag[0].bag_id in seen:
        yield 0, "the bag's rows are not together"
    elif frame in seen:
        yield 0, "an earlier bag uses the same frame"
    seen.update((bag[0].bag_id, frame))


def _usual(bag: list[Row], column: str) -> object:
    return Counter(getattr(row, column) for row in bag).most_common(1)[0][0]
