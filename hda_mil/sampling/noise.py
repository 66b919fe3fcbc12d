"""Label noise: a set share of each class's training bags gets the wrong label."""

from collections.abc import Iterable, Iterator

from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.schemes.controlled.rates import nearest_whole
from hda_mil.sampling.settings import exact


def with_label_noise(rows: list[Row], share: float, draws: Draws) -> list[Row]:
    """The rows of a set, with some bags' labels flipped and every true label beside them.

    The bags are flipped in an order that does not depend on `share`, so a higher share only adds to them.
    """
    flipped: set[int] = set()
    for label in (0, 1):
        bags = sorted({row.bag_id for row in rows if row.bag_label == label})
        flipped.update(draws.about(label).shuffled(bags)[: _wrong_labels(share, len(bags))])
    return [
        row._replace(bag_label=1 - row.bag_label if row.bag_id in flipped else row.bag_label, true_label=row.bag_label)
        for row in rows
    ]


def noise_faults(bags: list[list[Row]], share: float) -> Iterator[str]:
    """What is amiss with a set's wrong labels. `share` is 0 for a set that should have none."""
    firsts = [bag[0] for bag in bags]
    for label, name in ((1, "positive"), (0, "negative")):
        given = [row.bag_label for row in firsts if row.truth == label]
        wrong, expected = len(given) - given.count(label), _wrong_labels(share, len(given))
        if wrong != expected:
            yield f"has {wrong} {name} bags with the wrong label, and bags.label_noise makes {expected} in this set"


def changes_no_label(share: float, bags: Iterable[int]) -> bool:
    """Whether the share rounds to no bag in classes of these sizes."""
    return not any(_wrong_labels(share, count) for count in bags)


def _wrong_labels(share: float, bags: int) -> int:
    return nearest_whole(exact(share) * bags)
