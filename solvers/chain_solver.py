"""Policy iteration on a large model, where a sparse factorisation can fill in without limit."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..mdp import MDP
from ..mdp.numbers import EPSILON, Array
from ..mdp.validation import row_width
from .certificate import OPTIMALITY, Step, rows_of, sup_norm

# Incomplete factorisations, as the size below which an entry is dropped and the most fill. The first is none at all,
# which serves chains that mix quickly. The second serves nearly deterministic ones, and the last two serve grids.
_FACTORISATIONS = (None, (3e-2, 5), (1e-4, 10), (1e-10, 40))
# The matrix is diagonally dominant, and pivoting would spoil that.
_UNPIVOTED: Any = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}, "relax": 1, "panel_size": 1}
_ITERATIONS = 60
_ACCURACY = 1e-8
_MOST_IDLE_EVALUATIONS = 4  # in a row, that neither raise the values nor lower the residual


class ChainSolver:
    """Solves sparse systems by BiCGSTAB, with the cheapest preconditioner that has not yet failed on this model."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.failures = mdp, 0

    def discounted_sum(self, chain: Any, y: Array) -> Array:
        """About (I − γ chain)⁻¹ y. At worst it is y, the first term of that series."""
        if not self.mdp.is_sparse:
            matrix = chain * -self.mdp.gamma
            matrix.flat[:: len(y) + 1] += 1
            return np.linalg.solve(matrix, y)
        from scipy import sparse
        from scipy.sparse.linalg import LinearOperator, bicgstab, spilu

        matrix, size = sparse.eye_array(len(y)) - float(self.mdp.gamma) * chain, abs(y).max() or 1
        while True:
            inverse: Any = None
            if settings := _FACTORISATIONS[self.failures]:
                inverse = LinearOperator(matrix.shape, spilu(matrix.tocsc(), *settings, **_UNPIVOTED).solve)
            x = bicgstab(matrix, y / size, rtol=_ACCURACY, maxiter=_ITERATIONS, M=inverse)[0]
            miss = abs(matrix @ x - y / size).max()
            if miss < 1000 * _ACCURACY or self.failures == len(_FACTORISATIONS) - 1:
                return size * x if miss < 1 else y
            self.failures += 1


def policy_rows(mdp: MDP, policy: Array) -> tuple[Array, Array]:
    """The chain and the rewards of a policy that is one action for each state."""
    pairs = rows_of(policy, mdp.actions)
    return mdp.P[pairs] if mdp.is_sparse else mdp.P.reshape(-1, mdp.states).take(pairs, axis=0), mdp.R.take(pairs)


def policy_steps(
    mdp: MDP, step: Step, method: str, lookahead: Callable[[Step], Step | None] = lambda step: step
) -> Iterator[Step]:
    """Policy iteration, whose speed does not depend on the horizon. It ends where `lookahead` gives no step.

    Plain policy iteration moves a reward one state along a chain for each evaluation. `lookahead` moves it further.
    """
    solver, settled, idle, highest, smallest = ChainSolver(mdp), 0, 0, -math.inf, math.inf
    while True:
        correction = solver.discounted_sum(policy_rows(mdp, step.policy)[0], step.backed_up - step.v)
        yield (step := OPTIMALITY.step(mdp, step.v + correction, method))
        total, residual = step.v.sum(), sup_norm(step.backed_up - step.v)
        idle = 0 if total > highest or residual < smallest else idle + 1
        highest, smallest, settled = max(highest, total), min(smallest, residual), settled + is_settled(mdp, step)
        if settled > 2 or idle > _MOST_IDLE_EVALUATIONS or (ahead := lookahead(step)) is None:
            return
        step = ahead


def is_settled(mdp: MDP, step: Step) -> bool:
    """Whether rounding alone could account for the residual."""
    return sup_norm(step.backed_up - step.v) <= 2 * (row_width(mdp.P) + 4) * EPSILON * sup_norm(step.v)
