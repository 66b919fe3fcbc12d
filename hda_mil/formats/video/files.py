"""Opening a video of any kind."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from hda_mil.formats.video.seq import SeqFile

if TYPE_CHECKING:
    from hda_mil.formats.video.ffmpeg_file import VideoFile

AnyVideo: TypeAlias = "SeqFile | VideoFile"


def open_video(path: Path) -> AnyVideo:
    if path.suffix.lower() == ".seq":
        return SeqFile(path)
    from hda_mil.formats.video.ffmpeg_file import VideoFile  # loads FFmpeg, which stills and .seq files do without

    return VideoFile(path)
