"""The ways to make bags. A new one is a subclass of `Scheme`, and a line in `SCHEMES`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hda_mil.sampling.schemes.base import Scheme
    from hda_mil.sampling.settings import BagSettings

SCHEMES = {
    "controlled": "hda_mil.sampling.schemes.controlled.scheme:ControlledScheme",
    "grid": "hda_mil.sampling.schemes.grid:GridScheme",
}


def scheme_for(settings: "BagSettings") -> "Scheme":
    return resolve_name(SCHEMES[settings.scheme])(settings)
