"""`verify`: every rule and every checksum, again."""

from collections.abc import Iterator
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.files import checksum
from hda_mil.formats.manifest import read_manifest
from hda_mil.run.folder import RunFolder, StrPath, read_recipe
from hda_mil.sampling.checks import RuleChecker
from hda_mil.sampling.index import FILE_NAME, Index
from hda_mil.sampling.split import split_dataset
from hda_mil.sources.copies import Survey
from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.pixels import open_frames
from hda_mil.stages.build import draw

_MOST_SHOWN = 20


def verify(run: StrPath, data: StrPath | None = None, *, jobs: int | None = None) -> int:
    """Check a run, or a bare folder of manifests, and return how many files were checked. Nothing is written.

    Raises `InputError` with the problems, if there are any.
    """
    folder = RunFolder(run)
    manifests = folder.path if (folder.path / FILE_NAME).is_file() else folder.manifests
    index = Index.read(manifests)
    problems = list(_manifest_problems(manifests, index, folder.data(data), jobs))
    outputs = [name for name, entry in folder.outputs.items() if entry.stage != "build"]
    for name in outputs:
        if not folder.is_intact(name):
            problems.append(f"{folder.path / name}: is missing, or was changed after it was made.")
    try:
        read_recipe(folder.path, index)
    except InputError as error:
        problems.append(str(error))
    if problems:
        more = [f"… and {len(problems) - _MOST_SHOWN} more."] * (len(problems) > _MOST_SHOWN)
        cure = "Restore the files, or run the stage that makes them again."
        raise InputError("\n".join([f"{folder.path} does not verify. {cure}", *problems[:_MOST_SHOWN], *more]))
    return 1 + len(index.annotations) + len(index.manifests) + len(outputs)


def _manifest_problems(folder: Path, index: Index, root: Path, jobs: int | None) -> Iterator[str]:
    index.check_annotations(root)
    dataset = read_dataset(root, index.source)
    # The recorded groups are those that the draw used, whatever a search of pictures encoded anew would find.
    split = split_dataset(dataset, index.bags, index.seed, Survey(index.groups, {}))
    now = Index.unsigned(dataset, split, index.bags, index.seed, index.replicates, index.manifests)
    if other := sorted(now.annotations.keys() ^ index.annotations.keys()):
        yield f"{root / other[0]}: was added or removed after the manifests were made."
        return
    if other := [name for name, entry in index.sequences.items() if entry.size != now.sequences[name].size]:
        yield f"{root}: the frames of sequence {other[0]} have another size than {folder / FILE_NAME} records."
        return

    yield from _pixel_problems(index, root)

    checker = RuleChecker(split, index.bags)
    for which in index.sets():
        path = folder / which.file(".csv")
        try:
            yield from checker.problems(read_manifest(path), which)
        except InputError as error:
            yield str(error)
            continue
        if checksum(path) != index.manifests[which.file(".csv")]:
            yield f"{path}: was edited or saved anew after it was made (its SHA-256 differs)."

    # Pairing, spread, the match of cameras and the groups are rules about the draw, so draw again.
    for file, content, _ in draw(split, index.bags, index.seed, index.replicates, jobs):
        if checksum(content) != index.manifests[file]:
            yield f"{folder / file}: is not what its seed and settings give."


def _pixel_problems(index: Index, root: Path) -> Iterator[str]:
    for name, source in index.sequences.items():
        if name not in index.video_signatures and name not in index.still_signatures:
            continue
        try:
            index.check_pixels({name: open_frames(root, name, source, index.source)})
        except NotFoundError:
            continue  # manifests can be checked far from their video
        except InputError as error:
            yield str(error)
