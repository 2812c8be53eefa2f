"""Each contender goes from plain arrays to the optimal values, with whatever construction that takes."""

from fractions import Fraction
from typing import Any

import mdpsolver
import numpy as np
import stormpy
from models import Model
from quantecon.markov import DiscreteDP
from scipy import sparse

from bellmark.mdp import MDP
from bellmark.solvers import solve

TOLERANCE = 1e-6


def bellmark(model: Model) -> Any:
    solution = solve(MDP(*model), TOLERANCE, exact=model.R.dtype == object)
    assert solution.error_bound <= TOLERANCE
    return solution.values


def numpy_policy_iteration(model: Model) -> Any:
    """On the whole batch at once. Models drop out as they finish."""
    P, R, gamma = model
    values, policy = np.empty(R.shape[:2]), R.argmax(axis=-1)
    unfinished, states = np.arange(len(R)), np.arange(R.shape[1])
    while len(unfinished):
        chosen = unfinished[:, None], states, policy[unfinished]
        v = np.linalg.solve(np.eye(len(states)) - gamma * P[chosen], R[chosen][..., None])[..., 0]
        q = R[unfinished] + gamma * np.einsum("bsat,bt->bsa", P[unfinished], v)
        values[unfinished], policy[unfinished] = v, q.argmax(axis=-1)
        unfinished = unfinished[(q.max(axis=-1) > v + 1e-12).any(axis=-1)]
    return values


def quantecon(model: Model, method: str, **options: Any) -> Any:
    """Its values are within half of `epsilon`. By default it would stop silently after 250 iterations."""
    P, R, gamma = model
    pairs = np.divmod(np.arange(R.size), R.shape[1]) if sparse.issparse(P) else ()
    problem = DiscreteDP(R.ravel() if pairs else R, P, gamma, *pairs)
    return problem.solve(method, epsilon=2 * TOLERANCE, max_iter=10**6, **options).v


def mdpsolver_on_each(batch: Model) -> Any:
    values = []
    for P, R in zip(batch.P.tolist(), batch.R.tolist(), strict=True):
        problem = mdpsolver.model()
        problem.mdp(discount=batch.gamma, rewards=R, tranMatWithZeros=P)
        problem.solve(algorithm="mpi", tolerance=TOLERANCE, parallel=False)
        values.append(problem.getValueVector())
    return values


def storm_sound(model: Model) -> Any:
    """Its precision is relative, which is the same as absolute for values up to 1."""
    P, R, gamma = model
    jumps = sparse.block_array([[gamma * P, np.full((R.size, 1), 1 - gamma)], [None, [[1.0]]]], format="csr").tocoo()
    environment = stormpy.environments.sound()
    environment.solver().min_max().precision = stormpy.Rational(TOLERANCE)
    return _storm(float, jumps.row, jumps.col, jumps.data.tolist(), R, environment)


def storm_exact(model: Model) -> Any:
    P, R, gamma = model
    jumps = np.zeros((R.size + 1, len(R) + 1), dtype=object)
    jumps[:-1, :-1], jumps[:, -1] = gamma * P.reshape(R.size, -1), [1 - gamma] * R.size + [1]
    rational = np.frompyfunc(lambda x: stormpy.Rational(str(x)), 1, 1)
    places = jumps.nonzero()
    values = _storm(
        stormpy.Rational, *places, rational(jumps[places]).tolist(), rational(R), stormpy.environments.exact()
    )
    return [Fraction(str(value)) for value in values]


def _storm(number: type, rows: Any, columns: Any, weights: list[Any], R: Any, environment: Any) -> list[Any]:
    """The most reward before an extra last state is reached. The discount is the chance of not jumping there."""
    states, actions = R.shape
    matrix = stormpy.datastructures.SparseMatrixBuilder[number](
        rows=R.size + 1, columns=states + 1, entries=len(rows), has_custom_row_grouping=True, row_groups=states + 1
    )
    matrix.add_next_values(rows.tolist(), columns.tolist(), weights, list(range(0, R.size + 1, actions)))
    labels = stormpy.models.StateLabeling(states + 1)
    for label, state in (("init", 0), ("end", states)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    rewards = stormpy.models.SparseRewardModel[number](
        optional_state_action_reward_vector=[*R.ravel().tolist(), number(0)]
    )
    components = stormpy.models.SparseModelComponents[number](
        transition_matrix=matrix.build(), state_labeling=labels, reward_models={"reward": rewards}
    )
    question = stormpy.parse_property('Rmax=? [F "end"]')
    result = stormpy.model_checking(stormpy.models.SparseMdp[number](components), question, environment=environment)
    return [result.get_value(state) for state in range(states)]
