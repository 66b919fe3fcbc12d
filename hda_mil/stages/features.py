"""`features`: manifests and frames to features."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from hda_mil.errors import InputError
from hda_mil.features.extraction import CropDescriber, Describer, describe_crops, extracted
from hda_mil.features.plan import Integers, Plan, plan_visits
from hda_mil.features.rectangles import rectangles
from hda_mil.formats.arrays import Arrays, save_arrays
from hda_mil.parallel import in_parallel
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.ledger import Change
from hda_mil.run.recipe_file import store_recipe
from hda_mil.run.record import Entry
from hda_mil.run.staleness import CHANNELS, features_inputs, remove_results, stored_describer
from hda_mil.run.versions import installed_versions
from hda_mil.sampling.index import SetId
from hda_mil.sources.pixels import FrameReader

_ROWS_HELD = 160_000  # of all the sets that are being written at once
_LABEL_COLUMNS = ("bag_id", "bag_label", "instance_label", "group")


def extract_features(
    run: StrPath, data: StrPath | None = None, *, describe: CropDescriber | None = None, jobs: int | None = None
) -> list[Path]:
    """Make the features files that are missing or out of date, and return them. `data` is for data that moved.

    `describe` stands in for the channel features: a function from one frame's crops (windows × height × width × 3,
    RGB, uint8) to a vector for each. Its files are always made anew, in one thread unless `jobs` says otherwise.
    """
    with RunFolder.open(run, data) as folder:
        readers = folder.readers(data)
        describer = uuid4().hex if describe else stored_describer(folder)
        inputs = features_inputs(folder, readers, describer)
        stale = [which for which in inputs if not folder.is_current(features_file(which), inputs[which])]
        for which in inputs.keys() - stale:
            folder.index.content(folder.manifests, which)  # refuses an edited manifest
        if stale and not describe and describer != CHANNELS:
            raise InputError(
                f"{folder.path / 'features'}: came from your own function, and is out of date. Call "
                "extract_features with it again, or delete that folder to go back to the channel features."
            )
        for which in stale:
            folder.check_free(features_file(which))

        folder.record.data = str(folder.data(data).resolve())
        with folder.changing() as change:
            if stale:
                versions = installed_versions("numba", "simplejpeg") if describer == CHANNELS else {}
                entries = {which: Entry("features", inputs[which], bool(describe), versions) for which in stale}
                _write_sets(folder, change, entries, readers, describe, jobs)
            if change.alters_the_record():
                remove_results(folder, change)
            store_recipe(folder, folder.recipe, tables=())
        return [folder.path / features_file(which) for which in stale]


def plan_sets(folder: RunFolder, sets: list[SetId], readers: dict[str, FrameReader]) -> tuple[Plan, Sequence[Arrays]]:
    """The visits to frames that these sets need, and each set's columns of labels."""
    numbers: dict[tuple[str, str], int] = {}
    manifests = (folder.index.load(folder.manifests, which) for which in sets)
    windows, labels = zip(*(_columns(rows, numbers) for rows in manifests), strict=True)
    return plan_visits(list(numbers), windows, readers), labels


def _write_sets(
    folder: RunFolder,
    change: Change,
    entries: Mapping[SetId, Entry],
    readers: dict[str, FrameReader],
    describe: CropDescriber | None,
    jobs: int | None,
) -> None:
    sets = list(entries)
    folder.index.check_pixels(readers)
    plan, labels = plan_sets(folder, sets, readers)
    describer, pool = _describer(folder, describe)
    with extracted(plan, describer, jobs=jobs or (1 if describe else None), scratch=folder.path) as matrix_of:

        def write_set(number: int) -> None:
            with change.writing(features_file(sets[number]), entries[sets[number]]) as file:
                save_arrays(file, {"X": matrix_of(number), **labels[number], "rectangles": pool})

        at_once = max(1, min(jobs or 8, _ROWS_HELD // max(map(len, plan.rows))))
        list(in_parallel(write_set, range(len(sets)), jobs=at_once, title="writing"))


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
