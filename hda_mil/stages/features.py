"""`features`: manifests and frames to features."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.features.kinds import feature_kind
from hda_mil.features.kinds.function import CropFunction, FunctionFeatures
from hda_mil.run.feature_files import Missing, write_features
from hda_mil.run.folder import RunFolder, StrPath, features_file
from hda_mil.run.record import Entry, Inputs
from hda_mil.run.staleness import features_inputs, has_own_features, wanted_identity
from hda_mil.run.versions import installed_versions
from hda_mil.sampling.sets import SetId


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
        missing = _missing(folder, data, describe)
        write_features([missing], jobs or (1 if describe else None))
        return [folder.path / features_file(which) for which in missing.entries]


def extract_together(runs: Iterable[Path], jobs: int | None) -> None:
    """`extract_features` for several runs of the same data. A frame is decoded once, and a window described once."""
    with ExitStack() as stack:
        folders = [stack.enter_context(RunFolder.open(run)) for run in runs]
        write_features([_missing(folder, None, None) for folder in folders], jobs)


def _missing(folder: RunFolder, data: StrPath | None, describe: CropFunction | None) -> Missing:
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
    versions = installed_versions(*kind.libraries) if stale else {}
    entries = {which: Entry("features", inputs[which], bool(describe), versions) for which in stale}
    return Missing(folder, readers, kind, entries)


def _out_of_date(folder: RunFolder, inputs: Mapping[SetId, Inputs]) -> list[SetId]:
    return [which for which in inputs if not folder.is_current(features_file(which), inputs[which])]
