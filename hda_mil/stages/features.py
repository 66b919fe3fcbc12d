"""`features`: manifests and frames to features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError, NotFoundError
from hda_mil.features.extraction import CropDescriber, Describer, describe_crops, extracted
from hda_mil.features.plan import Integers, Plan, plan_visits
from hda_mil.features.rectangles import rectangles
from hda_mil.files import checksum, fingerprint
from hda_mil.formats.arrays import Arrays, write_arrays
from hda_mil.parallel import in_parallel
from hda_mil.run_folder import REPORT, STUDY, Inputs, RunFolder, StrPath
from hda_mil.sampling.index import Index, SetId
from hda_mil.sources.pixels import FrameReader, open_frames

_CHANNELS = "channels"
_ROWS_HELD = 160_000  # of all the sets that are being written at once
_LABEL_COLUMNS = ("bag_id", "bag_label", "instance_label", "group")


def extract_features(
    run: StrPath, data: StrPath | None = None, *, describe: CropDescriber | None = None, jobs: int | None = None
) -> list[Path]:
    """Make the features files that are missing or out of date, and return them. `data` is for data that moved.

    `describe` stands in for the channel features: a function from one frame's crops (windows × height × width × 3,
    RGB, uint8) to a vector for each. Its files are always made anew, in one thread unless `jobs` says otherwise.
    """
    with RunFolder.open(run) as folder:
        root, index = folder.data(data), folder.index
        readers = open_sequences(index, root)
        describer = uuid4().hex if describe else _last_describer(folder)
        common = _pixel_stamps(index, readers) | {"describer": describer}
        inputs = {which: _inputs(folder, which) | common for which in index.sets()}
        stale = [which for which in inputs if not folder.is_current(features_file(which), inputs[which])]
        for which in inputs.keys() - stale:
            index.content(folder.manifests, which)
        if stale and not describe and describer != _CHANNELS:
            raise InputError(
                f"{folder.path / 'features'}: came from your own function, and is out of date. Call "
                "extract_features with it again, or delete that folder to go back to the channel features."
            )
        if stale:
            for which, sha256 in zip(stale, _write_sets(folder, stale, readers, describe, jobs), strict=True):
                if folder.outputs.get(features_file(which), {}).get("sha256") != sha256:
                    folder.discard_made_from(STUDY, REPORT)
                folder.record(features_file(which), inputs[which], sha256)
        folder.save_recipe(folder.recipe)
        folder.remember_data(root)
        return [folder.path / features_file(which) for which in stale]


def features_file(which: SetId) -> str:
    return f"features/{which.file('.npz')}"


def open_sequences(index: Index, root: Path) -> dict[str, FrameReader]:
    """A reader for each sequence. Data with other annotations than the manifests' is refused."""
    index.check_annotations(root)
    return {name: open_frames(root, name, source, index.source) for name, source in index.sequences.items()}


def plan_sets(folder: RunFolder, sets: list[SetId], readers: dict[str, FrameReader]) -> tuple[Plan, Sequence[Arrays]]:
    """The visits to frames that these sets need, and each set's columns of labels."""
    numbers: dict[tuple[str, str], int] = {}
    manifests = (folder.index.load(folder.manifests, which) for which in sets)
    windows, labels = zip(*(_columns(rows, numbers) for rows in manifests), strict=True)
    return plan_visits(list(numbers), windows, readers), labels


def current_features(folder: RunFolder) -> dict[SetId, str]:
    """The checksum of each set's features, which must be up to date with all that can be seen from here."""
    index, readers = folder.index, {}
    with suppress(NotFoundError):  # a run may be evaluated far from its video, or from some of it
        index.check_annotations(root := folder.data())
        for name, source in index.sequences.items():
            with suppress(NotFoundError):
                readers[name] = open_frames(root, name, source, index.source)
    seen = _pixel_stamps(index, readers) | {"describer": _last_describer(folder)}  # a stopped run may have two
    for which in index.sets():
        index.content(folder.manifests, which)
        if not folder.is_current(features_file(which), _inputs(folder, which) | seen):
            raise InputError(
                f"{folder.path / features_file(which)}: is missing, or it or what it was made from has changed. "
                f"Run `hda-mil features {folder.path}` first."
            )
    return {which: folder.outputs[features_file(which)]["sha256"] for which in index.sets()}


def _last_describer(folder: RunFolder) -> str:
    """What made the features that are there: the channels, or one call with a user's function."""
    name = features_file(next(folder.index.sets()))
    is_there = name in folder.outputs and (folder.path / name).is_file()
    return folder.outputs[name]["inputs"].get("describer", _CHANNELS) if is_there else _CHANNELS


def _inputs(folder: RunFolder, which: SetId) -> Inputs:
    return {"manifest": folder.index.manifests[which.file(".csv")], "layout": folder.recipe.features.layout}


def _pixel_stamps(index: Index, readers: dict[str, FrameReader]) -> Inputs:
    def stamp(name: str) -> str:
        source = index.sequences[name]
        return fingerprint(index.source.scale, source.size, source.first_number, readers[name].stamp())[:16]

    return {f"pixels of {name}": stamp(name) for name in readers}


def _write_sets(
    folder: RunFolder,
    sets: list[SetId],
    readers: dict[str, FrameReader],
    describe: CropDescriber | None,
    jobs: int | None,
) -> Iterator[str]:
    """Each file's checksum, once it is written."""
    plan, labels = plan_sets(folder, sets, readers)
    describer, pool = _describer(folder, describe)
    with extracted(plan, describer, jobs=jobs or (1 if describe else None), scratch=folder.path) as matrix_of:

        def write_set(number: int) -> str:
            path = folder.path / features_file(sets[number])
            write_arrays(path, {"X": matrix_of(number), **labels[number], "rectangles": pool})
            return checksum(path)

        at_once = max(1, min(jobs or 8, _ROWS_HELD // max(map(len, plan.rows))))
        yield from in_parallel(write_set, range(len(sets)), jobs=at_once, title="writing")


def _describer(folder: RunFolder, describe: CropDescriber | None) -> tuple[Describer, NDArray[np.int32]]:
    """The function that gives the features, and their rectangles."""
    window = folder.index.bags.window
    if describe:
        return partial(describe_crops, describe, window), np.empty((0, 5), np.int32)
    from hda_mil.features.integral import window_features  # Numba is slow to import

    pool = rectangles(folder.recipe.features.layout, window)
    return partial(window_features, window=window, rectangles=pool), pool


def _columns(rows: NDArray[Any], numbers: dict[tuple[str, str], int]) -> tuple[Integers, Arrays]:
    """The windows as (frame's number, x, y), and the labels. A new frame gets the next number."""
    frames = [numbers.setdefault(frame, len(numbers)) for frame in zip(rows["sequence"], rows["frame"], strict=True)]
    return np.column_stack([frames, rows["x"], rows["y"]]), {name: rows[name].copy() for name in _LABEL_COLUMNS}
