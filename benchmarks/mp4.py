"""Frames of a long MP4, against OpenCV, which decodes from the start. Our times include indexing the file."""

import shutil
from collections.abc import Collection, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import joblib
import pandas as pd

import hda_mil
from benchmarks.timing import Line, seconds
from hda_mil.core.geometry import Box
from hda_mil.formats.annotations.vbb import Track, render_vbb
from hda_mil.formats.video.ffmpeg_file import VideoFile, _remembered_index
from hda_mil.formats.video.seq import SeqFile
from hda_mil.sources.pixels import decoding_runs
from hda_mil.sources.readers.hda import ANNOTATIONS, VIDEO
from hda_mil.system.files import write
from hda_mil.system.parallel import in_parallel

_SIZE = (1280, 800)
_CLIP = 250  # frames that are encoded; a video repeats them
_FRAMES = 4000  # of each of two videos
_SETTINGS = ("replicates=1", "source.test=92", "bags.rates=0.3", "bags.test_rates=0.3")
_BAGS = ("bags.train=[5, 5]", "bags.test=[10, 10]")  # with two training sets, one frame in 200


def lines(shared: Path, scratch: Path, jobs: int | None = None) -> Iterator[Line]:
    jobs = jobs or joblib.cpu_count()
    for interval in (250, 25):
        clip, data, run = (scratch / f"{interval}-{name}" for name in ("clip.mp4", "data", "run"))
        videos = {}
        for camera in (91, 92):
            _encode(shared / "walkers" / VIDEO / f"camera{camera}.seq", clip, interval)
            videos[camera] = _camera(clip, data, camera)
        hda_mil.build(data, run, hda_mil.Recipe().changed(*_SETTINGS, *_BAGS))
        rows = pd.concat(map(pd.read_csv, run.glob("manifests/*/*.csv")))
        needed = {videos[camera]: set(frames) for camera, frames in rows.groupby("sequence").frame}

        forget = partial(_forget, run)
        ours = seconds(partial(hda_mil.extract_features, run, jobs=jobs), 2, forget)
        theirs = sum(seconds(partial(_read_in_turn, *each, jobs)) for each in needed.items())
        one_in = 2 * _FRAMES / sum(map(len, needed.values()))
        keys = f"a key frame every {interval}"
        yield Line(f"`features`, one MP4 frame in {one_in:.0f}, {keys}", "OpenCV, decoding alone", ours, theirs, 1 / 5)

        ours = seconds(partial(_read_in_parts, videos[91], range(500), jobs), 3, forget)
        theirs = seconds(partial(_read_in_turn, videos[91], range(500), jobs), 3)
        yield Line(f"Reading 500 MP4 frames in a row, {keys}", "OpenCV", ours, theirs, 1)


def _encode(source: Path, clip: Path, key_interval: int) -> None:
    video = SeqFile(source)
    with av.open(str(clip), "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "veryfast", "g": str(key_interval), "sc_threshold": "0"})
        stream.codec_context.width, stream.codec_context.height = _SIZE
        for pixels in video.read(islice(cycle(range(len(video))), _CLIP)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())


def _camera(clip: Path, data: Path, camera: int) -> Path:
    """A long video, with a box in every other stretch of 70 frames."""
    tracks = [Track("person", start, [Box(100, 100, 200, 400)] * 70, [False] * 70) for start in range(0, _FRAMES, 140)]
    write(data / ANNOTATIONS / f"cam{camera}.txt", render_vbb(_FRAMES, tracks))
    path = data / VIDEO / f"camera{camera}.mp4"
    path.parent.mkdir(exist_ok=True)
    with av.open(str(clip)) as source, av.open(str(path), "w") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        duration = source.streams.video[0].duration or 0
        for shift in range(0, _FRAMES // _CLIP * duration, duration):
            source.seek(0)
            for packet in source.demux(video=0):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    file.mux(packet)
    return path


def _forget(run: Path) -> None:
    shutil.rmtree(run / "features", ignore_errors=True)
    _remembered_index.cache_clear()


def _read_in_parts(path: Path, frames: range, jobs: int) -> None:
    """As `features` does, without the features."""
    video = VideoFile(path)

    def read(run: list[int]) -> int:
        return sum(1 for _ in video.only(run).read(run))

    list(in_parallel(read, list(decoding_runs(frames, video.start_for, 32)), jobs=jobs, title="reading"))


def _read_in_turn(path: Path, frames: Collection[int], threads: int) -> None:
    """OpenCV at its best: only the frames that are needed are converted to colour, and they stay BGR."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    for number in range(max(frames) + 1):
        capture.grab()
        if number in frames:
            capture.retrieve()
