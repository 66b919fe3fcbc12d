"""Finding the pictures that show the same thing, in time that grows as n log n.

A short descriptor proposes a few neighbours for each picture, and a closer comparison decides.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from hda_mil.sources.copies.likeness import Floats, of_length_one
from hda_mil.sources.thumbnails import Thumbnail

_NEAR = 0.5  # the correlation of descriptors from which detail is compared
_FREQUENCIES = 8  # in the descriptor, along each axis
_ROUNDS = 8
_NEIGHBOURS = 3  # tried for each picture in each round
_CELL = 512  # pictures whose descriptors are all compared with each other

Numbers = NDArray[np.intp]


def join_lookalikes(
    described: Mapping[int, Floats], are_one: Callable[[int, int], bool], groups: Numbers, from_video: NDArray[np.bool_]
) -> Numbers:
    """`groups`, a number for each picture, with those groups joined that have a picture in common.

    Only the pictures with a descriptor in `described` take part, and `are_one` decides for a pair of them. Two that
    are both `from_video` are not compared: two videos of one camera are still two videos.
    """
    from scipy.cluster.hierarchy import DisjointSet

    numbers = np.array(list(described), np.intp)
    if len(numbers) < 2 or from_video[numbers].all():
        return groups
    descriptors = np.array(list(described.values()))
    joined = DisjointSet(groups.tolist())
    misses: defaultdict[int, dict[int, float]] = defaultdict(dict)  # each picture's false neighbours, and how near
    random = np.random.RandomState(0)
    for _ in range(_ROUNDS):
        for cell in _cells(descriptors, np.arange(len(numbers)), random):
            members = numbers[cell]
            for first, second, nearness in _neighbours(members, descriptors[cell], groups, from_video):
                nearer_misses = sum(earlier > nearness for earlier in misses[first].values())
                is_hopeless = second in misses[first] or nearer_misses >= _NEIGHBOURS
                if is_hopeless or joined.connected(groups[first], groups[second]):
                    continue
                if are_one(first, second):
                    joined.merge(groups[first], groups[second])
                else:
                    misses[first][second] = misses[second][first] = nearness
        groups = np.array([joined[group] for group in groups.tolist()])
    return groups


def describe(picture: Thumbnail) -> Floats:
    """Sizes of low cosine frequencies. A flip changes only their signs, and a quarter turn swaps their axes too."""
    levels = cv2.equalizeHist(picture).astype(np.float32)
    frequency = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES)))
    sizes = np.abs(cv2.dct(levels)[:_FREQUENCIES, :_FREQUENCIES]) * frequency  # pictures fall off as 1 / frequency
    sizes = np.sqrt(sizes)
    upper = np.triu_indices(_FREQUENCIES)
    halves = np.maximum(sizes, sizes.T)[upper], np.minimum(sizes, sizes.T)[upper]
    return of_length_one(np.concatenate([half[1:] - half[1:].mean() for half in halves]))


def _cells(descriptors: Floats, members: Numbers, random: np.random.RandomState) -> Iterator[Numbers]:
    """The members, halved along random directions until they are few. Near descriptors mostly stay together."""
    if len(members) <= _CELL:
        yield members
        return
    direction = np.asarray(random.normal(size=descriptors.shape[1]), np.float32)
    in_order = members[np.argsort(descriptors[members] @ direction, kind="stable")]
    for half in np.array_split(in_order, 2):
        yield from _cells(descriptors, half, random)


def _neighbours(
    members: Numbers, descriptors: Floats, groups: Numbers, from_video: NDArray[np.bool_]
) -> Iterator[tuple[int, int, float]]:
    """Each member with its nearest ones in other groups, and the correlation of their descriptors."""
    nearness = descriptors @ descriptors.T
    nearness[groups[members, None] == groups[members]] = -1
    nearness[from_video[members, None] & from_video[members]] = -1
    for _ in range(_NEIGHBOURS):
        for row, column in enumerate(nearness.argmax(axis=1)):
            if nearness[row, column] >= _NEAR:
                yield int(members[row]), int(members[column]), float(nearness[row, column])
            nearness[row, column] = -1
