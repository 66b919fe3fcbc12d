"""The recipe's `[features]` table."""

from typing import Literal

from pydantic import Field, field_validator

from hda_mil.core.settings import Settings, one_of
from hda_mil.features.kinds import KINDS

RectangleLayout = Literal["random", "grid"]


class FeatureSettings(Settings):
    kind: str = "channels"
    layout: RectangleLayout = "random"
    model: str = "facebook/dinov2-small"
    input: int | None = Field(default=None, ge=8, le=1024)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, name: str) -> str:
        return one_of(name, KINDS, "kind")
