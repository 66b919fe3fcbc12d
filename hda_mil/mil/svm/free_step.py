"""A Newton step for all the free coefficients of an SVM: those that are strictly between their bounds.

The solver moves two coefficients at a time. With a large C and a kernel matrix of low rank, as few features give, it
zigzags for millions of such steps. This step goes to where the zigzag would end.
"""

import numpy as np

from hda_mil.mil.bags import Array
from hda_mil.system.compiled import compiled

_RIDGE = 1e-5  # makes a singular matrix invertible, and outweighs the rounding of single precision


def free_step(K: Array, a: Array, gradient: Array, lower: Array, upper: Array) -> Array:
    """Better coefficients with the same sum, or the same ones. Every argument covers only the free instances."""
    n = len(a)
    system = np.ones((n + 1, n + 1))  # the last row and column keep the sum
    system[:n, :n] = K
    system[range(n), range(n)] += _RIDGE * (np.diag(K) + _RIDGE)
    system[n, n] = 0
    inverse = np.linalg.inv(system)[:n, :n].copy()
    moved = a.copy()
    _walk(inverse, inverse @ (gradient - gradient.mean()), moved, lower, upper)

    # Rounding leaves the sum a little off. The coefficient with the most room takes that up.
    roomiest = np.minimum(moved - lower, upper - moved).argmax()
    moved[roomiest] -= (moved - a).sum()
    change = moved - a
    gains = gradient @ change > change @ K @ change / 2
    return moved if gains and lower[roomiest] <= moved[roomiest] <= upper[roomiest] else a


@compiled
def _walk(inverse: Array, direction: Array, a: Array, lower: Array, upper: Array) -> None:
    """Go towards the optimum. A coefficient that meets its bound stays there, and the others aim anew."""
    n = len(a)
    held = np.zeros(n, np.bool_)
    corrections = np.empty((n, n))  # each held coefficient takes the outer product of one row off the inverse
    for count in range(n - 1):
        length, first = 1.0, -1
        for t in range(n):
            room = (upper[t] if direction[t] > 0 else lower[t]) - a[t]
            if abs(room) < length * abs(direction[t]):
                length, first = room / direction[t], t
        for t in range(n):
            a[t] = min(max(a[t] + length * direction[t], lower[t]), upper[t])
        if first < 0:
            return
        a[first], held[first] = upper[first] if direction[first] > 0 else lower[first], True

        row = corrections[count]
        for t in range(n):
            row[t] = inverse[first, t]
        for earlier in corrections[:count]:
            weight = earlier[first]
            for t in range(n):
                row[t] -= weight * earlier[t]
        pivot, blocked = row[first], direction[first]
        if pivot <= 0:  # by rounding
            return
        for t in range(n):
            direction[t] = 0.0 if held[t] else (1 - length) * (direction[t] - row[t] * blocked / pivot)
            row[t] /= np.sqrt(pivot)
