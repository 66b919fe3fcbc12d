"""The whole `features` stage, from manifests to files, against only decoding its JPEGs."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import joblib
import numpy as np
import pandas as pd
import simplejpeg

import hda_mil
from benchmarks.timing import Line, seconds
from benchmarks.video import jpeg_at, lengthen
from hda_mil.features.kinds import feature_kind
from hda_mil.features.settings import FeatureSettings
from hda_mil.formats.video.seq import SeqFile
from hda_mil.models.tiling import Tiling
from hda_mil.sources.readers.hda import VIDEO

_GRID_STRIDE = 32  # 40 × 25 windows on 1280×800

DECODERS = {
    "simplejpeg": simplejpeg.decode_jpeg,
    "cv2.imdecode": lambda jpeg: cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR),
}


def lines(shared: Path, scratch: Path) -> Iterator[Line]:
    data = lengthen(shared / "walkers", scratch / "long", {"91": 50, "92": 50, "93": 30})  # so frames seldom recur
    yield _grid(shared / "walkers" / VIDEO / "camera94.seq")
    for size, bags, target in ((10, 500, 1.2), (200, 100, 5)):
        run, counts = scratch / f"features-{size}", [f"bags.{part}=[{bags}, {bags}]" for part in ("train", "test")]
        changes = ["replicates=1", "source.test=93", f"bags.size={size}", "bags.rates=0.1", "bags.test_rates=0.1"]
        hda_mil.build(data, run, hda_mil.Recipe().changed(*changes, *counts))
        frames = pd.concat(map(pd.read_csv, run.glob("manifests/*/*.csv")))[["sequence", "frame"]].drop_duplicates()
        videos = {name: SeqFile(data / VIDEO / f"camera{name}.seq") for name in frames.sequence.unique()}
        jpegs = [jpeg_at(videos[name].path, videos[name].offsets[frame]) for name, frame in frames.to_numpy()]
        ours = seconds(partial(hda_mil.extract_features, run), 5, partial(shutil.rmtree, run / "features", True))
        for name, decode in DECODERS.items():
            theirs = seconds(partial(_decode_all, decode, jpegs), 3)
            yield Line(f"`features`, {size} windows a frame", f"decoding alone, {name}", ours, theirs, target)


def _grid(path: Path) -> Line:
    """On one core, and without the files: 1,000 windows fill 2.4 MB, which is forty times their JPEG."""
    video = SeqFile(path)
    jpegs = [jpeg_at(path, offset) for offset in video.offsets]
    tiling = Tiling(feature_kind(FeatureSettings(), window=60), stride=_GRID_STRIDE, scale=1)

    def describe() -> None:
        for pixels in video.read(range(len(video))):
            tiling.bags([pixels])

    def decode() -> None:
        for jpeg in jpegs:
            simplejpeg.decode_jpeg(jpeg)

    work = f"Decoding and channel features, a grid of {len(tiling.corners(video.size)):,} windows a frame"
    return Line(work, "decoding alone, simplejpeg", seconds(describe, 5), seconds(decode, 5), 7)


def _decode_all(decode: Callable[[bytes], object], jpegs: list[bytes]) -> None:
    def decode_part(first: int) -> None:
        for jpeg in jpegs[first::threads]:
            decode(jpeg)

    with ThreadPoolExecutor(threads := joblib.cpu_count()) as pool:
        list(pool.map(decode_part, range(threads)))
