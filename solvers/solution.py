"""What a planner returns."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

from ..mdp.numbers import Array


@dataclass(frozen=True)
class Solution:
    """Values, one action for each state, and a bound on the values' sup-norm error that includes rounding.

    For a batch the arrays have a leading axis, and the bound holds for every model. `converged` says whether the
    bound met the tolerance; it is true either way. `history` holds the iterates, if they were asked for.
    """

    values: Array
    policy: Array
    error_bound: float
    method: str
    iterations: int
    converged: bool = True
    notes: tuple[str, ...] = ()
    history: tuple[Array, ...] = ()


def bound_text(bound: float) -> str:
    """Two digits, rounded up so that it is still a bound."""
    return f"{float(Context(prec=2, rounding=ROUND_CEILING).create_decimal_from_float(bound)):g}"
