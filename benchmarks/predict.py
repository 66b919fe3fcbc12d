"""`predict` on video, against decoding the same frames and computing their features."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import hda_mil
from benchmarks.timing import Line, seconds
from benchmarks.video import lengthen
from hda_mil.formats.video.files import open_video
from hda_mil.models.applying import tiling_of
from hda_mil.models.tiling import Tiling


def lines(data: Path, scratch: Path) -> Iterator[Line]:
    walkers = data / "walkers"
    hda_mil.build(walkers, scratch / "run", hda_mil.Recipe.load(walkers / "walkers.toml", ["replicates=1"]))
    hda_mil.extract_features(scratch / "run")
    [video] = lengthen(walkers, scratch / "long", {"94": 4}).rglob("*.seq")
    for method in ("MI-SVM", "auto"):
        model = hda_mil.train(scratch / "run", method)
        ours = seconds(partial(hda_mil.predict, model, video, scratch / method, jobs=1), 2)
        theirs = seconds(partial(_features, tiling_of(model, method), video), 2)
        yield Line(f"`predict` with {method}, 520 frames of 1280×800", "Their features alone", ours, theirs, 2)


def _features(tiling: Tiling, path: Path) -> None:
    video = open_video(path)
    for pixels in video.read(range(len(video))):
        tiling.bags([pixels])
