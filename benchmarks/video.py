"""Long video for benchmarks: real frames, over and over."""

from itertools import chain, repeat
from pathlib import Path

from hda_mil.formats.annotations.vbb import read_vbb, render_vbb
from hda_mil.formats.video.seq import SeqFile, write_seq
from hda_mil.sources.readers.hda import ANNOTATIONS, VIDEO
from hda_mil.system.files import write, writing


def jpeg_at(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(int.from_bytes(file.read(4), "little") - 4)


def lengthen(walkers: Path, out: Path, times: dict[str, int]) -> Path:
    """Each camera of `walkers`, repeated so many times."""
    for camera, count in times.items():
        n_frames, tracks = read_vbb(walkers / ANNOTATIONS / f"cam{camera}.txt")
        tracks = [track._replace(start=track.start + turn * n_frames) for turn in range(count) for track in tracks]
        write(out / ANNOTATIONS / f"cam{camera}.txt", render_vbb(count * n_frames, tracks))
        video = SeqFile(walkers / VIDEO / f"camera{camera}.seq")
        jpegs = [jpeg_at(video.path, offset) for offset in video.offsets]
        with writing(out / VIDEO / video.path.name) as file:
            write_seq(file, video.size, count * n_frames, chain.from_iterable(repeat(jpegs, count)))
    return out
