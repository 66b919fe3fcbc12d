"""The recipe's `[bags]` table."""

import math
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from hda_mil.core.records import Part
from hda_mil.core.settings import Settings, Several, one_of
from hda_mil.sampling.schemes import SCHEMES

MAX_REPLICATES = 200
MAX_BAG_SIZE = 10_000
MAX_WINDOWS_IN_SET = 5_000_000

Rate = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, strict=True)]


def exact(rate: float) -> Fraction:
    """The rate as it was typed: 0.7 × 10 must be 7, and 0.07 × 100 must not be 7.000000000000001."""
    return Fraction(repr(rate))


class BagSettings(Settings):
    scheme: str = "controlled"
    regions: Literal["auto", "masks", "boxes"] = "auto"
    min_cover: float = Field(default=0.5, gt=0, le=1)
    stride: int | None = Field(default=None, ge=1)
    label_noise: float = Field(default=0.0, ge=0, le=0.5)
    rates: Several[Rate] = (0.1, 0.3, 0.5, 0.7, 0.9)
    size: Count | tuple[Count, Count] = 10
    test_size: Count | tuple[Count, Count] | None = None
    train: tuple[Count, Count] = (75, 75)
    test: tuple[Count, Count] = (50, 50)
    test_rates: Several[Rate] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
    window: int = Field(default=60, ge=10, le=1024)
    max_overlap: float = Field(default=0.4, ge=0, lt=1)
    guard_frames: int = Field(default=2, ge=0, le=10_000)
    paired: bool = True
    spread: Literal["tracks", "frames"] = "tracks"
    occluded: Literal["skip-frame", "skip-box"] = "skip-frame"
    negatives: Literal["empty-frames", "background"] = "empty-frames"
    infer_groups: bool = True

    @property
    def size_range(self) -> tuple[int, int]:
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    def of_part(self, part: Part) -> Self:
        """The settings with the `size` that this part's bags have."""
        return self.model_copy(update={"size": self.test_size}) if part == "test" and self.test_size else self

    def noise_in(self, part: Part) -> float:
        return self.label_noise if part == "train" else 0

    @property
    def grid_stride(self) -> int:
        return self.stride or round(2 * self.window / 3)

    @field_validator("scheme")
    @classmethod
    def _check_scheme(cls, name: str) -> str:
        return one_of(name, SCHEMES, "scheme")

    @field_validator("rates", "test_rates")
    @classmethod
    def _in_order(cls, rates: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(rates))

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        self._check_size("size", self.train if self.test_size else max(self.train, self.test, key=sum))
        self._check_rates("rates", "size")
        self._check_rates("test_rates", "size")  # one training set has these rates too
        if self.test_size:
            self.of_part("test")._check_size("test_size", self.test)
            self.of_part("test")._check_rates("test_rates", "test_size")
        return self

    def _check_size(self, key: str, bags: tuple[int, int]) -> None:
        smallest, largest = self.size_range
        if not smallest <= largest <= MAX_BAG_SIZE:
            raise ValueError(f"{key} must be a number or [smallest, largest], and at most {MAX_BAG_SIZE:,}.")
        if largest * sum(bags) > MAX_WINDOWS_IN_SET:
            raise ValueError(f"a set may hold {MAX_WINDOWS_IN_SET:,} windows. Ask for fewer or smaller bags.")

    def _check_rates(self, key: str, size_key: str) -> None:
        lowest, mean_size = getattr(self, key)[0], Fraction(sum(self.size_range), 2)
        if exact(lowest) * mean_size < 1:
            raise ValueError(
                f"{key} has {lowest}, which is less than one positive in a bag of size {self.size}. "
                f"It needs bags.{size_key} = {math.ceil(1 / exact(lowest))} or more, or else bags.rates and "
                f"bags.test_rates of {math.ceil(10_000 / mean_size) / 10_000} or more."
            )
