"""Drawing every manifest of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hda_mil.core.records import UNKNOWN
from hda_mil.formats.manifest import Row, render_manifest, rows_of
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.noise import with_label_noise
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.schemes.base import Sampler, Scheme
from hda_mil.sampling.sets import SetId
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.split import Split
from hda_mil.system.parallel import in_parallel

_WORTH_PROCESSES = 200_000  # windows in a training set × replicates


class SetSummary(NamedTuple):
    replicate: int
    set: str
    bags: tuple[int, int]
    """Truly positive and negative, as are the pairs below."""
    positive_windows: int | None
    """None if nothing marks where the objects are."""
    groups: tuple[int, int]
    largest_share: tuple[float, float]
    """Of a class's bags, in one group."""


class DrawnManifest(NamedTuple):
    file: str
    content: bytes
    summary: SetSummary

    @classmethod
    def of(cls, which: SetId, rows: list[Row]) -> "DrawnManifest":
        one_row_a_bag = {row.bag_id: row for row in rows}.values()
        positive = Counter(row.group for row in one_row_a_bag if row.truth == 1)
        negative = Counter(row.group for row in one_row_a_bag if row.truth == 0)
        summary = SetSummary(
            which.replicate,
            which.name,
            bags=(positive.total(), negative.total()),
            positive_windows=None if rows[0].instance_label == UNKNOWN else sum(row.instance_label for row in rows),
            groups=(len(positive), len(negative)),
            largest_share=(_largest_share(positive), _largest_share(negative)),
        )
        return cls(which.file(".csv"), render_manifest(rows), summary)


def draw(splits: Sequence[Split], bags: BagSettings, seed: int, jobs: int | None) -> Iterator[DrawnManifest]:
    """The manifests of each replicate, from its split."""
    scheme = scheme_for(bags)
    samplers = [scheme.sampler(splits[0], seed)]
    for split in splits[1:]:
        samplers.append(samplers[0] if split is splits[0] else scheme.sampler(split, seed))
    is_large = len(splits) > 1 and len(splits) * sum(bags.train) * bags.size_range[1] >= _WORTH_PROCESSES
    work, tasks = partial(_draw_replicate, scheme, seed), list(enumerate(samplers))
    for sets in in_parallel(work, tasks, jobs=jobs if is_large else 1, title="sampling", on="processes"):
        yield from sets


def _draw_replicate(scheme: Scheme, seed: int, task: tuple[int, Sampler]) -> list[DrawnManifest]:
    number, sampler = task
    bags_of = sampler(number)
    manifests = []
    for which in scheme.sets(number):
        rows = list(rows_of(bags_of[which.name], scheme.settings.window))
        if share := scheme.settings.noise_in(which.part):
            # All sets draw alike, so paired rates have their wrong labels on the same frames.
            rows = with_label_noise(rows, share, Draws(seed, number, "label noise"))
        manifests.append(DrawnManifest.of(which, rows))
    return manifests


def _largest_share(groups: Counter[int]) -> float:
    return max(groups.values(), default=0) / max(1, groups.total())
