"""`features`: manifests and frames to features."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from hda_mil.errors import InputError, NotFoundError
from hda_mil.features.extraction import FrameRef, Integers, extract
from hda_mil.features.rectangles import rectangles
from hda_mil.files import fingerprint
from hda_mil.formats.arrays import Arrays, write_arrays
from hda_mil.formats.manifest import Manifest
from hda_mil.run_folder import Inputs, RunFolder, StrPath
from hda_mil.sampling.index import Index, SetId
from hda_mil.sources.pixels import FrameReader, open_frames

_LABEL_COLUMNS = ("bag_id", "bag_label", "instance_label", "group")


def extract_features(run: StrPath, data: StrPath | None = None, *, jobs: int | None = None) -> list[Path]:
    """Make the features files that are missing or out of date, and return them. `data` is for data that moved."""
    with RunFolder.open(run) as folder:
        root, index = folder.data(data), folder.index
        index.check_annotations(root)
        readers = open_sequences(index, root)
        pixels = _pixels_stamp(index, readers)
        inputs = {which: _inputs(folder, which) | {"pixels": pixels} for which in index.sets()}
        stale = [which for which in inputs if not folder.is_current(features_file(which), inputs[which])]
        for which in inputs.keys() - stale:
            index.check_manifest(folder.manifests, which)
        if stale:
            _write_features(folder, {which: inputs[which] for which in stale}, readers, jobs)
        folder.save_recipe(folder.recipe)
        folder.remember_data(root)
        return [folder.path / features_file(which) for which in stale]


def features_file(which: SetId) -> str:
    return f"features/{which.file('.npz')}"


def open_sequences(index: Index, root: Path) -> dict[str, FrameReader]:
    return {name: open_frames(root, entry.pixels) for name, entry in index.sequences.items()}


def current_features(folder: RunFolder) -> dict[SetId, str]:
    """The checksum of each set's features, which must be up to date with all that can be seen from here."""
    index, seen = folder.index, {}
    with suppress(NotFoundError):  # a run may be evaluated far from its video
        index.check_annotations(folder.data())
        seen = {"pixels": _pixels_stamp(index, open_sequences(index, folder.data()))}
    for which in index.sets():
        index.check_manifest(folder.manifests, which)
        if not folder.is_current(features_file(which), _inputs(folder, which) | seen):
            raise InputError(
                f"{folder.path / features_file(which)}: is missing, or it or what it was made from has changed. "
                f"Run `hda-mil features {folder.path}` first."
            )
    return {which: folder.outputs[features_file(which)]["sha256"] for which in index.sets()}


def _inputs(folder: RunFolder, which: SetId) -> Inputs:
    return {"manifest": folder.index.manifests[which.file(".csv")], "layout": folder.recipe.features.layout}


def _pixels_stamp(index: Index, readers: dict[str, FrameReader]) -> str:
    stamps = {}
    for name, entry in index.sequences.items():
        stamps[name] = entry.size, readers[name].stamp(entry.size if isinstance(entry.size, dict) else ())
    return fingerprint(stamps)


def _write_features(
    folder: RunFolder, inputs: dict[SetId, Inputs], readers: dict[str, FrameReader], jobs: int | None
) -> None:
    from hda_mil.features.integral import window_features  # Numba is slow to import

    index = folder.index
    numbers: dict[tuple[str, str], int] = {}
    windows, labels = zip(*(_columns(index.load(folder.manifests, which), numbers) for which in inputs), strict=True)
    frames = [FrameRef(name, frame, index.sequences[name].size_of(frame) or (0, 0)) for name, frame in numbers]
    pool = rectangles(folder.recipe.features.layout, index.bags.window)
    describe = partial(window_features, window=index.bags.window, rectangles=pool)
    matrices = extract(frames, windows, readers, describe, jobs=jobs, scratch=folder.path)
    for which, X, columns in zip(inputs, matrices, labels, strict=True):
        write_arrays(folder.path / features_file(which), {"X": X, **columns, "rectangles": pool})
        folder.record(features_file(which), inputs[which])


def _columns(manifest: Manifest, numbers: dict[tuple[str, str], int]) -> tuple[Integers, Arrays]:
    """The windows as (frame's number, x, y), and the labels. A new frame gets the next number."""
    windows = [(numbers.setdefault((row.sequence, row.frame), len(numbers)), row.x, row.y) for row in manifest.rows]
    labels = {name: np.array([getattr(row, name) for row in manifest.rows], np.int64) for name in _LABEL_COLUMNS}
    if (placed := np.array(windows, np.int64)).min() < 0 or placed[:, 1:].max() > 2**20:
        raise InputError(f"{manifest.path}: has a window outside its frame. Run `hda-mil verify` for the row.")
    return placed, labels
