"""The versions of the libraries that made a file."""

from collections.abc import Iterable
from importlib import metadata

from hda_mil import __version__

Versions = dict[str, list[str]]
"""By library. A table of results has several where it holds fits from before an upgrade."""

FIT_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


def installed_versions(*libraries: str) -> Versions:
    return {"hda-mil": [__version__]} | {name: [metadata.version(name)] for name in libraries}


def merged_versions(records: Iterable[Versions]) -> Versions:
    merged: Versions = {}
    for versions in records:
        for library, numbers in versions.items():
            merged[library] = sorted({*merged.get(library, ()), *numbers})
    return merged
