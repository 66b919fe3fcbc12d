"""The recipe's `[source]` table."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from hda_mil.core.mask_values import as_written, parse_span
from hda_mil.core.settings import Settings, Several, one_of
from hda_mil.sources.annotation_formats import FORMATS

_Pixels = Annotated[float, Field(ge=0, le=1e6)]


class SourceSettings(Settings):
    format: str = "auto"
    annotations: str | None = None
    images: str | None = None
    train: Several[str] | None = None
    test: Several[str] | None = None
    classes: Several[str] = ("person",)
    min_visibility: float = Field(default=0.8, ge=0, le=1)
    scale: float = Field(default=1.0, ge=0.05, le=16)
    exclude: tuple[tuple[_Pixels, _Pixels, _Pixels, _Pixels], ...] = ()
    unlisted: Literal["unknown", "empty"] = "unknown"
    first_frame: int | None = Field(default=None, ge=0)
    mask_object: Several[int | str] | None = None
    mask_ignore: Several[int | str] | None = None

    @field_validator("format")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of(name, ("auto", *FORMATS), "format")

    @field_validator("train", "test")
    @classmethod
    def _in_order(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(sorted(names))

    @field_validator("mask_object", "mask_ignore")
    @classmethod
    def _in_one_spelling(cls, values: tuple[int | str, ...] | None) -> tuple[int | str, ...] | None:
        return values and tuple(map(as_written, sorted(set(map(parse_span, values)))))

    @model_validator(mode="after")
    def _keep_parts_apart(self) -> Self:
        if shared := sorted(set(self.train or ()) & set(self.test or ())):
            raise ValueError(f"sequence {shared[0]!r} is in both train and test. Take it out of one.")
        return self
