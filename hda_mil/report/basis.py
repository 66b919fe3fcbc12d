"""What the intervals rest on, and so what they hold for, in words."""

from collections.abc import Iterator

import pandas as pd

from hda_mil.evaluation.intervals import FEWEST_CLUSTERS
from hda_mil.report.evidence import Evidence


def interval_note(evidence: Evidence) -> str:
    return " ".join([*_origins(evidence.bags), *_units(evidence)])


def _origins(bags: pd.DataFrame) -> Iterator[str]:
    positive, negative = bags[bags.bag_label == 1], bags[bags.bag_label == 0]
    yield f"Testing’s positive bags come from {_count(positive)}, and its negative bags from {_count(negative)}."
    if shared := len(set(positive.episode) & set(negative.episode)):
        yield f"Both classes draw on {shared} of these."
    if bags.in_video.any():
        yield "An episode is a stretch of video that its tracks tie together, or a run of empty frames."
    if _has_groups(positive) or _has_groups(negative):
        yield "A group is a picture with its copies, or the pictures from one video."


def _count(bags: pd.DataFrame) -> str:
    """Such as "2 episodes", or "3 groups of 9 pictures in all"."""
    video, stills = bags[bags.in_video], bags[~bags.in_video]
    counts = []
    if len(video):
        counts.append(_plural(video.episode.nunique(), "episode"))
    if _has_groups(stills):
        counts.append(f"{_plural(stills.episode.nunique(), 'group')} of {_pictures(stills)} pictures in all")
    elif len(stills):
        counts.append(_plural(_pictures(stills), "picture"))
    return " and ".join(counts)


def _units(evidence: Evidence) -> Iterator[str]:
    bags, (cluster, is_cut, clusters) = evidence.bags, evidence.units
    if not clusters.are_enough:
        yield f"That is too few for an interval, which needs {FEWEST_CLUSTERS} units in each class, so none is given."
        return
    if is_cut.any():
        episodes, blocks = bags.episode[is_cut].nunique(), len(set(cluster[is_cut]))
        yield (
            f"A class has too few episodes, or one that is too large, so {episodes} of them had to be cut into "
            f"{blocks} blocks of time, which are among the {cluster.max() + 1} units of the intervals. Blocks are not "
            "independent: the intervals hold for the frames of these recordings only, and not for other people, "
            "scenes or times."
        )
    else:
        yield "Each is one unit of the intervals."
    if evidence.index.replicates == 1:
        yield "With one replicate, the intervals and the trends leave out the luck of the training draw."


def _has_groups(bags: pd.DataFrame) -> bool:
    stills = bags[~bags.in_video]
    return stills.episode.nunique() < _pictures(stills)


def _pictures(bags: pd.DataFrame) -> int:
    return len(bags.drop_duplicates(["sequence", "frame"]))


def _plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
