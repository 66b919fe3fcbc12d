"""The figures of Monteiro, Barreto and Gaspar, which stand beside ours only for HDA's own cameras."""

import pandas as pd

from hda_mil.evaluation.tables import Table
from hda_mil.manifests.index import Index
from hda_mil.report.evidence import Evidence
from hda_mil.sources.readers.hda import PAPER_TEST, PAPER_TRAIN

ALWAYS_NEGATIVE = {"bag": 0.5, "instance": 1 - 192 / 909}

_RATES = [f"Training-{percent}" for percent in (10, 30, 50, 70, 90)]
TABLES = [
    Table(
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
    Table(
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
    Table(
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


def differences(evidence: Evidence) -> list[str]:
    """The main ways in which this run's protocol differs from the paper's."""
    index, bags = evidence.index, evidence.index.bags
    smallest, largest = bags.size_range
    size = f"{smallest}" if smallest == largest else f"{smallest} to {largest}"
    from_empty_frames = bags.negatives == "empty-frames"
    kernels = evidence.tables["selection"].kernel
    possible = {
        f"There are {index.replicates} draws, where the paper has one.": index.replicates > 1,
        "The bags are drawn anew, since the paper's own were not published.": True,
        f"Bags have {size} windows; the paper's have up to 10.": True,
        "All rates share their frames and negative bags.": bags.paired and len(bags.rates) > 1,
        f"An empty frame gives a negative bag only if no box is within {bags.guard_frames} frames of it.": (
            bags.guard_frames > 0
        ),
        "Negative bags also come from the background of frames that have boxes.": not from_empty_frames,
        "Positive frames are drawn in turn over tracks, not uniformly.": bags.spread == "tracks",
        "Negative bags follow the positive bags' split over cameras, as far as the frames allow.": True,
        "The 600 rectangles are our own, since the paper gives only their number.": not evidence.own_features,
        "The features are the user's own, in place of the paper's channels.": evidence.own_features,
        "Table 3's kernel is chosen by cross-validation; the paper chose it from test scores.": (
            kernels[kernels != ""].nunique() > 1
        ),
        "MI-SVM starts from each bag's mean in kernel space, except where it is called classic.": (
            "bag-margin" in evidence.methods
        ),
    }
    return [text for text, applies in possible.items() if applies]
