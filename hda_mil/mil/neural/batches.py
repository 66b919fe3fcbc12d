"""Which bags go through a network together, and in what order their instances stand."""

from collections.abc import Callable, Iterator

import numpy as np

from hda_mil.mil.bags import Array, Bags

Padding = Callable[[Array], Array]
"""From the sizes of some bags to the lengths to which a network lets them be padded."""

_MAX_INSTANCES = 4096  # in one pass through the network, unless a single bag has more
_SMALL_BAG = 16  # below this, padding costs less than another pass


def no_padding(sizes: Array) -> Array:
    """For any network: only bags of one size share a pass."""
    return sizes


def to_similar_bags(sizes: Array) -> Array:
    """For a network that obeys a mask: pad to the largest bag between the same two powers of two."""
    octaves = np.ceil(np.log2(np.maximum(sizes, _SMALL_BAG))).astype(int)
    largest = np.zeros(octaves.max() + 1, int)
    np.maximum.at(largest, octaves, sizes)
    return largest[octaves]


def to_squares(sizes: Array) -> Array:
    """For TransMIL, which itself repeats a bag's first instances until they fill a square."""
    return np.ceil(np.sqrt(sizes)).astype(int) ** 2


def passes(
    bags: Bags, chosen: Array, padding: Padding, shuffler: np.random.Generator | None = None
) -> Iterator[tuple[Array, Array, Array]]:
    """Cut the chosen bags into passes. Yield each one's bags, its rows of `bags.X`, and which rows are not padding.

    A bag is padded with its own instances, so that no maximum over the bag changes. With a `shuffler`, its instances
    come in a random order.
    """
    lengths = padding(bags.sizes[chosen])
    for length in np.unique(lengths):
        alike = chosen[lengths == length]
        places = np.arange(length)
        count = max(1, _MAX_INSTANCES // length)
        for start in range(0, len(alike), count):
            members = alike[start : start + count]
            sizes = bags.sizes[members, None]
            instances, is_real = places % sizes, places < sizes
            if shuffler is not None:
                order = np.where(is_real, shuffler.random(is_real.shape), np.inf).argsort(axis=1)
                instances = np.take_along_axis(order, instances, axis=1)
            yield members, bags.starts[members, None] + instances, is_real


def balanced_batches(indices: Array, positive: Array, batch_size: int, random: np.random.Generator) -> list[Array]:
    """One epoch: as many bags as `indices` has, from the two classes in turn. The rarer class is repeated."""
    half = (len(indices) + 1) // 2
    classes = indices[positive[indices]], indices[~positive[indices]]
    drawn = np.column_stack([np.resize(random.permutation(members), half) for members in classes]).ravel()
    return np.array_split(drawn, np.ceil(len(drawn) / batch_size))


def canonical_order(bags: Bags) -> Array:
    """The rows of `bags.X`, sorted within each bag by their values, so that the order given makes no difference."""
    orders = []
    for start, bag in zip(bags.starts, bags, strict=True):
        big_endian = np.ascontiguousarray(bag, ">f4")  # so that rounding seldom changes the order of the bytes
        rows = big_endian.view(f"V{big_endian[0].nbytes}").ravel()
        orders.append(start + np.argsort(rows))
    return np.concatenate(orders)
