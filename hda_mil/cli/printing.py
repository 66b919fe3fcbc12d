"""What the commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hda_mil.sampling.index import Index
    from hda_mil.sampling.inventory import Inventory
    from hda_mil.stages.build import SetSummary


def inventory_text(inventories: Sequence["Inventory"]) -> str:
    counts = ("sequence", "frames", "boxes", "clean_frames", "empty_frames")
    header = [*counts, *(f"bags@{rate}" for rate in inventories[0]["positive_bags"]), "negative_bags"]
    rows = [
        [*(dict(each)[name] for name in counts), *each["positive_bags"].values(), each["negative_bags"]]
        for each in inventories
    ]
    remarks = [
        f"  {each['sequence']}: " + "; ".join(f"{count} {cause}" for cause, count in each["left_out"].items())
        for each in inventories
        if each["left_out"]
    ]
    return "\n".join([_aligned(header, rows), *(["", "Frames left out:"] if remarks else []), *remarks])


def split_text(index: "Index") -> str:
    train, test = (", ".join(names or ()) for names in (index.source.train, index.source.test))
    return f"Training on {train}; testing on {test}."


def sets_text(sets: Sequence["SetSummary"]) -> str:
    header = ["replicate", "set", "bags (+/−)", "positive windows", "groups (+/−)", "largest share (+/−)"]
    rows = [
        [replicate, name, "{}/{}".format(*bags), positives, "{}/{}".format(*groups), "{:.2f}/{:.2f}".format(*shares)]
        for replicate, name, bags, positives, groups, shares in sets
    ]
    return _aligned(header, rows)


def _aligned(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)
