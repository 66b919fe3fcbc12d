"""What the commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hda_mil.manifests.drawing import SetSummary
    from hda_mil.sampling.schemes.base import Inventory
    from hda_mil.stages.inspect import Inspection


def inspection_text(found: "Inspection") -> str:
    parts = [_counts_text(found.sequences), _left_out_text(found.sequences)]
    if found.copies not in (found.obstacle or ""):
        parts.append(found.copies)
    has_rates = "grid" not in found.sequences[0]["positive_bags"]
    if has_rates and not any(each["empty_frames"] for each in found.sequences):
        parts.append(
            'There are no empty frames. With bags.negatives = "background", negative bags come from around the boxes.'
        )
    if found.obstacle:
        parts.append(f"The recipe does not fit. {found.obstacle}")
    if found.too_small:
        parts.append(found.too_small)
    if found.recipe:
        purpose = "A recipe to try the program with, and no more" if found.too_small else "A recipe that fits"
        text = found.recipe.render(brief=True).strip() or "# the defaults"
        parts.append(f"# {purpose}. Save it, and pass it with --recipe.\n{text}")
    return "\n\n".join(filter(None, parts))


def _counts_text(inventories: Sequence["Inventory"]) -> str:
    counts = ("sequence", "frames", "boxes", "clean_frames", "empty_frames")
    header = [*counts, *map(_bags_heading, inventories[0]["positive_bags"]), "negative_bags"]
    rows = [
        [*(dict(each)[name] for name in counts), *each["positive_bags"].values(), each["negative_bags"]]
        for each in inventories
    ]
    return _aligned(header, rows)


def _bags_heading(rate: str) -> str:
    return "positive_bags" if rate == "grid" else f"bags@{rate}"


def _left_out_text(inventories: Sequence["Inventory"]) -> str:
    lines = [
        f"  {each['sequence']}: {remark}"
        for each in inventories
        for remark in (*(f"{count} frames {cause}" for cause, count in each["left_out"].items()), *each["notes"])
    ]
    return "\n".join(["Left out:", *lines]) if lines else ""


def sets_text(sets: Sequence["SetSummary"]) -> str:
    header = ["replicate", "set", "bags (+/−)", "positive windows", "groups (+/−)", "largest share (+/−)"]
    rows = [
        [
            each.replicate,
            each.set,
            "{}/{}".format(*each.bags),
            "unknown" if each.positive_windows is None else each.positive_windows,
            "{}/{}".format(*each.groups),
            "{:.2f}/{:.2f}".format(*each.largest_share),
        ]
        for each in sets
    ]
    return _aligned(header, rows)


def _aligned(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)
