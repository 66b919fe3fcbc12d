"""The findings that any study has, with or without rates."""

from dataclasses import dataclass

import pandas as pd

from hda_mil.evaluation.examples import examples_of_both_classes
from hda_mil.evaluation.flags import Flag, find_flags
from hda_mil.evaluation.stored import StoredStudy
from hda_mil.evaluation.unit_counts import UnitCounts, count_units
from hda_mil.manifests.index import Index


@dataclass(frozen=True)
class Findings:
    index: Index
    """How the bags were made."""
    methods: list[str]
    kernels_tried: set[str]
    """Those that cross-validation chose among."""
    units: UnitCounts
    always_negative: dict[str, float]
    """By level, the accuracy on Testing of always answering "negative"."""
    chance: dict[tuple[str, str], float]
    """By level and metric, the score of always naming the larger class."""
    flags: list[Flag]
    example_bags: list[pd.DataFrame]
    """Training bags of the first replicate, each as its rows of the manifest."""


def compute_findings(study: StoredStudy) -> Findings:
    results = study.tables["results"]
    positive_shares = {"bag": study.test_bags.bag_label.mean()}
    if study.has_regions:
        positive_shares["instance"] = study.test_windows.instance_label.mean()
    chance = {}
    for level, share in positive_shares.items():
        chance[level, "accuracy"] = max(share, 1 - share)
        chance[level, "auc"] = 0.5
    return Findings(
        index=study.index,
        methods=list(results.method.unique()),
        kernels_tried=set(study.tables["selection"].kernel) - {""},
        units=count_units(study.test_bags, study.units),
        always_negative={level: 1 - share for level, share in positive_shares.items()},
        chance=chance,
        flags=find_flags(results, study.tables["models"]),
        example_bags=examples_of_both_classes(study.training_windows),
    )
