"""The scheme itself, which puts the pieces beside it together."""

from collections import Counter
from functools import cached_property

from hda_mil.core.records import Footage, Frame, FrameId
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.schemes.base import Inventory, Rules, Sampler, Scheme
from hda_mil.sampling.schemes.controlled.pool import Capacities, Pool, is_positive
from hda_mil.sampling.schemes.controlled.rates import WindowCounts, counts_for_every_rate, counts_for_rate
from hda_mil.sampling.schemes.controlled.rules import ControlledRules
from hda_mil.sampling.schemes.controlled.sampler import MIXED_TRAINING, ControlledSampler, set_name
from hda_mil.sampling.schemes.controlled.strata import training_pictures
from hda_mil.sampling.sets import TESTING, Role, SetId
from hda_mil.sampling.split import Split


class ControlledScheme(Scheme):
    def sets(self, replicate: int) -> list[SetId]:
        at_each_rate = [SetId(replicate, set_name(rate), Role.TRAINING, rate) for rate in self.settings.rates]
        return [
            *at_each_rate,
            SetId(replicate, MIXED_TRAINING, Role.SELECTION),
            SetId(replicate, TESTING, Role.TESTING),
        ]

    def gives_positive_bag(self, frame: Frame) -> bool:
        return is_positive(frame, self.settings)

    def training_pictures(self, pictures: list[Frame], draws: Draws) -> set[FrameId]:
        return training_pictures(pictures, self.settings, draws, self._capacities)

    @cached_property
    def _capacities(self) -> Capacities:
        return Capacities(self.settings)

    def sampler(self, split: Split, seed: int) -> Sampler:
        return ControlledSampler(split, self.settings, seed).replicate

    def rules(self, split: Split) -> Rules:
        return ControlledRules(split, self.settings)

    def inventory(self, footage: Footage) -> Inventory:
        settings, size = self.settings, self.settings.size_range[1]
        pool = Pool.of([footage.frames], settings)
        capacities = Capacities(settings)
        counts_for = counts_for_every_rate if settings.paired else counts_for_rate

        frames_by_capacity = Counter(capacities[frame] for frame in pool.positive)
        positive_bags = {}
        for rate in settings.rates:
            needed = counts_for(rate, size)
            positive_bags[str(rate)] = sum(count for room, count in frames_by_capacity.items() if needed.fit_in(room))
        negatives = pool.negative.get(footage.name, [])
        negative_bags = sum(WindowCounts(0, size).fit_in(capacities[frame]) for frame in negatives)

        empty = sum(not frame.annotations for frame in footage.frames)
        left_out = {
            "with an occluded, crowd, difficult or ignored box": len(footage.frames) - empty - len(pool.positive),
            "with too little room in or around the boxes": len(pool.positive) - positive_bags[str(settings.rates[0])],
            "empty, but within guard_frames of a box": empty - sum(not frame.annotations for frame in negatives),
            "too small for a negative bag": len(negatives) - negative_bags,
        }
        return Inventory(
            sequence=footage.name,
            frames=len(footage.frames),
            boxes=sum(len(frame.annotations) for frame in footage.frames),
            clean_frames=len(pool.positive),
            empty_frames=empty,
            positive_bags=positive_bags,
            negative_bags=negative_bags,
            left_out={cause: count for cause, count in left_out.items() if count},
            notes=footage.notes,
        )
