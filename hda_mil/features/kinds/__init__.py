"""The kinds of features that a recipe can name. A new one is a subclass of `FeatureKind`, and a line in `KINDS`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hda_mil.features.kinds.base import FeatureKind
    from hda_mil.features.settings import FeatureSettings

KINDS = {
    "channels": "hda_mil.features.kinds.channels:ChannelFeatures",
    "network": "hda_mil.features.kinds.network:NetworkFeatures",
}


def feature_kind(settings: "FeatureSettings", window: int) -> "FeatureKind":
    """The kind that the recipe asks for, for windows of this side."""
    return resolve_name(KINDS[settings.kind])(settings, window)
