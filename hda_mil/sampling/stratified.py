"""Sharing stills between training and testing, with each group on one side."""

from collections import Counter
from collections.abc import Hashable, Iterable

from hda_mil.core.records import Frame, FrameId


def share_out(strata: Iterable[tuple[list[Frame], int]]) -> set[FrameId]:
    """The training pictures. Each stratum is its pictures in random order, and how many of them should train.

    A group that has pictures in several strata goes where the first of these puts it.
    """
    in_training: dict[Hashable, bool] = {}
    training = set()
    for members, wanted in strata:
        in_training |= _decide(Counter(map(_group, members)), wanted, in_training)
        training |= {frame.id for frame in members if in_training[_group(frame)]}
    return training


def _group(frame: Frame) -> Hashable:
    return frame.group or frame.id


def _decide(sizes: Counter[Hashable], wanted: int, decided: dict[Hashable, bool]) -> dict[Hashable, bool]:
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
