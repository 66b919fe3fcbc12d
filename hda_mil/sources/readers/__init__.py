"""One module for each annotation format. `base.Reader` says what each provides."""

from importlib import import_module

from hda_mil.sources.annotation_formats import FORMATS
from hda_mil.sources.readers.base import Reader


def reader(name: str) -> Reader:
    """The reader of a format in `FORMATS`."""
    found: Reader = import_module(f"{__name__}.{FORMATS[name]}").READER
    return found
