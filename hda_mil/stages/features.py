"""`features`: manifests and frames to features."""

import json
from collections.abc import Mapping
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.features.extraction import extracted
from hda_mil.features.kinds import feature_kind
from hda_mil.features.kinds.base import FeatureKind
from hda_mil.features.kinds.function import CropFunction, FunctionFeatures
from hda_mil.features.plan import plan_sets
from hda_mil.features.resuming import FinishedTasks
from hda_mil.formats.arrays import save_arrays
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.ledger import Change
from hda_mil.run.recipe_file import store_recipe
from hda_mil.run.record import Entry, Inputs
from hda_mil.run.staleness import features_inputs, has_own_features, remove_results, wanted_identity
from hda_mil.run.versions import installed_versions
from hda_mil.sampling.sets import SetId
from hda_mil.sources.pixels import FrameReader
from hda_mil.system.parallel import in_parallel

_ROWS_HELD = 160_000  # of all the sets that are being written at once
_MOST_WRITERS = 8


def extract_features(
    run: StrPath, data: StrPath | None = None, *, describe: CropFunction | None = None, jobs: int | None = None
) -> list[Path]:
    """Compute the features that are missing or out of date.

    Parameters
    ----------
    run : path
        A run folder, or a folder that holds only `manifests/`.
    data : path, optional
        Where the data is, if it has moved since `build`.
    describe : callable, optional
        Your own features, in place of the recipe's. It gets one frame's crops (windows × height × width × 3, RGB,
        uint8) and returns a vector for each. Every file is then made anew.
    jobs : int, optional
        How many cores to use. By default all, or one for `describe`, which may not be safe in threads.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> extract_features("runs/mine", describe=lambda crops: crops.mean(axis=(1, 2)))  # doctest: +SKIP
    """
    with RunFolder.open(run, data) as folder:
        readers = folder.readers(data)
        settings, window = folder.recipe.features, folder.index.bags.window
        kind = FunctionFeatures(settings, window, describe) if describe else feature_kind(settings, window)
        inputs = features_inputs(folder, readers, kind.identity() if describe else wanted_identity(folder))
        stale = _out_of_date(folder, inputs)
        if stale and not has_own_features(folder):
            # Sets that were made with other weights or in another precision must not stand beside the new ones.
            inputs = features_inputs(folder, readers, kind.full_identity())
            stale = _out_of_date(folder, inputs)
        for which in inputs.keys() - stale:
            folder.manifests.check(which)
        if stale and not describe and has_own_features(folder):
            raise InputError(
                f"{folder.path / 'features'}: came from your own function, and is out of date. Call "
                "extract_features with it again, or delete that folder to go back to the recipe's features."
            )
        for which in stale:
            folder.check_free(features_file(which))

        folder.record.data = str(folder.data(data).resolve())
        with folder.changing() as change:
            if stale:
                versions = installed_versions(*kind.libraries)
                entries = {which: Entry("features", inputs[which], bool(describe), versions) for which in stale}
                _write_sets(folder, change, entries, readers, kind, jobs or (1 if describe else None))
            if change.alters_the_record():
                remove_results(folder, change)
            store_recipe(folder, folder.recipe, tables=())
        return [folder.path / features_file(which) for which in stale]


def _out_of_date(folder: RunFolder, inputs: Mapping[SetId, Inputs]) -> list[SetId]:
    return [which for which in inputs if not folder.is_current(features_file(which), inputs[which])]


def _write_sets(
    folder: RunFolder,
    change: Change,
    entries: Mapping[SetId, Entry],
    readers: dict[str, FrameReader],
    kind: FeatureKind,
    jobs: int | None,
) -> None:
    sets = list(entries)
    folder.check_pixels(readers)
    plan = plan_sets(map(folder.manifests.load, sets), readers)
    # A function's identity differs at every call, and the same values should give the same bytes.
    identity = {key: value for key, value in kind.full_identity().items() if key != "call"}
    about = {"rectangles": kind.rectangles(), "made_by": json.dumps(identity, sort_keys=True)}

    finished = None
    if kind.is_slow:
        folder.check_outside_data(folder.path / "cache")
        finished = FinishedTasks(folder.path / "cache", [folder.index.bags.window, entries[sets[0]].inputs])

    with extracted(plan.tasks, kind, jobs=jobs, scratch=folder.path, finished=finished) as vectors:

        def write_set(number: int) -> None:
            with change.writing(features_file(sets[number]), entries[sets[number]]) as file:
                save_arrays(file, {"X": vectors.take(plan.rows[number]), **plan.labels[number], **about})

        largest = max(map(len, plan.rows))
        writers = max(1, min(jobs or _MOST_WRITERS, _ROWS_HELD // largest))
        list(in_parallel(write_set, range(len(sets)), jobs=writers, title="writing"))
    if finished:
        finished.forget(plan.tasks)
