"""Q-learning on a given sample path.

`draws` holds a uniform number for each step and pair, which picks that pair's next state. `rates` holds a step size
for each step and pair: a sequence makes the method synchronous, and a 0 leaves a pair alone.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np

from ...mdp import MDP, numbers, operators
from ...mdp.numbers import Array
from ...solvers.learning import loops, replay
from ..language.evaluation import World
from ..language.terms import Domain
from ..language.types import SEQUENCE, TABLE, TABLES
from ..language.vocabulary import MODEL, variable, word
from ._paths import at, batched, evenly, outcome, stacked

variable(
    "draws",
    TABLES,
    Domain.UNIT,
    "a number in [0, 1] for each step and pair, which picks its next state",
    typst="U",
    latex="U",
)
variable(
    "rates",
    TABLES,
    Domain.UNIT,
    "any step size in [0, 1] for each step and pair",
    typst="bold(alpha)",
    latex=r"\vec{\alpha}",
)

_ON_A_PATH = {"reads": MODEL, "cost": 8}


def _next_states(world: World, draws: Array) -> Array:
    """With the steps along the first axis."""
    return world.shared(_sample, draws)


def _sample(world: World, draws: Array) -> Array:
    return outcome(world.mdp.P[:, None], draws).swapaxes(0, 1)


def learn(mdp: MDP, q: Array, path: Iterable[tuple[Array, Array]], value: Callable[[Array], Array]) -> Array:
    """Updates q with each (step sizes, next states) of a path. `value` says what a state is worth under a table."""
    for step, states in path:
        q = loops.td_update(q, step, mdp.R, mdp.gamma[:, None, None], at(*batched(value(q), states)))
    return q


@word(
    "q_learning(q, rates, draws)",
    TABLE,
    "the table after T steps of Q-learning from q",
    typst="Q_(T) ($q; $rates, $draws)",
    latex=r"Q_T\left($q; $rates, $draws\right)",
    **_ON_A_PATH,
)
def q_learning(world: World, q: Array, rates: Array, draws: Array) -> Array:
    return learn(world.mdp, q, zip(rates.swapaxes(0, 1), _next_states(world, draws), strict=True), operators.best)


@word(
    "sarsa(q, pi, rates, draws)",
    TABLE,
    "the table after T steps of SARSA from q, which values the next state by pi's actions",
    typst="Q^($pi)_(T) ($q; $rates, $draws)",
    latex=r"Q^{$pi}_T\left($q; $rates, $draws\right)",
    **_ON_A_PATH,
)
def sarsa(world: World, q: Array, pi: Array, rates: Array, draws: Array) -> Array:
    path = zip(rates.swapaxes(0, 1), _next_states(world, draws), strict=True)
    return learn(world.mdp, q, path, lambda table: operators.mean(table, pi))


@word(
    "drawn(v, draws)",
    TABLES,
    "v at the next state of each step and pair",
    typst="$v (s'_(n) ($draws))",
    latex=r"$v\left(s'_n($draws)\right)",
    reads=("P",),
)
def drawn(world: World, v: Array, draws: Array) -> Array:
    return at(*batched(v, _next_states(world, draws).swapaxes(0, 1)))


def _averages(world: World, rates: Array, draws: Array) -> list[Array]:
    steps = zip(rates.swapaxes(0, 1), draws.swapaxes(0, 1), strict=True)
    return list(accumulate(steps, lambda x, step: x + step[0] * (step[1] - x), initial=0 * draws[:, 0]))


@word(
    "averaged(rates, draws)",
    TABLE,
    "x after T steps of x ← x + rate·(table − x) from 0, for any T tables",
    typst='upright("avg")_(T) ($rates, $draws)',
    latex=r"\mathrm{avg}_T\left($rates, $draws\right)",
)
def averaged(world: World, rates: Array, draws: Array) -> Array:
    return world.shared(_averages, rates, draws)[-1]


@word(
    "averaged_norms(rates, draws)",
    SEQUENCE,
    "the sup norm of that average after each step",
    typst='norm(upright("avg")_(n) ($rates, $draws))_(oo)',
    latex=r"\left\|\mathrm{avg}_n\left($rates, $draws\right)\right\|_\infty",
)
def averaged_norms(world: World, rates: Array, draws: Array) -> Array:
    return stacked([operators.sup_norm(x.reshape(len(x), -1)) for x in world.shared(_averages, rates, draws)[1:]])


@word(
    "action_replay(q, rates, draws)",
    TABLE,
    "the optimal Q-values at the top level of Watkins and Dayan's replay process for that path",
    typst='Q^(*)_("replay") ($q; $rates, $draws)',
    latex=r"Q^{*}_{\mathrm{replay}}\left($q; $rates, $draws\right)",
    reads=MODEL,
    cost=10,
)
def action_replay(world: World, q: Array, rates: Array, draws: Array) -> Array:
    """An action at level n scans its steps from the n-th down, and takes step i with probability αᵢ.

    It then earns the reward and moves to that step's next state, at level i − 1. If it takes none, it earns q.
    Every move goes down, so the levels are solved from the bottom.
    """
    mdp, table, returns = world.mdp, q, []
    for level, states in enumerate(_next_states(world, draws)):
        returns.append(mdp.R + operators.discounted(mdp, at(*batched(operators.best(table), states))))
        table, passed = 0, 1
        for i in range(level, -1, -1):
            table, passed = table + passed * rates[:, i] * returns[i], passed * (1 - rates[:, i])
        table = table + passed * q
    return table


@word(
    "visited(picks)",
    TABLES,
    "at each step, 1 for the pair that picks chooses and 0 for the others",
    typst="bb(1)_(n) ($picks)",
    latex=r"\mathbf{1}_n($picks)",
)
def visited(world: World, picks: Array) -> Array:
    states, actions = world.instance.sizes["S"], world.instance.sizes["A"]
    return numbers.one_hot(evenly(states * actions, picks), states * actions, picks).reshape(*picks.shape, states, -1)


@word(
    "visits(picks)",
    TABLES,
    "how often each pair has been chosen, up to and with each step",
    typst="N_(n) ($picks)",
    latex="N_n($picks)",
)
def visits(world: World, picks: Array) -> Array:
    return np.cumsum(visited(world, picks), axis=1)


@word(
    "replayed(q, picks, draws)",
    TABLE,
    "what the solver `replay` returns in floats for Q-learning with the step size 1/n, on the pairs that picks chooses",
    reads=MODEL,
    cost=100,
)
def replayed(world: World, q: Array, picks: Array, draws: Array) -> Array:
    mdp, steps = world.mdp.to_floats(), np.arange(picks.shape[1])
    chosen, after = evenly(mdp.states * mdp.actions, picks), _next_states(world, draws).swapaxes(0, 1)
    tables = []
    for R, gamma, first, pairs, states in zip(
        *batched(mdp.R, mdp.gamma, numbers.floats(q), chosen, after), strict=True
    ):
        state, action = np.divmod(pairs, mdp.actions)
        rows = np.stack([state, action, R[state, action], states[steps, state, action]], axis=1)
        usable = np.isfinite(first).all() and np.isfinite(rows).all()
        tables.append(replay("q-learning", rows, first, gamma, "1/n").q if usable else first * np.nan)
    if world.instance.is_exact and not np.isfinite(tables).all():
        raise numbers.Undefined("the numbers are too large for floats")
    return numbers.like(tables, q)
