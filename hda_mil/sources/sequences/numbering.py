"""Which picture a frame number means. Where the files allow two answers, `source.first_frame` is asked for."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.sources.tree import Tree


class Fixed(NamedTuple):
    """The format counts a video's frames from 0, so only the numbers in the pictures' names are in doubt."""

    span: range | None
    """The frames that were annotated, if the file states them."""


class Customary(NamedTuple):
    """Some tools write the format with frames from 0, and some from 1."""

    usual: int | None
    """The first frame's number, where nothing speaks against it."""
    has_frame_0: bool


class ByPosition(NamedTuple):
    """A frame number is a place in the sorted list of pictures, whatever their names."""

    span: range
    is_whole: bool = True
    """False if `span` may be only a part of that list."""


Numbering = Fixed | Customary | ByPosition


class Matcher:
    """Matches the frames of one annotation file to one video or folder."""

    def __init__(self, annotated: Collection[int], named_in: Path, pixels: Path, tree: Tree) -> None:
        self._annotated, self._named_in, self._pixels, self._tree = sorted(annotated), named_in, pixels, tree
        self._answer = tree.settings.first_frame

    def first_frame_of_video(self, numbering: Numbering) -> int:
        """The number that the annotations give the video's first frame."""
        if not isinstance(numbering, Customary):
            return 0
        if self._answer is not None:
            self._check_answer()
            return self._answer
        if numbering.has_frame_0:
            return 0
        if numbering.usual is None:
            raise InputError(
                f"{self._named_in}: may count its frames from 0 or from 1. Set source.first_frame to the number "
                f"that it gives the first frame of {self._pixels.name}."
            )
        return numbering.usual

    def frames_of_numbered(self, numbers: list[int], numbering: Fixed | Customary) -> Sequence[int]:
        """The frame that each picture shows, from the rising numbers in their names."""
        if isinstance(numbering, Customary):
            shift = self._customary_shift(numbers, numbering)
        elif numbering.span and _are_renumbered(numbers, numbering.span):
            return self._confirmed(numbers, numbering.span)
        else:
            shift = self._fixed_shift(numbers, numbering.span or range(max(self._annotated, default=0) + 1))
        return [number - shift for number in numbers]

    def frames_of_sorted(self, pictures: list[Path], numbering: ByPosition) -> range:
        """The frame that each picture shows, from its place among the sorted names."""
        cause = f"{self._named_in}: gives each picture only by its place in {self._pixels}"
        cure = "export the annotations in a format that names the pictures, such as CVAT for images"
        if pictures != sorted(pictures, key=_natural_order):
            raise InputError(f"{cause}, whose names sort differently as text and as numbers. Please {cure}.")
        if len(pictures) == len(numbering.span):
            return numbering.span
        if not numbering.is_whole and len(pictures) > max(numbering.span, default=0):
            return range(len(pictures))
        raise InputError(
            f"{cause}, which holds {len(pictures)} pictures for {len(numbering.span)} frames. Put exactly the "
            f"annotated pictures there, or {cure}."
        )

    def _fixed_shift(self, numbers: list[int], span: range) -> int:
        """A picture's number minus its frame: 0 if the pictures count from 0, and 1 if from 1."""
        lowest, highest, last = numbers[0], numbers[-1], span[-1]
        if lowest == 0 or (lowest == span.start and highest <= last):
            return 0
        if highest == last + 1 and lowest > span.start:
            return 1
        if lowest == 1 and highest > last and span.start != 1:  # the whole video, of which a part was annotated
            return 1
        for shift in (0, 1):
            if span.step > 1 and all(number - shift in span for number in numbers):
                return shift
        if self._answer is None:
            raise self._question(first_picture=1)
        return (lowest if self._answer > 1 else 1) - self._answer

    def _customary_shift(self, numbers: list[int], numbering: Customary) -> int:
        """A picture's number minus its frame."""
        first_picture = self._first_picture(numbers)
        if self._answer is not None:
            self._check_answer()
            return first_picture - self._answer
        if numbering.has_frame_0 and (first_picture == 0 or numbers[0] == 1):
            return first_picture
        one_too_far = numbering.usual == 0 and self._annotated[-1:] == [numbers[-1] + 1]
        if first_picture == numbering.usual and not numbering.has_frame_0 and not one_too_far:
            return 0
        present = set(numbers)
        shifts = (first_picture, first_picture - 1)
        fitting = [shift for shift in shifts if all(frame + shift in present for frame in self._annotated)]
        if len(fitting) != 1 or first_picture > 1:
            raise self._question(first_picture)
        return fitting[0]

    def _first_picture(self, numbers: list[int]) -> int:
        """The number of the picture that the annotations count as their first frame. It need not be there."""
        lowest = numbers[0]
        if lowest <= 1 or (self._answer or 0) > 1:
            return lowest
        if self._annotated and self._annotated[0] < lowest - 1 and self._annotated[-1] <= len(numbers):
            return lowest  # the frames count the pictures of an excerpt
        return 0 if self._tree.has_picture_0 else 1

    def _confirmed(self, numbers: list[int], span: range) -> range:
        if self._answer == span.start and len(numbers) == len(span):
            return span
        raise InputError(
            f"{self._pixels}: its pictures are numbered {numbers[0]} to {numbers[-1]}, but {self._named_in.name} is "
            f"about {len(span)} frames from {span.start} to {span[-1]}. If the pictures are exactly those frames, set "
            f"source.first_frame = {span.start}. If not, number each picture as its frame."
        )

    def _check_answer(self) -> None:
        if self._annotated and self._annotated[0] < (self._answer or 0):
            raise InputError(
                f"{self._named_in}: has frame {self._annotated[0]}, but source.first_frame says that its frames "
                f"count from {self._answer}. Correct the setting."
            )

    def _question(self, first_picture: int) -> InputError:
        frame = max([*self._annotated[:1], 1])
        return InputError(
            f"{self._pixels}: nothing says how its pictures' numbers match the frames of {self._named_in.name}. "
            f"Set source.first_frame = 0 if frame {frame} is the picture numbered {frame + first_picture}, or "
            f"source.first_frame = 1 if it is the one numbered {frame + first_picture - 1}."
        )


def _are_renumbered(numbers: list[int], span: range) -> bool:
    """Whether the pictures seem to be the annotated frames, cut out and given new numbers."""
    if any(all(number - shift in span for number in numbers) for shift in (0, 1)):
        return False
    are_consecutive = numbers[-1] - numbers[0] + 1 == len(numbers)
    return len(numbers) == len(span) or (span.step > 1 and are_consecutive and numbers[-1] < span[-1])


def _natural_order(path: Path) -> str:
    """Sorts `2.png` before `10.png`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
