"""`build`: annotations to manifests."""

from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.formats.manifest import as_rows
from hda_mil.manifests.drawing import DrawnManifest, SetSummary
from hda_mil.manifests.folder import ManifestFolder
from hda_mil.manifests.index import FILE_NAME, Index, render_index
from hda_mil.manifests.matching import check_annotations
from hda_mil.recipe import Recipe
from hda_mil.run.drawing import Drawer, Drawn
from hda_mil.run.folder import RunFolder, StrPath, data_folders
from hda_mil.run.ledger import Change
from hda_mil.run.recipe_file import store_built_recipe, with_users_edits
from hda_mil.run.record import Entry
from hda_mil.run.staleness import remove_results

_INDEX = f"manifests/{FILE_NAME}"


class Built(NamedTuple):
    manifests: Index
    sets: list[SetSummary]


def build(
    data: StrPath,
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    manifests: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Built:
    """Draw the sets of bags, and write their manifests. Nothing is written until every set is drawn.

    Parameters
    ----------
    data : path
        The folder of annotations and pictures or videos. It is never written.
    out : path
        The run folder. Replicates, and rates below the highest, may be added to an existing run.
    recipe : Recipe, optional
        By default, the paper's protocol.
    manifests : path, optional
        Someone else's manifests of the same data, to take over in place of drawing new ones.
    overwrite : bool, default False
        Allow a run with other manifests to be replaced, or a folder of other files to be used.
    jobs : int, optional
        How many cores to use; by default all. It changes no manifest.

    Returns
    -------
    Built
        `manifests` is the index of the manifests, and `sets` has the counts of each set.

    Examples
    --------
    >>> built = build("my-data", "runs/mine", Recipe().changed("replicates=2"))  # doctest: +SKIP
    >>> built.sets[0].bags  # doctest: +SKIP
    (75, 75)
    """
    data, out, recipe = Path(data), Path(out), recipe or Recipe()
    if manifests:
        drawn = _take_over(data, Path(manifests))
    else:
        drawn = Drawer(data, jobs).draw(recipe, continuing=None if overwrite else out)
    store(data, out, recipe, drawn, overwrite=overwrite, taken_from=manifests)
    return Built(drawn.contents, [manifest.summary for manifest in drawn.manifests])


def store(
    data: Path, out: Path, asked: Recipe, drawn: Drawn, *, overwrite: bool, taken_from: StrPath | None = None
) -> None:
    """Make or extend the run. `taken_from` is given where the manifests are someone else's."""
    index = drawn.contents
    if not taken_from:
        asked = asked.with_values({"replicates": index.replicates})
    with RunFolder.create(out, overwrite=overwrite, data_folders=data_folders(data, index)) as run:
        recipe = with_users_edits(run, asked).sampled_as(index, taken_from, "With --manifests, leave that key out.")
        run.record.data = str(data.resolve())
        with run.changing() as change:
            _make_room(run, change, index, overwrite)
            for manifest in drawn.manifests:
                change.write(f"manifests/{manifest.file}", manifest.content, Entry("build"))
            change.write(_INDEX, render_index(index), Entry("build"))
            store_built_recipe(run, recipe, index, asked)
            if taken_from:
                run.record.checked_pixels = {}
            else:
                run.note_signed_pixels(index, data)


def _take_over(data: Path, path: Path) -> Drawn:
    """`path` is a folder of manifests, or a run."""
    folder = ManifestFolder(path / "manifests" if (path / "manifests").is_dir() else path)
    check_annotations(folder.index, data)
    manifests = [DrawnManifest.of(which, as_rows(folder.load(which))) for which in folder.index.sets()]
    return Drawn(folder.index, manifests)


def _make_room(run: RunFolder, change: Change, index: Index, overwrite: bool) -> None:
    """Where the run holds other manifests, refuse, or else remove them with all that came from them."""
    if not (run.path / _INDEX).is_file():
        return
    try:
        old = run.index.manifests
    except InputError as error:
        if not overwrite:
            raise InputError(f"{error} To replace this run, pass --overwrite.") from error
        old = {}
    if old and old.items() <= index.manifests.items():
        signatures = {"video_signatures", "still_signatures"}
        if not overwrite and run.index.model_dump(include=signatures) != index.model_dump(include=signatures):
            run.check_pixels(run.readers_in_reach())
        # The new index lists all that the old one does, so nothing is lost even if the user copied that one here.
        run.outputs[_INDEX] = Entry("build", sha256=run.checksum_of(_INDEX))
        if old != index.manifests:
            remove_results(run, change)
    elif overwrite:
        # The user's own features and results mean nothing without their manifests, so these are kept with them.
        own_work = [name for name, entry in run.outputs.items() if entry.irreplaceable and (run.path / name).exists()]
        change.remove(run.outputs, keep=bool(own_work))
    else:
        raise InputError(
            f"{run.path}: holds a run with other sampling settings or annotations. Choose a new folder, or pass "
            "--overwrite to replace that run and its results."
        )
