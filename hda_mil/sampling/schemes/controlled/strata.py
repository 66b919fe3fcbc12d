"""The seeded split of stills."""

from collections import defaultdict
from typing import NamedTuple

from hda_mil.core.records import Frame, FrameId
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.schemes.controlled.pool import Capacities, is_positive
from hda_mil.sampling.schemes.controlled.rates import WindowCounts, counts_for_every_rate
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.stratified import share_out


class _Stratum(NamedTuple):
    """What a picture can give. Strata sort from the commonest to the scarcest."""

    has_objects: bool
    holds_highest_rate: bool
    holds_a_positive: bool
    holds_a_negative_bag: bool


def training_pictures(
    pictures: list[Frame], settings: BagSettings, draws: Draws, capacities: Capacities | None = None
) -> set[FrameId]:
    """Stratified by label and by room, so that the few pictures that hold the highest rate are shared fairly.

    A group goes to one part whole. The scarcest stratum that it has a picture in decides which. Several splits may
    share their `capacities`.
    """
    strata = _strata(pictures, settings, Capacities(settings) if capacities is None else capacities)
    shuffled = {stratum: draws.shuffled(members) for stratum, members in sorted(strata.items())}
    shares = []
    for stratum, members in reversed(shuffled.items()):
        which_class = 0 if stratum.has_objects else 1
        train, test = settings.train[which_class], settings.test[which_class]
        wanted = round(len(members) * train / (train + test))
        if stratum.holds_highest_rate:  # every training bag needs one of these, and only some test bags do
            wanted = max(wanted, min(train, len(members) - 1))
        shares.append((members, wanted))
    return share_out(shares)


def _strata(pictures: list[Frame], settings: BagSettings, capacities: Capacities) -> dict[_Stratum, list[Frame]]:
    size = settings.size_range[1]
    needs = counts_for_every_rate(settings.rates[-1], size), WindowCounts(1, 0), WindowCounts(0, size)
    strata = defaultdict(list)
    for frame in pictures:
        usable = is_positive(frame, settings) or not frame.annotations
        holds = (usable and need.fit_in(capacities[frame]) for need in needs)
        strata[_Stratum(bool(frame.annotations), *holds)].append(frame)
    return strata
