"""Writing the features that runs lack. Runs that are written together share their frames and windows."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from hda_mil.features.extraction import extracted
from hda_mil.features.kinds.base import FeatureKind
from hda_mil.features.kinds.several import SeveralKinds
from hda_mil.features.plan import Plan, plan_sets
from hda_mil.features.resuming import FinishedTasks
from hda_mil.formats.arrays import save_arrays
from hda_mil.run.folder import RunFolder, features_file
from hda_mil.run.recipe_file import store_recipe
from hda_mil.run.record import Entry
from hda_mil.run.staleness import remove_results
from hda_mil.sampling.sets import SetId
from hda_mil.sources.pixels import FrameReader
from hda_mil.system.files import fingerprint
from hda_mil.system.parallel import in_parallel

_ROWS_HELD = 160_000  # of all the sets that are being written at once
_MOST_WRITERS = 8


class Missing(NamedTuple):
    """The sets of one run whose features are missing or out of date."""

    folder: RunFolder
    readers: dict[str, FrameReader]
    kind: FeatureKind
    entries: dict[SetId, Entry]

    def recipe_of_values(self) -> str:
        """Runs that agree in this give one window the same vector."""
        return fingerprint(self.kind.full_identity(), self.kind.window)


def write_features(runs: Sequence[Missing], jobs: int | None) -> None:
    """The runs must be of the same data."""
    passes = defaultdict(list)
    for run in runs:
        if run.entries:
            run.folder.check_pixels(run.readers)
            passes[_pass_of(run)].append(run)
        else:
            store_recipe(run.folder, run.folder.recipe, tables=())
            run.folder.save()
    for members in passes.values():
        _write_in_one_pass(members, jobs)


def _pass_of(run: Missing) -> str:
    """Runs that agree in this go over the frames together. Beside a slow kind, decoding costs nothing."""
    frames = run.folder.index.source.model_dump(mode="json", exclude={"train", "test"})
    return fingerprint(frames, run.recipe_of_values() if run.kind.is_slow else run.kind.name)


def _write_in_one_pass(runs: list[Missing], jobs: int | None) -> None:
    sets = [(number, which) for number, run in enumerate(runs) for which in run.entries]
    plan, kind = _plan(runs, sets)
    first = runs[0]
    finished = None
    if kind.is_slow:
        first.folder.check_outside_data(first.folder.path / "cache")
        inputs = [kind.window, *(next(iter(run.entries.values())).inputs for run in runs)]
        finished = FinishedTasks(first.folder.path / "cache", inputs)

    with ExitStack() as stack:
        changes = [stack.enter_context(run.folder.changing()) for run in runs]
        abouts = [_about(run.kind) for run in runs]
        with extracted(plan.tasks, kind, jobs=jobs, scratch=first.folder.path, finished=finished) as vectors:

            def write_set(position: int) -> None:
                number, which = sets[position]
                arrays = {"X": vectors.take(plan.rows[position]), **plan.labels[position], **abouts[number]}
                with changes[number].writing(features_file(which), runs[number].entries[which]) as file:
                    save_arrays(file, arrays)

            largest = max(map(len, plan.rows))
            writers = max(1, min(jobs or _MOST_WRITERS, _ROWS_HELD // largest))
            list(in_parallel(write_set, range(len(sets)), jobs=writers, title="writing"))
        for run, change in zip(runs, changes, strict=True):
            if change.alters_the_record():
                remove_results(run.folder, change)
            store_recipe(run.folder, run.folder.recipe, tables=())
    if finished:
        finished.forget(plan.tasks)


def _plan(runs: list[Missing], sets: list[tuple[int, SetId]]) -> tuple[Plan, FeatureKind]:
    """The windows of all the sets, and what describes them."""
    readers = {name: reader for run in runs for name, reader in run.readers.items()}
    manifests = (runs[number].folder.manifests.load(which) for number, which in sets)
    recipes = [run.recipe_of_values() for run in runs]
    if len(set(recipes)) == 1:
        return plan_sets(manifests, readers), runs[0].kind
    first_alike = [recipes.index(recipes[number]) for number, _ in sets]
    return plan_sets(manifests, readers, first_alike), SeveralKinds([run.kind for run in runs])


def _about(kind: FeatureKind) -> dict[str, object]:
    # A function's identity differs at every call, and the same values should give the same bytes.
    identity = {key: value for key, value in kind.full_identity().items() if key != "call"}
    return {"rectangles": kind.rectangles(), "made_by": json.dumps(identity, sort_keys=True)}
