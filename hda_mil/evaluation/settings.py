"""The recipe's `[evaluate]` table."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from hda_mil.core.settings import Settings, Several
from hda_mil.evaluation.methods import method_id


class EvaluationSettings(Settings):
    methods: Several[Annotated[str, AfterValidator(method_id)]] = (
        "instance-margin",
        "bag-margin",
        "gamma-rule",
        "auto",
        "supervised",
    )
    kernels: Several[Literal["linear", "poly", "rbf"]] = ("linear", "poly", "rbf")
    folds: int = Field(default=3, ge=2, le=100)
    select: Literal["training-cl", "each-rate"] = "training-cl"
    scale: bool | Literal["auto"] = "auto"
