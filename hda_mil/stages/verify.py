"""`verify`: every rule and every checksum, again."""

from collections.abc import Iterator
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.manifest import read_manifest
from hda_mil.manifests.drawing import draw
from hda_mil.manifests.folder import ManifestFolder
from hda_mil.manifests.index import FILE_NAME, Index
from hda_mil.manifests.indexing import make_index
from hda_mil.manifests.matching import check_annotations, check_pixels
from hda_mil.run.folder import RunFolder, StrPath, read_recipe
from hda_mil.sampling.checks import RuleChecker
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.split import Split
from hda_mil.sampling.splitting import replicate_splits
from hda_mil.sources.copies.groups import Survey
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.pixels import open_frames
from hda_mil.system.files import checksum

_MOST_SHOWN = 20


def verify(run: StrPath, data: StrPath | None = None, *, jobs: int | None = None) -> int:
    """Check every sampling rule and every checksum. Nothing is written.

    Parameters
    ----------
    run : path
        A run folder, or a bare folder of manifests.
    data : path, optional
        Where the data is, if the run does not say or the data has moved.
    jobs : int, optional
        How many cores to use; by default all.

    Returns
    -------
    int
        How many files were checked.

    Raises
    ------
    InputError
        With a line for each problem, if there are any.

    Examples
    --------
    >>> verify("manifests/hda", data="data/hda")  # doctest: +SKIP
    14
    """
    folder = RunFolder(run)
    manifests = ManifestFolder(folder.path) if (folder.path / FILE_NAME).is_file() else folder.manifests
    index = manifests.index
    problems = list(_manifest_problems(manifests, folder.data(data), jobs))
    outputs = [name for name, entry in folder.outputs.items() if entry.stage != "build"]
    for name in outputs:
        if not folder.is_intact(name):
            problems.append(f"{folder.path / name}: is missing, or was changed after it was made.")
    try:
        read_recipe(folder.path, index)
    except InputError as error:
        problems.append(str(error))

    if problems:
        lines = [f"{folder.path} does not verify. Restore the files, or run the stage that makes them again."]
        lines += problems[:_MOST_SHOWN]
        if len(problems) > _MOST_SHOWN:
            lines.append(f"… and {len(problems) - _MOST_SHOWN} more.")
        raise InputError("\n".join(lines))
    return 1 + len(index.annotations) + len(index.manifests) + len(outputs)


def _manifest_problems(manifests: ManifestFolder, root: Path, jobs: int | None) -> Iterator[str]:
    index = manifests.index
    check_annotations(index, root)
    dataset = read_dataset(root, index.source)
    # The recorded groups are those that the draw used, whatever a search of pictures encoded anew would find.
    survey, one_split = Survey(index.groups, {}), not index.split_by_replicate
    splits = replicate_splits(dataset, index.bags, index.seed, index.replicates, survey, one_split=one_split)
    now = make_index(dataset, splits, index.bags, index.seed, index.manifests)
    if other := sorted(now.annotations.keys() ^ index.annotations.keys()):
        yield f"{root / other[0]}: was added or removed after the manifests were made."
        return
    if other := [name for name, source in index.sequences.items() if source.size != now.sequences[name].size]:
        yield (
            f"{root}: the frames of sequence {other[0]} have another size than {manifests.path / FILE_NAME} records, "
            "or pictures were added, removed or moved."
        )
        return

    yield from _pixel_problems(index, root)
    yield from _row_problems(manifests, splits)

    # Pairing, spread, the match of cameras and the groups are rules about the draw, so draw again.
    for drawn in draw(splits, index.bags, index.seed, jobs):
        if checksum(drawn.content) != index.manifests[drawn.file]:
            yield f"{manifests.path / drawn.file}: is not what its seed and settings give."


def _row_problems(manifests: ManifestFolder, splits: list[Split]) -> Iterator[str]:
    index = manifests.index
    scheme = scheme_for(index.bags)
    checker = RuleChecker(scheme, splits[0])
    for which in index.sets():
        if index.split_by_replicate:
            checker = RuleChecker(scheme, splits[which.replicate])
        path = manifests.file(which)
        try:
            yield from checker.problems(read_manifest(path), which)
        except InputError as error:
            yield str(error)
            continue
        if checksum(path) != index.manifests[which.file(".csv")]:
            yield f"{path}: was edited or saved anew after it was made (its SHA-256 differs)."


def _pixel_problems(index: Index, root: Path) -> Iterator[str]:
    for name, source in index.sequences.items():
        if name not in index.video_signatures and name not in index.still_signatures:
            continue
        try:
            check_pixels(index, {name: open_frames(root, name, source, index.source)})
        except NotFoundError:
            continue  # manifests can be checked far from their video
        except InputError as error:
            yield str(error)
