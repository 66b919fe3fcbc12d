"""Finding the pictures that show the same thing, in time that grows as n log n.

A short descriptor proposes a few neighbours for each picture, and the fine detail of the two decides. Both ignore
size, brightness, contrast, flips and quarter turns. Shapes alone are no evidence: two parts on one conveyor belt
have the same outline.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from hda_mil.sources.thumbnails import SIDE, Thumbnail, thumbnail

_SAME_DETAIL = 0.8  # the correlation from which two pictures are one
_NEAR = 0.5  # the correlation of descriptors from which detail is compared
_TEXTURED_SHARE = 0.05
_FREQUENCIES = 12  # in the descriptor, along each axis
_ROUNDS = 8
_NEIGHBOURS = 2  # tried for each picture in each round
_CELL = 512  # pictures whose descriptors are all compared with each other

Numbers = NDArray[np.intp]
Floats = NDArray[np.float32]


def join_lookalikes(pictures: Sequence[Thumbnail], groups: Numbers, from_video: NDArray[np.bool_]) -> Numbers:
    """`groups`, a number for each picture, with those groups joined that have a picture in common.

    Two pictures that are both `from_video` are not compared: two videos of one camera are still two videos.
    """
    from scipy.cluster.hierarchy import DisjointSet

    textured = np.flatnonzero([_is_textured(picture) for picture in pictures])
    if len(textured) < 2 or from_video[textured].all():
        return groups
    descriptors = np.array([_descriptor(pictures[i]) for i in textured.tolist()])
    joined = DisjointSet(groups.tolist())
    tried: set[tuple[int, int]] = set()
    random = np.random.RandomState(0)
    for _ in range(_ROUNDS):
        for cell in _cells(descriptors, np.arange(len(textured)), random):
            members = textured[cell]
            pairs = members[_nearest_in_other_groups(descriptors[cell], groups[members], from_video[members])]
            for first, second in np.sort(pairs).tolist():
                if (first, second) in tried or joined.connected(groups[first], groups[second]):
                    continue
                tried.add((first, second))
                if detail_correlation(pictures[first], pictures[second]) >= _SAME_DETAIL:
                    joined.merge(groups[first], groups[second])
        groups = np.array([joined[group] for group in groups.tolist()])
    return groups


def detail_correlation(first: Thumbnail, second: Thumbnail) -> float:
    """In the best of the eight ways to flip and turn one of them."""
    detail, other = _detail(first), _detail(second)
    turns = (side[::down, ::across] for side in (other, other.T) for down in (1, -1) for across in (1, -1))
    return max(float(np.vdot(detail, turned)) for turned in turns)


def _is_textured(picture: Thumbnail) -> bool:
    """Plain grounds, ramps and upright edges have no mixed derivative, and would match each other by chance."""
    mixed = np.diff(np.diff(thumbnail(picture, SIDE // 2).astype(int), axis=0), axis=1)
    return bool(np.mean(np.abs(mixed) > 2) >= _TEXTURED_SHARE)


def _detail(picture: Thumbnail) -> Floats:
    """What blurring takes away, with faint texture counting as much as strong edges. Of length 1."""
    levels = picture.astype(np.float32)
    fine = levels - cv2.blur(levels, (5, 5))
    strength = cv2.blur(np.abs(fine), (5, 5))
    return _of_length_one(fine / (strength + 1))


def _descriptor(picture: Thumbnail) -> Floats:
    """Sizes of low cosine frequencies. A flip changes only their signs, and a quarter turn swaps their axes too."""
    levels = cv2.equalizeHist(picture).astype(np.float32)
    frequency = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES)))
    sizes = np.abs(cv2.dct(levels)[:_FREQUENCIES, :_FREQUENCIES]) * frequency  # pictures fall off as 1 / frequency
    sizes = np.sqrt(sizes)
    upper = np.triu_indices(_FREQUENCIES)
    halves = np.maximum(sizes, sizes.T)[upper], np.minimum(sizes, sizes.T)[upper]
    return _of_length_one(np.concatenate([half[1:] - half[1:].mean() for half in halves]))


def _of_length_one(values: NDArray[np.floating]) -> Floats:
    return np.asarray(values / max(float(np.linalg.norm(values)), 1e-6), np.float32)


def _cells(descriptors: Floats, members: Numbers, random: np.random.RandomState) -> Iterator[Numbers]:
    """The members, halved along random directions until they are few. Near descriptors mostly stay together."""
    if len(members) <= _CELL:
        yield members
        return
    direction = np.asarray(random.normal(size=descriptors.shape[1]), np.float32)
    in_order = members[np.argsort(descriptors[members] @ direction, kind="stable")]
    for half in np.array_split(in_order, 2):
        yield from _cells(descriptors, half, random)


def _nearest_in_other_groups(descriptors: Floats, groups: Numbers, from_video: NDArray[np.bool_]) -> Numbers:
    """Pairs of positions, one pair a row."""
    similarity = descriptors @ descriptors.T
    similarity[(groups[:, None] == groups) | (from_video[:, None] & from_video)] = -1
    rows = np.arange(len(groups))
    pairs = []
    for _ in range(_NEIGHBOURS):
        nearest = similarity.argmax(axis=1)
        pairs.append(np.column_stack([rows, nearest])[similarity[rows, nearest] >= _NEAR])
        similarity[rows, nearest] = -1
    return np.concatenate(pairs)
