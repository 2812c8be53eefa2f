"""A model as a list of state-action pairs, which can be cut down and merged. Floats or exact."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...mdp import MDP, numbers
from ...mdp.numbers import EPSILON, Array
from ...mdp.transitions import transitions_of

DENSE_FROM = 0.2  # the share of its entries from which a matrix is quicker in full

_UNDERFLOW = float(np.finfo(float).tiny)


@dataclass(frozen=True)
class Pairs:
    """Each pair has an `owner`, in ascending order, and a `reward`. Its transitions begin at its entry of `starts`.

    A policy is one pair for each state, and the pairs that it takes are a Markov chain.
    """

    states: int
    owner: Array
    reward: Array
    starts: Array
    successor: Array
    probability: Array

    @classmethod
    def of(cls, mdp: MDP) -> "Pairs":
        """The pair of state s and action a is s*A + a."""
        listed, pairs = transitions_of(mdp), np.arange(mdp.R.size + 1)
        starts = np.searchsorted(listed.state * mdp.actions + listed.action, pairs)
        return cls(mdp.states, pairs[:-1] // mdp.actions, mdp.R.ravel(), starts, listed.successor, listed.probability)

    @property
    def is_exact(self) -> bool:
        return numbers.is_exact(self.reward)

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.starts)

    @cached_property
    def origin(self) -> Array:
        """The state that each transition leaves."""
        return np.repeat(self.owner, self.widths)

    @cached_property
    def firsts(self) -> Array:
        """Each state's first pair."""
        return np.searchsorted(self.owner, np.arange(self.states))

    @cached_property
    def matrix(self) -> Any:
        """In floats, with a row for each pair."""
        from scipy import sparse

        successor, starts = self.successor.astype(np.int32), self.starts.astype(np.int32)
        rows = sparse.csr_array((self.probability, successor, starts), shape=(len(self.owner), self.states))
        return rows.toarray() if rows.nnz > DENSE_FROM * len(self.owner) * self.states else rows

    def constant(self, number: int, size: int) -> Array:
        return np.full(size, numbers.like(number, self.reward)[()], dtype=self.reward.dtype)

    def paying(self, reward: Array) -> "Pairs":
        return replace(self, reward=reward)

    def to_floats(self) -> "Pairs":
        return replace(self, reward=numbers.floats(self.reward), probability=numbers.floats(self.probability))

    def take(self, chosen: Array) -> "Pairs":
        """The pairs at some positions, in that order."""
        entries, starts = spans(self.starts, chosen)
        parts = self.successor[entries], self.probability[entries]
        return Pairs(self.states, self.owner[chosen], self.reward[chosen], starts, *parts)

    def by_pair(self, operation: np.ufunc, x: Array) -> Array:
        """Reduces one number for each transition to one for each pair."""
        return operation.reduceat(x, self.starts[:-1])

    def expected(self, v: Array) -> Array:
        """The expected next value of each pair."""
        return self.by_pair(np.add, self.probability * v[self.successor]) if self.is_exact else self.matrix @ v

    def best(self, q: Array) -> Array:
        return np.maximum.reduceat(q, self.firsts)

    def greedy(self, q: Array) -> Array:
        """The policy that maximises q, with the first pair on ties."""
        winners = np.flatnonzero(q == self.best(q)[self.owner])
        return winners[np.searchsorted(winners, self.firsts)]

    def advantages(self, v: Array) -> tuple[Array, Array]:
        """r + Pv − v for each pair, and a bound on its rounding error.

        It is summed over the differences v(s') − v(s), so the error grows with them and not with v. The bound also
        covers rows that miss 1 by rounding, and the model's numbers being the nearest floats to what was meant.
        """
        changes = self.probability * (v[self.successor] - v[self.origin])
        advantage = self.reward + self.by_pair(np.add, changes)
        if self.is_exact:
            return advantage, self.constant(0, len(advantage))
        size = (2 * self.widths + 4) * self.by_pair(np.add, abs(changes)) + 4 * abs(self.reward)
        return advantage, EPSILON * size + _UNDERFLOW * (size > 0)


def spans(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The positions in the chosen spans of an array that `starts` divides up, and where each span now starts."""
    widths = starts[chosen + 1] - starts[chosen]
    packed = np.concatenate([[0], np.cumsum(widths)])
    return np.repeat(starts[chosen] - packed[:-1], widths) + np.arange(packed[-1]), packed
