"""Episodes of several runs at once, each under its own run's policy."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...mdp import MDP, InputError
from ...mdp.numbers import Array
from ..learning.simulator import Simulator, horizon

MAX_TRANSITIONS = 5_000_000  # in one update, which holds them all at once


class Episodes(NamedTuple):
    """An entry for each step of each episode.

    `pair` and `landing` are positions in the flattened tables and vectors of all the runs. `discount` is γᵗ, and
    `to_go` is the sum of γᵘrᵤ over u ≥ t.
    """

    pair: Array
    landing: Array
    discount: Array
    to_go: Array


class Player:
    """Every run has its own copy of the model, so that one table holds all their policies. No episode ends early."""

    def __init__(self, mdp: MDP, start: Array, episodes: int, runs: int, updates: int, rng: Generator) -> None:
        self.steps = horizon(float(mdp.gamma))
        if (size := self.steps * episodes * runs) > MAX_TRANSITIONS:
            raise InputError(
                f"an update is limited to {MAX_TRANSITIONS:,} transitions, and at this discount an episode has "
                f"{self.steps:,}; use fewer episodes or runs"
            )
        self.start, self.simulator = start, Simulator(_copies(mdp, runs), episodes * runs, rng, size * updates)
        model = self.simulator.model
        self.simulator.model = model._replace(restart=0 * model.restart, terminal=np.zeros_like(model.terminal))
        self.offsets = np.repeat(np.arange(runs), episodes) * mdp.states
        self.discount = np.repeat(mdp.gamma ** np.arange(self.steps), episodes * runs).reshape(self.steps, -1)

    def play(self, policy: Array) -> Episodes:
        simulator = self.simulator
        simulator.follow(policy.reshape(-1, policy.shape[-1]))
        simulator.states = self.offsets + simulator.rng.choice(len(self.start), len(self.offsets), p=self.start)
        seen = simulator.walk(self.steps)
        rewards = self.discount * seen.reward.reshape(self.steps, -1)
        pairs = seen.state * policy.shape[-1] + seen.action
        return Episodes(pairs, seen.next_state, self.discount.ravel(), rewards[::-1].cumsum(axis=0)[::-1].ravel())


def _copies(mdp: MDP, count: int) -> MDP:
    from scipy import sparse

    rows = sparse.csr_array(mdp.P if mdp.is_sparse else mdp.P.reshape(-1, mdp.states))
    return MDP.trusted(sparse.kron(sparse.eye_array(count), rows, format="csr"), np.tile(mdp.R, (count, 1)), mdp.gamma)
