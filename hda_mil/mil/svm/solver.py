"""The SVM dual on a kernel matrix, solved from a given start.

This is libsvm's algorithm (Fan, Chen and Lin, 2005) with its stopping rule. It is here because libsvm can
neither start from the last solution nor work on part of a matrix without a copy, and mi-SVM and MI-SVM solve
a chain of problems that differ in a few labels. With signed coefficients a, the problem is

    maximise  y·a − ½ aᵀKa   subject to  Σa = 0  and  0 ≤ yᵢaᵢ ≤ costᵢ.

Its steps move two coefficients at a time. Where they make slow progress, Newton steps come between them.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from hda_mil.mil.bags import Array
from hda_mil.mil.svm.free_step import free_step
from hda_mil.mil.svm.matrix import Bordered, among, gather, subtract_rows
from hda_mil.system.compiled import compiled

_TOLERANCE = 1e-3
_MAX_STEPS = 10_000_000
_FLAT = np.float32(1e-12)  # the least curvature that a step assumes
_INDEX_BITS = 2**24 - 1
_ROUND = 16  # steps for each active instance, at most, before all are looked at again
_NARROWING = 0.1  # a round also ends when the gap between the gradients is this share of what it was
_ROWS = 2048  # kernel rows that a round may touch
_LARGE = 2048  # instances, past which a round takes only the most promising ones
_LANES = 64
_PATIENCE = 20_000_000  # work before a small problem's first Newton step; pair steps alone solve most such problems


def solve(
    matrix: Array, y: Array, costs: Array, start: Array | None = None, border: Array | None = None
) -> tuple[Array, float, Array]:
    """The coefficients a, the intercept, and Ka. An instance of cost 0 is left out of the fit, but still scored.

    `border` has the rows of any points that follow those of `matrix`.
    """
    K = Bordered(matrix, np.empty((0, len(y)), matrix.dtype) if border is None else border)
    lower, upper = np.where(y < 0, -costs, 0.0), np.where(y > 0, costs, 0.0)
    a = np.zeros(len(y)) if start is None else _balanced(np.clip(start, lower, upper))
    gradient, diagonal = y.astype(np.float64), K.diagonal()
    subtract_rows(gradient, K, a)
    steps, patience = 0, _newton_work(_LANES * 2) if len(y) > _LARGE else _PATIENCE
    while True:
        intercept, converged, taken = _optimise(K, diagonal, a, gradient, lower, upper, patience)
        steps += taken
        if converged or steps > _MAX_STEPS:
            break
        # Newton steps get about as much time as pair steps, so they cost little where they do not help.
        free = np.flatnonzero((lower < a) & (a < upper))
        if len(free) > 2 and _newton_work(len(free)) <= 2 * patience:
            moved = a.copy()
            moved[free] = free_step(among(K, free), a[free], gradient[free], lower[free], upper[free])
            subtract_rows(gradient, K, moved - a)
            a = moved
        patience = _newton_work(len(free))
    if not converged:
        warnings.warn("The SVM did not converge; try a smaller C.", ConvergenceWarning, stacklevel=2)
    return a, intercept, y - gradient


def _newton_work(free: int) -> int:
    """About what a Newton step for so many coefficients costs. A pair step among n instances is n units of work.

    Work is counted and not timed, so that the result does not depend on the machine's load.
    """
    return 200_000 + 20 * free**2 + free**3 // 25


def _balanced(a: Array) -> Array:
    """Scale down the positive or the negative coefficients, whichever outweigh the others, until the sum is 0."""
    above, below = a[a > 0].sum(), -a[a < 0].sum()
    if above != below:
        heavier = a > 0 if above > below else a < 0
        a[heavier] *= min(above, below) / max(above, below)
    return a


@compiled
def _optimise(
    K: Bordered, diagonal: Array, a: Array, gradient: Array, lower: Array, upper: Array, patience: int
) -> tuple[float, bool, int]:
    """Take steps among the instances that can still gain, then look at all of them again.

    It stops at the optimum or after `patience` work, and returns the intercept, whether it converged, and its steps.
    """
    change = np.zeros(len(a))
    steps = work = 0
    while True:
        highest, lowest = _extremes(a, gradient, lower, upper)
        converged = highest - lowest < _TOLERANCE
        if converged or work > patience:
            free = (lower < a) & (a < upper)
            return gradient[free].mean() if free.any() else (highest + lowest) / 2, converged, steps
        active = np.flatnonzero(((a < upper) & (gradient >= lowest)) | ((a > lower) & (gradient <= highest)))
        if len(a) > _LARGE and len(active) > 2 * _LANES:
            active = _most_promising(active, a, gradient, lower, upper)
        moved = a[active]
        gap = max(_NARROWING * (highest - lowest), 0.99 * _TOLERANCE)  # a little stricter, against rounding
        slopes = gradient[active] - lowest
        taken = _take_steps(K, active, diagonal[active], moved, slopes, lower[active], upper[active], gap)
        steps += taken
        work += taken * len(active) + 4 * len(a)
        change[:] = 0
        change[active] = moved - a[active]
        a[active] = moved
        subtract_rows(gradient, K, change)


@compiled
def _most_promising(active: Array, a: Array, gradient: Array, lower: Array, upper: Array) -> Array:
    """The free instances, and some at a bound that gain much by leaving it.

    Those at a bound are dealt into lanes. Each lane gives its best to rise and its best to fall, so nothing is sorted.
    """
    chosen = np.zeros(len(a), np.bool_)
    best, gains = np.full(2 * _LANES, -1), np.full(2 * _LANES, -np.inf)
    for position, t in enumerate(active):
        rises, falls = a[t] < upper[t], a[t] > lower[t]
        lane, gain = 2 * (position % _LANES) + rises, gradient[t] if rises else -gradient[t]
        if rises and falls:
            chosen[t] = True
        elif gain > gains[lane]:
            best[lane], gains[lane] = t, gain
    for t in best:
        if t >= 0:
            chosen[t] = True
    return np.flatnonzero(chosen)


@compiled
def _extremes(a: Array, gradient: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """The highest gradient where a can rise, and the lowest where it can fall. At the optimum they meet."""
    highest, lowest = -np.inf, np.inf
    for t in range(len(a)):
        highest = max(highest, gradient[t] if a[t] < upper[t] else -np.inf)
        lowest = min(lowest, gradient[t] if a[t] > lower[t] else np.inf)
    return highest, lowest


@compiled
def _take_steps(
    K: Bordered, active: Array, diagonal: Array, a: Array, gradient: Array, lower: Array, upper: Array, gap: float
) -> int:
    """Raise the coefficient that gains fastest and lower its best partner, while their gradients differ by `gap`."""
    n, columns = len(active), active.astype(np.uint32)
    budget = _ROUND * n
    rows = np.empty((min(n, _ROWS), n), K.inner.dtype)  # the active part of each row that a step has needed
    slots = np.full(n, -1)
    used = 0
    for step in range(budget):
        if used + 2 > len(rows) < n:
            return step
        best = 0
        for t in range(n):
            best = max(best, _ranked(gradient[t] if a[t] < upper[t] else 0.0, t))
        i = best & _INDEX_BITS
        if slots[i] < 0:
            gather(K, active[i], columns, rows[used])
            slots[i], used = used, used + 1
        row_i, top, own = rows[slots[i]], gradient[i], diagonal[i]
        best = violations = 0
        for t in range(n):
            slope = np.float32(max(top - gradient[t], 0.0) if a[t] > lower[t] else 0.0)
            best = max(best, _ranked(slope * slope / max(own + diagonal[t] - row_i[t] - row_i[t], _FLAT), t))
            violations += int(slope >= gap)
        if not violations or a[i] >= upper[i]:
            return step + 1
        j = best & _INDEX_BITS
        if slots[j] < 0:
            gather(K, active[j], columns, rows[used])
            slots[j], used = used, used + 1
        row_j = rows[slots[j]]
        length = (top - gradient[j]) / max(np.float64(own) + diagonal[j] - 2 * row_i[j], _FLAT)
        length = min(length, upper[i] - a[i], a[j] - lower[j])
        a[i] = upper[i] if length == upper[i] - a[i] else a[i] + length
        a[j] = lower[j] if length == a[j] - lower[j] else a[j] - length
        for t in range(n):
            gradient[t] -= length * (np.float64(row_i[t]) - row_j[t])
    return budget


@compiled
def _ranked(value: float | np.floating[Any], index: int) -> int:
    """An integer that sorts as the value does above 0, with the index in its last bits.

    The largest of these is found with vector instructions, which an argmax over floats is not.
    """
    return int(np.float64(value).view(np.int64)) & ~_INDEX_BITS | index
