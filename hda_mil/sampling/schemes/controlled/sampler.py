"""Making the sets of a replicate."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from hda_mil.core.records import Bag, Frame, Part, Window
from hda_mil.errors import InputError
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.evenly import evenly
from hda_mil.sampling.groups import find_episodes, group_bags
from hda_mil.sampling.schemes.controlled.choice import (
    assign,
    in_turn_over_groups,
    in_turn_over_tracks,
    matching_cameras,
)
from hda_mil.sampling.schemes.controlled.placement import place
from hda_mil.sampling.schemes.controlled.pool import Capacities, Pool
from hda_mil.sampling.schemes.controlled.rates import WindowCounts, counts_for_every_rate, positives_by_bag
from hda_mil.sampling.sets import TESTING
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.spacing import Spacing
from hda_mil.sampling.split import IF_NO_COPIES, Split

MIXED_TRAINING = "training-cl"


def set_name(rate: float) -> str:
    return f"training-{(Decimal(repr(rate)) * 100).normalize():f}"


class ControlledSampler:
    """Draws replicates from a split. Each depends on the seed and its own number alone."""

    def __init__(self, split: Split, settings: BagSettings, seed: int) -> None:
        self._settings, self._seed = settings, seed
        self._train = _PartSampler("train", split.train.values(), settings, split.note)
        self._test = _PartSampler("test", split.test.values(), settings.of_part("test"), split.note)

    def replicate(self, number: int) -> dict[str, list[Bag]]:
        """The sets by name, each with its positive bags first."""
        draws, rates, test_rates = Draws(self._seed, number), self._settings.rates, self._settings.test_rates
        if self._settings.paired:
            sets = self._train.paired_sets(rates, draws.about("paired"))
        else:
            sets = {set_name(rate): self._train.single_set([rate], draws.about(set_name(rate))) for rate in rates}
        sets[MIXED_TRAINING] = self._train.single_set(test_rates, draws.about(MIXED_TRAINING))
        sets[TESTING] = self._test.single_set(test_rates, draws.about(TESTING))
        return sets


class _PartSampler:
    """Draws sets from the training or the test part."""

    def __init__(self, part: Part, sequences: Iterable[list[Frame]], settings: BagSettings, copies_note: str) -> None:
        sequences = list(sequences)
        self._copies_note = copies_note
        self._part, self._settings = part, settings
        self._n_positive, self._n_negative = getattr(settings, part)
        self._pool = Pool.of(sequences, settings)
        self._capacities = Capacities(settings)
        self._episodes = find_episodes(sequences)
        self._spacing = Spacing.of(settings)

    def single_set(self, rates: Sequence[float], draws: Draws) -> list[Bag]:
        """A set whose positive bags are spread evenly over the rates."""
        sizes = self._sizes(self._n_positive, draws)
        needs = _needs(evenly(rates, len(sizes)), sizes)
        bags = self._fill(needs, draws)
        return _trimmed(bags, needs, draws)

    def paired_sets(self, rates: Sequence[float], draws: Draws) -> dict[str, list[Bag]]:
        """A set for each rate, all taken from the same bags, which hold enough windows for every rate."""
        sizes = self._sizes(self._n_positive, draws)
        bags = self._fill([counts_for_every_rate(max(rates), size) for size in sizes], draws)
        return {set_name(rate): _trimmed(bags, _needs([rate] * len(sizes), sizes), draws) for rate in rates}

    def _sizes(self, count: int, draws: Draws) -> list[int]:
        """Both classes cover the range evenly, so that a bag's size says nothing of its label."""
        smallest, largest = self._settings.size_range
        return draws.about("sizes").shuffled(evenly(range(smallest, largest + 1), count))

    def _fill(self, needs: list[WindowCounts], draws: Draws) -> list[Bag]:
        """A positive bag for each need, then the negative bags."""
        draws, pool = draws.about("frames"), self._pool
        if self._settings.spread == "tracks":
            positives = self._choose(needs, in_turn_over_tracks(pool.positive, self._episodes, draws), draws)
        else:
            positives = self._choose(needs, draws.shuffled(pool.positive), draws)
        negative_needs = [WindowCounts(0, size) for size in self._sizes(self._n_negative, draws)]
        used = {frame.id for frame in positives}
        offers = {
            name: [frame for frame in draws.shuffled(frames) if frame.id not in used]
            for name, frames in pool.negative.items()
        }
        if self._settings.spread == "tracks":
            offers = {name: in_turn_over_groups(frames) for name, frames in offers.items()}
        negatives = self._choose(negative_needs, matching_cameras(positives, offers, self._n_negative), draws)

        groups = group_bags(positives, negatives, self._episodes)
        return [
            Bag(int(need.positive > 0), frame, group, self._windows(frame, need, draws))
            for frame, need, group in zip(positives + negatives, needs + negative_needs, groups, strict=True)
        ]

    def _choose(self, needs: list[WindowCounts], offers: Iterable[Frame], draws: Draws) -> list[Frame]:
        frames = assign(needs, offers, self._capacities, draws)
        if len(frames) < len(needs):
            raise self._too_few_frames(needs, len(frames))
        return frames

    def _windows(self, frame: Frame, need: WindowCounts, draws: Draws) -> list[Window]:
        objects = self._capacities.objects.of(frame)
        positives = place(objects.positive_places(), self._spacing, need.positive, draws) if need.positive else []
        negatives = place(objects.negative_places(), self._spacing, need.negative, draws)
        corners = positives + negatives
        labels = [1] * len(positives) + [0] * len(negatives)
        return [
            Window(x, y, label, cover)
            for (x, y), label, cover in zip(corners, labels, objects.covers(corners), strict=True)
        ]

    def _too_few_frames(self, needs: list[WindowCounts], found: int) -> InputError:
        hardest = max(needs)
        if hardest.positive:
            kind, offered = "positive", f"{len(self._pool.positive)} frames with clean boxes"
            cures = "lower the highest rate or bags.size, raise source.scale, or set bags.occluded = 'skip-box'"
        else:
            count = sum(map(len, self._pool.negative.values()))
            kind, offered = "negative", f"{count or 'no'} empty frames"
            cures = "lower bags.guard_frames, or set bags.negatives = 'background' to use frames that have boxes"
            if self._settings.negatives == "background":
                offered, cures = f"{count} frames, less those of the positive bags", "or lower bags.size"
        names = ", ".join(self._pool.negative)
        kept_together = f" {self._copies_note} {IF_NO_COPIES}" if self._copies_note else ""
        return InputError(
            f"Too few frames: bags.{self._part} asks for {len(needs)} {kind} bags, but {names} "
            f"can give {found}, from {offered} (a bag needs room for up to {hardest.positive} positive and "
            f"{max(need.negative for need in needs)} negative windows). Ask for fewer bags, add sequences to "
            f"source.{self._part}, {cures}. `hda-mil inspect` shows what fits.{kept_together}"
        )


def _needs(rates: list[float], sizes: list[int]) -> list[WindowCounts]:
    return [
        WindowCounts(count, size - count) for count, size in zip(positives_by_bag(rates, sizes), sizes, strict=True)
    ]


def _trimmed(bags: list[Bag], needs: list[WindowCounts], draws: Draws) -> list[Bag]:
    """Each positive bag's first windows of each kind, shuffled so that their order says nothing."""
    draws, trimmed = draws.about("order"), []
    for bag, need in zip(bags, needs, strict=False):
        positives = [window for window in bag.windows if window.label][: need.positive]
        negatives = [window for window in bag.windows if not window.label][: need.negative]
        trimmed.append(bag._replace(windows=draws.shuffled(positives + negatives)))
    return trimmed + bags[len(needs) :]
