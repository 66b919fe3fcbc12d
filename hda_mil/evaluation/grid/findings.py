"""The findings of a study of grid bags: every number that its report shows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hda_mil.evaluation.findings import Findings, compute_findings
from hda_mil.evaluation.grid.estimates import MethodEstimates, estimate_method
from hda_mil.evaluation.grid.examples import Examples, choose_examples
from hda_mil.evaluation.grid.overview import Overview, compute_overview
from hda_mil.evaluation.grid.scored_bags import scored_bags
from hda_mil.evaluation.grid.verdict import GridVerdict, grid_verdict
from hda_mil.evaluation.stored import StoredStudy

_SHARE_EDGES = (0.0, 0.05, 0.1, 0.25, 0.5, 1.0)


class ShareBin(NamedTuple):
    """The positive test bags, of all replicates, in which a similar share of the windows touch the object."""

    above: float
    """The first bin also holds a share of 0."""
    up_to: float
    bags: int
    hit_by_chance: float
    recall: dict[str, float]
    """By method."""
    hit: dict[str, float]
    """By method, for those that score windows."""


@dataclass(frozen=True)
class GridFindings:
    general: Findings
    verdict: GridVerdict
    overview: Overview
    has_regions: bool
    methods: list[MethodEstimates]
    chance: dict[str, float]
    """By metric, for those that have one: any recall or specificity can be had by guessing."""
    by_share: list[ShareBin]
    """The bins that hold any bags. There are none without regions."""
    examples: Examples


def compute_grid_findings(study: StoredStudy) -> GridFindings:
    general = compute_findings(study)
    overview = compute_overview(study.tables["sets"], study.tables["results"])
    bags = scored_bags(study)
    chance = {"auc": 0.5, "accuracy": general.chance["bag", "accuracy"], "balanced_accuracy": 0.5}
    if overview.hit_by_chance is not None:
        chance["hit"] = overview.hit_by_chance
    return GridFindings(
        general=general,
        verdict=grid_verdict(study),
        overview=overview,
        has_regions=study.has_regions,
        methods=[estimate_method(rows, study.units) for _, rows in bags.groupby("method", sort=False)],
        chance=chance,
        by_share=_by_share(bags[bags.label == 1]) if study.has_regions else [],
        examples=choose_examples(bags, study.test_windows),
    )


def _by_share(positive: pd.DataFrame) -> list[ShareBin]:
    numbers = np.searchsorted(_SHARE_EDGES[1:], positive.share)
    bins = []
    for number in np.unique(numbers):
        rows = positive[numbers == number]
        distinct = rows.drop_duplicates(["replicate", "bag_id"])
        by_method = rows.groupby("method", sort=False)
        bins.append(
            ShareBin(
                above=_SHARE_EDGES[number],
                up_to=_SHARE_EDGES[number + 1],
                bags=len(distinct),
                hit_by_chance=distinct.share.mean(),
                recall={str(method): value for method, value in by_method.predicted.mean().items()},
                hit={str(method): value for method, value in by_method.hit.mean().dropna().items()},
            )
        )
    return bins
