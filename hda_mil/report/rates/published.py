"""The figures of Monteiro, Barreto and Gaspar, which stand beside ours only for HDA's own cameras."""

from collections.abc import Iterator

import pandas as pd

from hda_mil.evaluation.findings import Findings
from hda_mil.manifests.index import Index
from hda_mil.report.tables import TitledTable
from hda_mil.sources.readers.hda import PAPER_TEST, PAPER_TRAIN

ALWAYS_NEGATIVE = {"bag": 0.5, "instance": 1 - 192 / 909}

_RATES = [f"Training-{percent}" for percent in (10, 30, 50, 70, 90)]
TABLES = [
    TitledTable(
        "Table 1 as published",
        pd.DataFrame(
            {
                "Set": [*_RATES, "Testing"],
                "Rate": [0.1, 0.3, 0.5, 0.699, 0.899, 0.469],
                "In positive bags": [750, 750, 750, 747, 739, 409],
                "Positive": [75, 225, 375, 522, 664, 192],
                "In negative bags": [750, 750, 750, 750, 750, 500],
                "Total": [1500, 1500, 1500, 1497, 1489, 909],
            }
        ),
    ),
    TitledTable(
        "Table 2 as published",
        pd.DataFrame(
            [
                ("bag", "mi-SVM", 0.680, 0.510, 0.770),
                ("bag", "MI-SVM", 0.600, 0.500, 0.710),
                ("instance", "mi-SVM", 0.878, 0.677, 0.879),
                ("instance", "MI-SVM", 0.804, 0.789, 0.816),
            ],
            columns=["Level", "Method", "Linear", "Polynomial", "RBF"],
        ),
    ),
    TitledTable(
        "Table 3 as published, with the RBF kernel",
        pd.DataFrame(
            [
                ("bag accuracy", "mi-SVM", 0.730, 0.760, 0.790, 0.780, 0.750),
                ("bag accuracy", "MI-SVM", 0.500, 0.500, 0.580, 0.760, 0.750),
                ("instance accuracy", "mi-SVM", 0.882, 0.889, 0.871, 0.882, 0.879),
                ("instance accuracy", "MI-SVM", 0.789, 0.789, 0.795, 0.843, 0.864),
            ],
            columns=["Measure", "Method", *_RATES],
        ),
    ),
]


def is_the_papers_data(index: Index) -> bool:
    source = index.source
    return not index.synthetic and (source.format, source.train, source.test) == ("hda", PAPER_TRAIN, PAPER_TEST)


def differences(findings: Findings, feature_kind: str) -> list[str]:
    """The main ways in which this run's protocol differs from the paper's."""
    return [*_differences_in_bags(findings.index), *_differences_in_learning(findings, feature_kind)]


def _differences_in_bags(index: Index) -> Iterator[str]:
    bags = index.bags
    if index.replicates > 1:
        yield f"There are {index.replicates} draws, where the paper has one."
    yield "The bags are drawn anew, since the paper's own were not published."
    smallest, largest = bags.size_range
    size = f"{smallest}" if smallest == largest else f"{smallest} to {largest}"
    yield f"Bags have {size} windows; the paper's have up to 10."
    if bags.paired and len(bags.rates) > 1:
        yield "All rates share their frames and negative bags."
    if bags.guard_frames > 0:
        yield f"An empty frame gives a negative bag only if no box is within {bags.guard_frames} frames of it."
    if bags.negatives != "empty-frames":
        yield "Negative bags also come from the background of frames that have boxes."
    if bags.spread == "tracks":
        yield "Positive frames are drawn in turn over tracks, not uniformly."
    yield "Negative bags follow the positive bags' split over cameras, as far as the frames allow."


def _differences_in_learning(findings: Findings, feature_kind: str) -> Iterator[str]:
    if feature_kind != "channels":
        yield "The features are not the paper's channels."
    else:
        yield "The 600 rectangles are our own, since the paper gives only their number."
    if len(findings.kernels_tried) > 1:
        yield "Table 3's kernel is chosen by cross-validation; the paper chose it from test scores."
    if "bag-margin" in findings.methods:
        yield "MI-SVM starts from each bag's mean in kernel space, except where it is called classic."
