"""Checks that arrays describe an MDP. Errors name the state and the action."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import numbers
from .compilation import worth_compiling
from .errors import ModelError
from .numbers import EPSILON, Array

ROUNDING_LIMIT = 1.001e-3  # the furthest that a row may miss 1 and be normalised, as 0.333 + 0.333 + 0.333 does

Place = Callable[[int], str]  # names the state and action of a row of P, counted over the whole batch


def check_shapes(P: Any, R: Array, gamma: Array) -> None:
    if R.ndim not in (2, 3) or R.size == 0:
        raise ModelError(f"R must have the shape (S, A), or (B, S, A) for a batch, not {R.shape}")
    states, actions = R.shape[-2:]
    expected = (*R.shape, states) if isinstance(P, np.ndarray) else (states * actions, states)
    if P.shape != expected or (R.ndim == 3 and not isinstance(P, np.ndarray)):
        raise ModelError(
            f"P has the shape {P.shape}, which does not fit R's {R.shape}: "
            "P is (S, A, S), a batch (B, S, A, S), or sparse (S*A, S)"
        )
    if gamma.shape not in ((), R.shape[:-2]):
        raise ModelError(f"gamma must be one number, or one for each model of a batch, not of shape {gamma.shape}")


def check_structure(*matrices: Any) -> None:
    """scipy trusts a compressed matrix's indices when it converts one, and would read outside its arrays."""
    for matrix in (each for each in matrices if hasattr(each, "check_format")):
        try:
            copy.copy(matrix).check_format(full_check=True)
        except ValueError as error:
            raise ModelError(f"a sparse matrix is malformed: {error}") from error


def check_discount(gamma: Array) -> None:
    for extreme in (gamma.min(), gamma.max()) if gamma.ndim else (gamma.item(),):
        if not 0 <= extreme <= 1:
            raise ModelError(f"the discount gamma must lie in [0, 1], not {extreme}")


def check_rewards(R: Array, place: Place) -> None:
    if not numbers.is_exact(R) and np.count_nonzero(np.isfinite(R)) < R.size:
        row = int(np.argmin(np.isfinite(R)))
        raise ModelError(f"the reward of {place(row)} is {R.flat[row]}")


class Stochastic(NamedTuple):
    """P with rows that sum to 1, and a note if any had to be normalised.

    In floats, `defect` bounds how far a row's exact sum is from 1.
    """

    P: Any
    defect: float | None
    note: str | None = None


def stochastic(P: Any, place: Place) -> Stochastic:
    """P is copied only if it must be normalised."""
    dense = isinstance(P, np.ndarray)
    if not dense and not (P.indptr[0] == 0 and P.indptr[-1] <= len(P.data) == len(P.indices)):
        raise ModelError("the row pointers of the sparse P do not fit its entries")
    rounding = 0 if numbers.is_exact(P) else row_width(P) * EPSILON
    if (defect := _scanned_defect(P)) <= rounding:
        return Stochastic(P, defect)
    if not dense:
        _check_indices(P, place)
    _check_entries(P, place)
    sums = _row_sums(P)
    misses = abs(sums - 1)
    worst = int(misses.argmax())
    if misses[worst] <= rounding:
        return Stochastic(P, float(misses[worst]) + 0.51 * rounding if rounding else None)
    if not misses[worst] <= numbers.like(ROUNDING_LIMIT, misses).item():
        total = float(sums[worst]) if sums[worst] < 10**300 else np.inf
        raise ModelError(f"the probabilities of {place(worst)} sum to {total:.10g}, not 1")
    inexact = np.count_nonzero(misses > rounding)
    note = f"{inexact} of {misses.size} rows of P missed 1 by up to {float(misses[worst]):.1e} and were normalised."
    P = P / sums.reshape(*P.shape[:-1], 1) if dense else P.multiply(1 / sums[:, None]).tocsr()
    return Stochastic(P, min(1.5 * rounding, _scanned_defect(P)) if rounding else None, note)


def _row_sums(P: Any) -> Array:
    if not isinstance(P, np.ndarray):
        return P @ np.ones(P.shape[1])
    return numbers.total(P.reshape(-1, P.shape[-1]) if P.flags.c_contiguous else P).ravel()


def row_width(P: Any) -> int:
    """The most entries that a row stores, which bounds the rounding error of a sum over it."""
    return P.shape[-1] if isinstance(P, np.ndarray) else int(np.diff(P.indptr).max())


def _scanned_defect(P: Any) -> float:
    """From the compiled pass, which measures it to the last bit. It is infinite where that pass does not apply."""
    if numbers.is_exact(P) or not worth_compiling(P):
        return np.inf
    if isinstance(P, np.ndarray) and not P.flags.c_contiguous:
        P = P.swapaxes(-2, -3)  # the order of the rows does not matter, and P is often a view of P[a, s, s']
        if not P.flags.c_contiguous:
            return np.inf
    from . import row_scan

    return row_scan.defect(P)


def _row_of(P: Any, position: int) -> int:
    if isinstance(P, np.ndarray):
        return position // P.shape[-1]
    return int(np.searchsorted(P.indptr, position, side="right")) - 1


def _check_indices(P: Any, place: Place) -> None:
    """scipy trusts a CSR matrix's indices, and would read outside its arrays."""
    if (np.diff(P.indptr) < 0).any():
        raise ModelError("the row pointers of the sparse P must never fall")
    columns = P.indices[: P.nnz]
    if columns.size and not 0 <= columns.min() <= columns.max() < P.shape[1]:
        position = int(np.argmax((columns < 0) | (columns >= P.shape[1])))
        raise ModelError(f"{place(_row_of(P, position))} leads to state {columns[position]}, which does not exist")


def _check_entries(P: Any, place: Place) -> None:
    entries = P if isinstance(P, np.ndarray) else P.data[: P.nnz]
    if entries.size and not entries.min() >= 0:
        position = int(np.argmin(entries >= 0))
        raise ModelError(f"{place(_row_of(P, position))} has the probability {entries.flat[position]}")
