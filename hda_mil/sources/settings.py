"""The recipe's `[source]` table."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from hda_mil.settings import Settings, Several


class SourceSettings(Settings):
    format: Literal["auto", "hda"] = "auto"
    annotations: str | None = None
    images: str | None = None
    train: Several[str] | None = None
    test: Several[str] | None = None
    classes: Several[str] = ("person",)
    min_visibility: float = Field(default=0.8, ge=0, le=1)

    @field_validator("train", "test")
    @classmethod
    def _in_order(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(sorted(names))

    @model_validator(mode="after")
    def _keep_parts_apart(self) -> Self:
        if shared := sorted(set(self.train or ()) & set(self.test or ())):
            raise ValueError(f"sequence {shared[0]!r} is in both train and test. Take it out of one.")
        return self
