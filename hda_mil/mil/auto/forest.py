"""Extra trees as plain arrays, so that a model file can hold them."""

from typing import Any, NamedTuple, Self

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from hda_mil.mil.bags import Array
from hda_mil.system.compiled import compiled

_MOST_ROWS = 4000  # of each class, in one tree. This bounds the time, and the size of a model.
_TREES_ON_A_SAMPLE = 10
_u: Any = np.uint64  # an unsigned index needs no test for a negative one


class Forest(NamedTuple):
    """The nodes of all trees, one tree after another. Each array but `roots` has an entry for each node."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    """Nodes × 2: where a row goes if its feature is at most the threshold, and where otherwise. A leaf has −1."""
    positive_share: Array

    @classmethod
    def fit(cls, X: Array, positive: Array, trees: int, seed: int) -> Self:
        """Grow the trees of an `ExtraTreesClassifier`: on 0 and 1, squared error splits as Gini's impurity does.

        On a few hundred bags that class spends over half of its time on checks, which it repeats for every tree.
        """
        random = np.random.RandomState(seed)
        grower = ExtraTreeRegressor(max_features="sqrt", random_state=random)
        grown = []
        for number in range(trees):
            if number % _TREES_ON_A_SAMPLE == 0:
                rows = _sample(positive, random)
                by_column, targets = np.asfortranarray(X[rows], np.float32), positive[rows].astype(np.float64)
            with sklearn.config_context(skip_parameter_validation=True):
                grown.append(grower.fit(by_column, targets, check_input=False).tree_)
        sizes = np.array([tree.node_count for tree in grown])
        roots = np.cumsum(sizes) - sizes
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in grown])
        return cls(
            roots=roots,
            feature=np.concatenate([tree.feature for tree in grown]).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in grown]),
            children=np.where(children < 0, -1, children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
            positive_share=np.concatenate([tree.value[:, 0, 0] for tree in grown]).astype(np.float32),
        )

    def score(self, X: Array) -> Array:
        """For each row, the share of the trees that call it positive."""
        self._check(X.shape[1])
        return _walk(np.ascontiguousarray(X, np.float32), *self)

    def _check(self, features: int) -> None:
        """The compiled loop checks no index, and these arrays may have come from a file."""
        nodes = len(self.feature)
        if self.children.shape != (nodes, 2) or not len(self.threshold) == len(self.positive_share) == nodes:
            raise ValueError("a forest's arrays differ in length")
        inner = np.flatnonzero(self.children[:, 0] >= 0)
        is_sound = (
            ((self.roots >= 0) & (self.roots < nodes)).all()
            and ((self.feature[inner] >= 0) & (self.feature[inner] < features)).all()
            and ((self.children[inner] > inner[:, None]) & (self.children[inner] < nodes)).all()
        )
        if not is_sound:
            raise ValueError("a forest's nodes do not form trees")


def _sample(positive: Array, random: np.random.RandomState) -> Array:
    by_class = np.flatnonzero(positive), np.flatnonzero(~positive)
    kept = [rows if len(rows) <= _MOST_ROWS else random.choice(rows, _MOST_ROWS, replace=False) for rows in by_class]
    return np.sort(np.concatenate(kept))


@compiled
def _walk(X: Array, roots: Array, feature: Array, threshold: Array, children: Array, positive_share: Array) -> Array:
    """A row goes down all trees at once, a level at a time, so that no step waits for the one before it."""
    totals = np.zeros(len(X))
    nodes, walking = np.empty(len(roots), np.uint32), np.empty(len(roots), np.uint32)
    for row in range(len(X)):
        count = _u(0)
        for tree in range(len(roots)):
            nodes[tree], walking[count] = roots[tree], tree
            count += _u(children[nodes[tree], 0] >= 0)
        while count:
            before, count = count, _u(0)
            for place in range(before):
                walker = walking[place]
                node = nodes[walker]
                child = np.uint32(children[node, _u(X[row, np.uint32(feature[node])] > threshold[node])])
                nodes[walker], walking[count] = child, walker
                count += _u(children[child, 0] >= 0)  # a tree at its leaf drops out, with no branch to mispredict
        for tree in range(len(roots)):
            totals[row] += positive_share[nodes[tree]]
    return totals / len(roots)
