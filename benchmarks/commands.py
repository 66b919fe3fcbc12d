"""Whole commands, start-up included."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Line, python


def lines(shared: Path, scratch: Path) -> Iterator[Line]:
    def command(*arguments: object) -> float:
        return python("-m", "hda_mil", *arguments)[0]

    walkers = (shared / "walkers", "--recipe", shared / "walkers/walkers.toml", "--out")
    for attempt in range(3):
        command("build", *walkers, scratch / f"walkers-{attempt}")
    features = min(command("features", scratch / f"walkers-{attempt}") for attempt in range(3))
    build = min(command("build", shared / "hda", "--out", scratch / f"hda-{attempt}") for attempt in range(3))
    yield Line("`build` on HDA, 5 replicates", "`features` for as many bags", build, features, 1)

    scenes = (shared / "scenes", "--recipe", shared / "scenes/scenes.toml", "--out")
    build = min(command("build", *scenes, scratch / f"scenes-{attempt}") for attempt in range(3))
    features = min(command("features", scratch / f"scenes-{attempt}") for attempt in range(3))
    yield Line("`build` with masks, on `scenes`", "`features` for the same bags", build, features, 3)

    first, *again = (command("run", *walkers, scratch / "run") for _ in range(4))
    yield Line("`run` again, nothing changed", "the first run", min(again), first, 1 / 10)

    numpy = min(python("-c", "import numpy")[0] for _ in range(15))
    yield Line("`hda-mil --help`", "`import numpy`", min(command("--help") for _ in range(15)), numpy, 2)
