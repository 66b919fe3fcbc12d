"""Whether a bag's best window touches the object."""

import numpy as np

from hda_mil.formats.bag_data import Array, BagData


def hit_rate(data: BagData, window_scores: Array) -> float | None:
    """The share of positive bags whose best window touches the object. Of equal windows, the first is the best.

    It is None without regions or without scores.
    """
    if data.instance_labels is None or np.isnan(window_scores).any():
        return None
    as_stored = window_scores.astype(np.float32)  # so that window_scores.csv names the same windows
    by_bag = np.split(as_stored, np.cumsum([len(bag) for bag in data.bags[:-1]]))
    hits = np.array([touches[scores.argmax()] for touches, scores in zip(data.instance_labels, by_bag, strict=True)])
    return float(hits[data.labels == 1].mean())


def hit_by_chance(bag_ids: Array, touches: Array) -> float:
    """The hit rate of a window drawn at random. The arguments have an entry for each window of the positive bags."""
    _, bag = np.unique(bag_ids, return_inverse=True)
    return float(np.mean(np.bincount(bag, touches) / np.bincount(bag)))
