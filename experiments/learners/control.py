"""The learners of Q-values, measured against Q*."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ... import solvers
from ...mdp import MDP, numbers, operators
from ...solvers.learning.approximation import LINEAR_STEP_SIZE, NEURAL_STEP_SIZE
from ...solvers.learning.job import STEP_SIZE
from ...solvers.learning.simulator import behaviour
from ...solvers.schedule import schedule
from ...theory.schedules.recursions import Setting, sandwich_bound
from ..algorithms import Curve, algorithm
from ._truth import (
    IN_THE_LIMIT,
    LIKELY,
    RISK,
    Target,
    has_limit,
    keeps_visiting,
    noting,
    noting_steps,
    optimal_values,
    reachable,
    setting_of,
    values_of,
    watched,
)


def _target(mdp: MDP, everywhere: bool = False) -> Target:
    states = np.ones(mdp.states, dtype=bool) if everywhere else reachable(mdp, behaviour(mdp))
    return Target(operators.q_values(mdp, optimal_values(mdp)), states)


def _setting(mdp: MDP, target: Target, step_size: str) -> Setting | None:
    return setting_of(mdp, target, step_size, float(mdp.gamma) * np.ptp(operators.best(target.truth)))


def _curve(
    mdp: MDP,
    steps: int,
    runs: int,
    learner: Callable[..., solvers.Learned],
    target: Target | None = None,
    setting: Setting | None = None,
) -> Curve:
    target = target or _target(mdp)
    values, (run, fields) = operators.best(target.truth), watched(mdp, target, steps, runs, learner, setting)
    curve = Curve(**fields, measure="largest error in Q", truth=values, q=run.q[0], policy=run.policy[0])
    if mdp.gamma == 1 or not np.isfinite(curve.values).all():
        return curve
    loss = (values - values_of(mdp, numbers.one_hot(curve.policy, mdp.actions, values)))[target.states].max()
    outcome = "is optimal" if loss <= 1e-7 * max(1, abs(values).max()) else f"loses up to {loss:.3g}"
    return noting(curve, f"The first run's greedy policy {outcome}.")


def _on_policy_curve(
    mdp: MDP, steps: int, runs: int, seed: int, step_size: str, solver: Callable[..., solvers.Learned], **settings: Any
) -> Curve:
    """With the bound of the claim sarsa-bias. It is on the limit, and needs a constant ε and endless visits."""
    target, chance = _target(mdp), schedule(settings["epsilon"]).tree
    curve = _curve(mdp, steps, runs, partial(solver, mdp, steps, step_size, seed, **settings), target)
    if not (isinstance(chance, Fraction) and chance > 0 and mdp.gamma < 1 and has_limit(step_size)):
        return noting_steps(curve, step_size)
    if not keeps_visiting(mdp, target.states, settings["restart"]):
        return noting(curve, "A run may leave some states for good, so there is no bound. Restarts prevent that.")
    regret = (curve.truth - operators.mean(operators.q_values(mdp, curve.truth), behaviour(mdp))).max()
    bias = mdp.gamma * float(chance) * regret / (1 - mdp.gamma)
    return replace(curve, bound=np.full(len(curve.times), bias), bound_label=IN_THE_LIMIT)


@algorithm("q-learning")
def q_learning(
    mdp: MDP, steps: int, runs: int, seed: int, step_size: str = STEP_SIZE, epsilon: str = "1", restart: float = 0.0
) -> Curve:
    """Q-learning along one trajectory, with uniform or ε-greedy actions."""
    settings = {"epsilon": None if schedule(epsilon).tree == 1 else epsilon, "restart": restart}
    target = _target(mdp)
    learner = partial(solvers.q_learning, mdp, steps, step_size, seed, **settings)
    return noting_steps(_curve(mdp, steps, runs, learner, target, _setting(mdp, target, step_size)), step_size)


@algorithm("synchronous-q-learning", steps=10_000, unit="sweeps")
def synchronous_q_learning(mdp: MDP, steps: int, runs: int, seed: int, step_size: str = STEP_SIZE) -> Curve:
    """Q-learning with a fresh sample of every pair in each sweep."""
    target, learner = (
        _target(mdp, everywhere=True),
        partial(solvers.synchronous_q_learning, mdp, steps, step_size, seed),
    )
    curve = _curve(mdp, steps, runs, learner, target)
    if setting := _setting(mdp, target, step_size):
        curve = replace(curve, bound=sandwich_bound(setting, np.array(curve.times)), bound_label=LIKELY)
    return noting_steps(curve, step_size)


@algorithm("sarsa")
def sarsa(
    mdp: MDP, steps: int, runs: int, seed: int, step_size: str = STEP_SIZE, epsilon: str = "0.1", restart: float = 0.0
) -> Curve:
    """SARSA with ε-greedy actions."""
    return _on_policy_curve(mdp, steps, runs, seed, step_size, solvers.sarsa, epsilon=epsilon, restart=restart)


@algorithm("epsilon-greedy-policy-iteration")
def policy_iteration(
    mdp: MDP,
    steps: int,
    runs: int,
    seed: int,
    step_size: str = STEP_SIZE,
    epsilon: str = "0.1",
    period: int = 1_000,
    restart: float = 0.0,
) -> Curve:
    """SARSA on a fixed policy, which becomes ε-greedy again after each period."""
    settings = {"epsilon": epsilon, "period": period, "restart": restart}
    return _on_policy_curve(mdp, steps, runs, seed, step_size, solvers.epsilon_greedy_policy_iteration, **settings)


@algorithm("r-max", runs=4)
def r_max(mdp: MDP, steps: int, runs: int, seed: int, samples: int = 100, restart: float = 0.0) -> Curve:
    """Estimates the model, and explores by optimism about what is still unknown."""
    target, gamma = _target(mdp), float(mdp.gamma)
    curve = _curve(mdp, steps, runs, partial(solvers.r_max, mdp, steps, samples, seed, restart=restart), target)
    if not (curve.visits[:, target.entries(mdp)] >= samples).all():
        return noting(curve, "Some states are still unknown, and keep their optimistic values.")
    noise = gamma * np.ptp(curve.truth) * np.sqrt(np.log(2 * mdp.R.size / RISK) / (2 * samples))
    return replace(curve, bound=np.full(len(curve.times), noise / (1 - gamma)), bound_label=f"final {LIKELY}")


@algorithm("linear-q-learning")
def linear_q_learning(
    mdp: MDP,
    steps: int,
    runs: int,
    seed: int,
    step_size: str = LINEAR_STEP_SIZE,
    features: int = 16,
    restart: float = 0.0,
) -> Curve:
    """Q-learning with a linear function of cosine features for each action."""
    basis = solvers.cosine_features(mdp.states, features)
    return _curve(
        mdp, steps, runs, partial(solvers.linear_q_learning, mdp, basis, steps, step_size, seed, restart=restart)
    )


@algorithm("neural-q-learning", runs=4)
def neural_q_learning(
    mdp: MDP,
    steps: int,
    runs: int,
    seed: int,
    step_size: str = NEURAL_STEP_SIZE,
    features: int = 16,
    hidden: int = 16,
    period: int = 200,
    restart: float = 0.0,
) -> Curve:
    """Q-learning with a small network on cosine features, and a target copy."""
    basis, settings = (
        solvers.cosine_features(mdp.states, features),
        {"hidden": hidden, "period": period, "restart": restart},
    )
    return _curve(mdp, steps, runs, partial(solvers.neural_q_learning, mdp, basis, steps, step_size, seed, **settings))
