"""The compiled pass that clears a large P. Whatever it does not clear, `validation` examines and explains."""

from typing import Any

import numpy as np

from .compilation import DENSE_WORK, Rows, Threads, frozen, kernel, vector_kernel
from .numbers import EPSILON, Array

_UNITS = 2.0**40  # in a probability of 1. Whole units add up exactly, and the rounding of the rest is negligible.


def defect(P: Any) -> float:
    """A bound on how far a row's exact sum is from 1. It is infinite if an entry or an index is not valid."""
    states = P.shape[-1]
    with Threads() as threads:
        if not isinstance(P, np.ndarray):
            return max(threads.spread(P.shape[0], P.size, _sparse_defect, *Rows.of(P), np.uint64(states)))
        rows = frozen(P).reshape(-1, states)
        return max(threads.spread(len(rows), DENSE_WORK * P.size, _dense_defect, rows))


@kernel
def _split(probability: float) -> tuple[float, float]:
    """Whole units, and the rest of one."""
    units = probability * _UNITS
    whole = np.floor(units)
    return whole, abs(units - whole)  # `abs` keeps a reordered sum from taking the difference apart


@kernel
def _miss(whole: float, rest: float, width: int) -> float:
    miss = (abs(whole - _UNITS + rest) * (1 + 2 * EPSILON) + width * EPSILON * rest) / _UNITS
    return miss if miss < 1 else np.inf


@vector_kernel
def _dense_defect(rows: Array, first: int, last: int) -> float:
    """Reads three distant rows at a time, which draws half as much again from memory as one does."""
    worst, third, width = 0.0, (last - first + 2) // 3, rows.shape[1]
    for i in range(first, first + third):
        a, b, c = rows[i], rows[min(i + third, last - 1)], rows[min(i + 2 * third, last - 1)]
        whole_a = whole_b = whole_c = rest_a = rest_b = rest_c = 0.0
        negative = False
        for t in range(width):
            (wa, ra), (wb, rb), (wc, rc) = _split(a[t]), _split(b[t]), _split(c[t])
            whole_a, whole_b, whole_c = whole_a + wa, whole_b + wb, whole_c + wc
            rest_a, rest_b, rest_c = rest_a + ra, rest_b + rb, rest_c + rc
            negative |= (a[t] < 0) | (b[t] < 0) | (c[t] < 0)
        if negative:
            return np.inf
        worst = max(worst, _miss(whole_a, rest_a, width), _miss(whole_b, rest_b, width), _miss(whole_c, rest_c, width))
    return worst


@kernel
def _sparse_defect(starts: Array, columns: Array, weights: Array, states: int, first: int, last: int) -> float:
    worst, faulty = 0.0, False
    for row in range(first, last):
        begin, end = starts[row], starts[row + 1]
        if not begin <= end <= len(weights):
            return np.inf
        whole = rest = 0.0
        for j in range(begin, end):
            units, part = _split(weights[j])
            whole, rest = whole + units, rest + part
            faulty |= weights[j] < 0
        worst = max(worst, _miss(whole, rest, end - begin))
    for j in range(starts[first], starts[last]):
        faulty |= columns[j] >= states
    return np.inf if faulty else worst
