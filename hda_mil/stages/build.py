"""`build`: annotations to manifests."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.files import checksum
from hda_mil.formats.manifest import Row, render_manifest, rows_of
from hda_mil.parallel import in_parallel
from hda_mil.recipe import Recipe
from hda_mil.run.folder import RunFolder, StrPath, data_folders
from hda_mil.run.ledger import Change
from hda_mil.run.recipe_file import store_built_recipe, with_users_edits
from hda_mil.run.record import Entry
from hda_mil.run.staleness import remove_results
from hda_mil.sampling.index import FILE_NAME, Index, SetId
from hda_mil.sampling.sets import Sampler
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.split import Split, split_dataset
from hda_mil.sources.copies import survey_stills
from hda_mil.sources.dataset import read_dataset

_INDEX = f"manifests/{FILE_NAME}"
_WORTH_PROCESSES = 200_000  # windows in a training set × replicates


class SetSummary(NamedTuple):
    replicate: int
    set: str
    bags: tuple[int, int]
    """Positive and negative, as are the pairs below."""
    positive_windows: int
    groups: tuple[int, int]
    largest_share: tuple[float, float]
    """Of a class's bags, in one group."""


class Built(NamedTuple):
    manifests: Index
    sets: list[SetSummary]


class Drawn(NamedTuple):
    file: str
    content: bytes
    summary: SetSummary


def build(
    data: StrPath,
    out: StrPath,
    recipe: Recipe | None = None,
    *,
    manifests: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Built:
    """Sample the sets from the annotations in `data`, or take over `manifests`, into the run folder `out`.

    Nothing is written until every set is drawn. Replicates and rates may be added to an existing run; to change
    or drop one of its manifests takes `overwrite`.
    """
    data, asked = Path(data), recipe or Recipe()
    index, drawn = _adopt(data, Path(manifests)) if manifests else _sample(data, asked, jobs)
    with RunFolder.create(out, overwrite=overwrite, data_folders=data_folders(data, index)) as run:
        recipe = with_users_edits(run, asked).sampled_as(index, manifests, "With --manifests, leave that key out.")
        run.record.data = str(data.resolve())
        with run.changing() as change:
            _make_room(run, change, index, overwrite)
            for file, content, _ in drawn:
                change.write(f"manifests/{file}", content, Entry("build"))
            change.write(_INDEX, index.render(), Entry("build"))
            store_built_recipe(run, recipe, index, asked)
    return Built(index, [each.summary for each in drawn])


def draw(split: Split, bags: BagSettings, seed: int, replicates: int, jobs: int | None) -> Iterator[Drawn]:
    work = partial(_draw_replicate, Sampler(split, bags, seed), bags)
    large = replicates > 1 and replicates * sum(bags.train) * bags.size_range[1] >= _WORTH_PROCESSES
    for sets in in_parallel(work, range(replicates), jobs=jobs if large else 1, title="sampling", on="processes"):
        yield from sets


def _draw_replicate(sampler: Sampler, settings: BagSettings, number: int) -> list[Drawn]:
    return [
        _drawn(SetId(number, name, None), list(rows_of(bags, settings.window)))
        for name, bags in sampler.replicate(number).items()
    ]


def _sample(data: Path, recipe: Recipe, jobs: int | None) -> tuple[Index, list[Drawn]]:
    dataset = read_dataset(data, recipe.source)
    for name, footage in dataset.sequences.items():
        for note in footage.notes:
            warnings.warn(f"{name}: {note}.", stacklevel=3)
    survey = survey_stills(dataset.sequences.values(), match_pixels=recipe.bags.match_pixels, jobs=jobs)
    split = split_dataset(dataset, recipe.bags, recipe.seed, survey)
    drawn = list(draw(split, recipe.bags, recipe.seed, recipe.replicates, jobs))
    checksums = {file: checksum(content) for file, content, _ in drawn}
    return Index.describe(dataset, split, recipe.bags, recipe.seed, recipe.replicates, checksums), drawn


def _adopt(data: Path, folder: Path) -> tuple[Index, list[Drawn]]:
    folder = folder / "manifests" if (folder / "manifests").is_dir() else folder
    index = Index.read(folder)
    index.check_annotations(data)
    return index, [_drawn(which, list(map(Row._make, index.load(folder, which).tolist()))) for which in index.sets()]


def _drawn(which: SetId, rows: list[Row]) -> Drawn:
    bags = {row.bag_id: row for row in rows}.values()
    positive, negative = (Counter(row.group for row in bags if row.bag_label == label) for label in (1, 0))
    summary = SetSummary(
        which.replicate,
        which.name,
        (positive.total(), negative.total()),
        sum(row.instance_label for row in rows),
        (len(positive), len(negative)),
        (_largest_share(positive), _largest_share(negative)),
    )
    return Drawn(which.file(".csv"), render_manifest(rows), summary)


def _largest_share(groups: Counter[int]) -> float:
    return max(groups.values(), default=0) / max(1, groups.total())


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
            run.index.check_pixels(run.readers_in_reach())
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
