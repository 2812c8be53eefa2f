"""The improvement step of policy iteration without a discount."""

import numpy as np

from ...mdp.numbers import EPSILON, Array
from .pairs import Pairs

_LARGE = 300  # states from which an evaluation costs far more than a sweep
_SWEEPS = 80
_FOLLOWED = 12  # sweeps of the policy alone after each of those, which cost little
_PATIENCE = 5


class Improver:
    """A tie keeps the action. In floats an action must win by a margin, which widens if a policy comes round again."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self._margin = max(4, pairs.widths.max() / 4) * EPSILON  # a longer sum has more rounding
        self._seen: set[int] = set()
        self._sweeps = 1 if pairs.is_exact or pairs.states < _LARGE else _SWEEPS

    def visit(self, policy: Array) -> None:
        if (key := hash(policy.tobytes())) in self._seen:
            self._margin *= 16
        self._seen.add(key)

    def threshold(self, v: Array) -> Array:
        return 0 if self.pairs.is_exact else self._margin * abs(v).max()

    def improved(
        self, policy: Array, v: Array, reward: Array, allowed: Array | None = None, scale: Array | None = None
    ) -> Array | None:
        """A better policy than the one whose values for `reward` are v, or None.

        In a large model it looks many sweeps ahead. They only raise v, so the policy that they end with is better.
        `scale` is anything that was subtracted to make the reward, and so adds to its rounding error.
        """
        pairs, better, quiet = self.pairs, policy.copy(), 0
        least = 0 if scale is None else self.threshold(scale)
        for sweep in range(self._sweeps):
            q = reward + pairs.expected(v)
            current = q[better]
            beats = np.flatnonzero(q > (current + (least + self.threshold(current) + self.threshold(v)))[pairs.owner])
            beats = beats if allowed is None else beats[allowed[beats]]
            # In the order of rising q and falling position, so that the first of the best is assigned last.
            ranked = beats[::-1][np.argsort(q[beats[::-1]], kind="stable")]
            better[pairs.owner[ranked]] = ranked
            quiet = 0 if len(beats) else quiet + 1
            if quiet > min(sweep, _PATIENCE):
                break
            if sweep + 1 < self._sweeps:
                v, chain, paid = q[better], pairs.matrix[better], reward[better]
                for _ in range(_FOLLOWED):
                    v = paid + chain @ v
        return None if np.array_equal(better, policy) else better
