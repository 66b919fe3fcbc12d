"""The recipe's `[features]` table."""

from typing import Literal

from hda_mil.settings import Settings

Layout = Literal["random", "grid"]


class FeatureSettings(Settings):
    layout: Layout = "random"
