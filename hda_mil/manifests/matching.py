"""Whether some data is that from which the manifests were made."""

from collections.abc import Mapping
from pathlib import Path

from hda_mil.manifests.index import Index
from hda_mil.sources import changes
from hda_mil.sources.pixels import FrameReader, StillsSource
from hda_mil.sources.signatures import check_stills, check_video


def check_annotations(index: Index, root: Path) -> None:
    """Refuse other annotations. Absent ones are no obstacle: features need only pixels."""
    changes.check_annotations(root, index.source, index.annotations, index.sequences)


def check_pixels(index: Index, readers: Mapping[str, FrameReader]) -> None:
    """Refuse other videos or pictures than those that were at hand at `build`. The same encoded anew will do."""
    for name, reader in readers.items():
        source = index.sequences[name]
        if isinstance(source, StillsSource):
            check_stills(reader.path, source.size, index.still_signatures.get(name, {}))
        elif index.video_signatures.get(name):
            check_video(reader, index.video_signatures[name])
