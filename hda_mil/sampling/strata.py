"""The seeded split of stills."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from hda_mil.records import Frame, FrameKey
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.pool import Rooms, is_positive
from hda_mil.sampling.rates import Need, paired_need
from hda_mil.sampling.settings import BagSettings


def training_pictures(pictures: list[Frame], settings: BagSettings, draws: Draws) -> set[tuple[str, FrameKey]]:
    """Stratified by label and by room, so that the few pictures that hold the highest rate are shared fairly.

    A group goes to one part whole. The scarcest stratum that it has a picture in decides which.
    """
    shuffled = {kind: draws.shuffled(members) for kind, members in sorted(_strata(pictures, settings).items())}
    in_training: dict[Hashable, bool] = {}
    for (has_boxes, holds_highest, *_), members in reversed(shuffled.items()):
        train, test = (counts[0 if has_boxes else 1] for counts in (settings.train, settings.test))
        wanted = round(len(members) * train / (train + test))
        if holds_highest:  # every training bag needs one of these, and only some test bags do
            wanted = max(wanted, min(train, len(members) - 1))
        in_training |= _share_out(Counter(map(_group, members)), wanted, in_training)
    return {frame[:2] for frame in pictures if in_training[_group(frame)]}


def _strata(pictures: list[Frame], settings: BagSettings) -> dict[tuple[bool, ...], list[Frame]]:
    rooms, size = Rooms(settings), settings.size_range[1]
    needs = paired_need(settings.rates[-1], size), Need(1, 0), Need(0, size)
    strata = defaultdict(list)
    for frame in pictures:
        usable = is_positive(frame, settings) or not frame.annotations
        strata[bool(frame.annotations), *(usable and need.fits(rooms[frame]) for need in needs)].append(frame)
    return strata


def _group(frame: Frame) -> Hashable:
    return frame.group or frame[:2]


def _share_out(sizes: Counter[Hashable], wanted: int, decided: dict[Hashable, bool]) -> dict[Hashable, bool]:
    """Whether each undecided group of a stratum trains: it does if that brings the pictures nearer to `wanted`."""
    taken = sum(size for group, size in sizes.items() if decided.get(group))
    in_training = {}
    for group, size in sizes.items():
        if group not in decided:
            in_training[group] = taken + size / 2 < wanted
            if in_training[group]:
                taken += size
    one_part_has_all = taken in (0, sizes.total()) and 0 < wanted < sizes.total()
    if one_part_has_all and in_training and len(sizes) > 1:
        smallest = min(in_training, key=sizes.__getitem__)
        in_training[smallest] = not in_training[smallest]
    return in_training
