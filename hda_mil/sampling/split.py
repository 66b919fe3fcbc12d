"""A training and a test part of the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hda_mil.core.records import Frame, Part
from hda_mil.sources.copies.groups import Survey
from hda_mil.sources.copies.origins import StillId

FramesBySequence = dict[str, list[Frame]]

IF_NO_COPIES = "If independent pictures were taken for copies or frames, set bags.infer_groups = false."


@dataclass(frozen=True)
class Split:
    """The frames of the two parts, over which it iterates."""

    train: FramesBySequence
    test: FramesBySequence
    survey: Survey = field(default_factory=lambda: Survey([], {}))
    left_out: int = 0
    """Stills that would be in the test part, but whose group has a member in the training part."""
    is_drawn: bool = False
    """Whether the seed made it, because neither the recipe nor the data gives one."""

    def __iter__(self) -> Iterator[FramesBySequence]:
        return iter((self.train, self.test))

    @property
    def parts(self) -> dict[Part, FramesBySequence]:
        return {"train": self.train, "test": self.test}

    @property
    def note(self) -> str:
        return copies_note(self.survey.groups, self.left_out)


def copies_note(groups: Sequence[Sequence[StillId]], left_out: int) -> str:
    """What the groups of stills did to the split; nothing, if there are none."""
    if not groups:
        return ""
    largest = max(groups, key=len)
    note = (
        f"{sum(map(len, groups))} pictures are copies or frames of one video, and are kept together in "
        f"{len(groups)} {'group' if len(groups) == 1 else 'groups'}; the largest has {len(largest)}, such as "
        f"{largest[0][1]} and {largest[-1][1]}."
    )
    if left_out:
        note += f" Left out of the test set: {left_out} with a copy, or a frame of their video, in the training part."
    return note
