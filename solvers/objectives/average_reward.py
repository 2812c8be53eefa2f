"""The best long-run reward per step. The gain may differ between states, and chains may be periodic."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...mdp import MDP, InputError
from ...mdp.numbers import EPSILON, Array
from ..certificate import DEFAULT_TOLERANCE, MAX_ITERATIONS
from ..solution import Solution
from . import graphs, stopping
from .chains import Evaluator
from .improvement import Improver
from .linear import BeyondFloats
from .outcome import EXACT_RESCUE_UP_TO, for_users, in_numbers, limited, outcome, rounded
from .pairs import Pairs

_WARM_UP_SWEEPS = 50
_TIE = 1e-12  # relative to the values
_SETTLED = 1e-3  # of the tolerance


@dataclass(frozen=True)
class AverageSolution(Solution):
    """`values` is the gain. The optimal gain and the policy's own are both within `error_bound` of it.

    `bias` is that of the policy, with P*h = 0. The bound does not cover it.
    """

    bias: Array = field(kw_only=True)

    @property
    def gain(self) -> Array:
        return self.values


class _Iterate(NamedTuple):
    policy: Array
    gain: Array
    bias: Array


def multichain_policy_iteration(
    mdp: MDP, tol: float = DEFAULT_TOLERANCE, *, exact: bool = False, max_iterations: int = MAX_ITERATIONS
) -> AverageSolution:
    """Howard's method for any model: improve the gain where that is possible, and otherwise the bias."""
    model = in_numbers(mdp, exact, tol, max_iterations)
    pairs, evaluator = Pairs.of(model), Evaluator()
    with np.errstate(all="ignore"):
        try:
            iterates = _iterates(pairs, evaluator, tol)
            last, steps, cut_short = limited(iterates, MAX_ITERATIONS if exact else max_iterations)
            error = 0.0 if exact else _error_bound(pairs, last, evaluator, tol)
        except BeyondFloats:
            if mdp.states > EXACT_RESCUE_UP_TO:
                raise InputError(
                    "some policy of this model mixes too slowly for floating point; solve exactly"
                ) from None
            last, steps, cut_short = limited(_iterates(Pairs.of(mdp.to_exact()), evaluator), MAX_ITERATIONS)
            gain, error = rounded(last.gain)
            last = _Iterate(last.policy, gain, rounded(last.bias)[0])
    found = outcome(
        model, last.gain, last.policy % mdp.actions, error, "multichain-policy-iteration", steps, tol, cut_short
    )
    return AverageSolution(**found, bias=for_users(last.bias))


def optimal_gain(pairs: Pairs) -> Array:
    return limited(_iterates(pairs, Evaluator()), MAX_ITERATIONS)[0].gain


def _iterates(pairs: Pairs, evaluator: Evaluator, tol: float = DEFAULT_TOLERANCE) -> Iterator[_Iterate]:
    """Floats stop once no policy can gain much more, since what is left to chase is mostly rounding."""
    policy, improver = _first_policy(pairs), Improver(pairs)
    nothing = pairs.constant(0, len(pairs.owner))
    while policy is not None:
        improver.visit(policy)
        gain, bias = evaluator.gain_and_bias(pairs.take(policy))
        yield _Iterate(policy, gain, bias)
        if not pairs.is_exact and _is_settled(pairs, gain, bias, tol):
            return
        better = _straight_to_the_best(pairs, policy, gain >= gain.max() - 1000 * improver.threshold(gain))
        if better is None:  # a constant gain is then exactly 0, whatever the rows' rounding
            better = improver.improved(policy, gain - gain.min(), nothing, scale=gain)
        if better is None:
            prospect = pairs.expected(gain - gain.min())
            keeps_gain = prospect >= prospect[policy][pairs.owner] - 2 * improver.threshold(gain)
            better = improver.improved(policy, bias, pairs.reward - gain[pairs.owner], keeps_gain, scale=gain)
        policy = better


def _is_settled(pairs: Pairs, gain: Array, bias: Array, tol: float) -> bool:
    enough = _SETTLED * min(tol, DEFAULT_TOLERANCE * abs(pairs.reward).max())
    return np.add(*pairs.advantages(bias)).max() - gain.min() <= enough


def _straight_to_the_best(pairs: Pairs, policy: Array, best: Array) -> Array | None:
    """If every state can reach those of the best gain, one step gives it to all, however far away they are."""
    if best.all() or np.isinf(distance := graphs.distances(pairs, best)).any():
        return None
    better = np.where(best, policy, graphs.approach(pairs, distance))
    return None if np.array_equal(better, policy) else better


def _first_policy(pairs: Pairs) -> Array:
    """Floats start from a few sweeps of value iteration, and fractions from where floats end."""
    if not pairs.is_exact:
        return _promising_policy(pairs)
    with suppress(BeyondFloats, OverflowError):
        return limited(_iterates(pairs.to_floats(), Evaluator()), MAX_ITERATIONS)[0].policy
    return pairs.firsts


def _promising_policy(pairs: Pairs) -> Array:
    """Greedy after a few sweeps. States whose actions still tie head for those where they do not."""
    q = limited(_relative_values(pairs), _WARM_UP_SWEEPS)[0][1]
    decided = pairs.best(q) + pairs.best(-q) > _TIE * abs(q).max()
    if decided.all() or not decided.any():
        return pairs.greedy(q)
    return np.where(decided, pairs.greedy(q), graphs.approach(pairs, graphs.distances(pairs, decided)))


def _relative_values(pairs: Pairs) -> Iterator[tuple[Array, Array]]:
    """Each h with its table r + Ph. Going half way to L(h) is like replacing P by (I + P)/2, which has no period."""
    h = np.zeros(pairs.states)
    while True:
        yield h, (q := pairs.reward + pairs.expected(h))
        h = for_users((h + pairs.best(q)) / 2)  # which refuses an overflow
        h -= h[0]


def relative_value_iteration(
    mdp: MDP, tol: float = DEFAULT_TOLERANCE, *, max_iterations: int = MAX_ITERATIONS
) -> AverageSolution:
    """Value iteration until the change is nearly constant, for a weakly communicating model."""
    mdp = in_numbers(mdp, False, tol, max_iterations)
    pairs = Pairs.of(mdp)
    if (count := graphs.end_components(pairs).total) > 1:
        raise InputError(
            f"relative value iteration needs a weakly communicating model, and this one has {count} end components; "
            "use policy iteration"
        )
    with np.errstate(all="ignore"):
        (h, q), steps, cut_short = limited(_until_level(pairs, tol), max_iterations)
        policy = pairs.greedy(q)
        low, high = _bracket(pairs, policy, h)
        try:
            bias = Evaluator().gain_and_bias(pairs.take(policy))[1]
        except BeyondFloats:
            raise InputError("the policy mixes too slowly for floating point; solve exactly") from None
    gain = np.full(mdp.states, (low + high) / 2)
    error = _distance(gain, low, high)
    found = outcome(mdp, gain, policy % mdp.actions, error, "relative-value-iteration", steps, tol, cut_short)
    return AverageSolution(**found, bias=for_users(bias))


def _until_level(pairs: Pairs, tol: float) -> Iterator[tuple[Array, Array]]:
    for h, q in _relative_values(pairs):
        yield h, q
        best = pairs.best(q)
        if np.ptp(best - h) <= max(tol, 16 * EPSILON * (abs(h).max() + abs(best).max())):
            return


def _bracket(pairs: Pairs, policy: Array, h: Array) -> tuple[float, float]:
    """Odoni's bounds, for any h: no gain exceeds the largest r + Ph − h, and a policy gains at least its least."""
    advantage, rounding = pairs.advantages(h)
    return float((advantage - rounding)[policy].min()), float((advantage + rounding).max())


def _distance(gain: Array, low: float, high: float) -> float:
    return float(max(high - gain.min(), gain.max() - low, 0)) * (1 + 4 * EPSILON)


def _error_bound(pairs: Pairs, last: _Iterate, evaluator: Evaluator, tol: float) -> float:
    overall = _distance(last.gain, *_bracket(pairs, last.policy, last.bias))
    if overall <= tol:
        return overall
    chain = pairs.take(last.policy)
    above = _headroom(pairs, last.gain, last.bias, evaluator, tol)
    return min(overall, max(above, _headroom(chain.paying(-chain.reward), -last.gain, -last.bias, evaluator, tol)))


def _headroom(pairs: Pairs, gain: Array, h: Array, evaluator: Evaluator, tol: float) -> float:
    """A bound on how far the optimal gain lies above `gain`.

    Every policy ends up in an end component, where Odoni's bound caps its gain. So the optimal gain is at most the
    value of choosing a component to stop in and being paid its cap.
    """
    components = graphs.end_components(pairs)
    caps = np.full(components.total, -np.inf)
    inside = components.inside
    np.maximum.at(caps, components.label[pairs.owner[inside]], np.add(*pairs.advantages(h))[inside])
    merged = graphs.collapsed(pairs.paying(np.zeros_like(pairs.reward)), components, caps)
    try:
        iterates = stopping.policy_iterates(merged.pairs, stopping.first_policy(merged.pairs), evaluator)
        (policy, v), _, _ = limited(iterates, MAX_ITERATIONS)
    except BeyondFloats:
        return np.inf
    slack = stopping.headroom(merged.pairs, policy, v, evaluator, tol / 2)
    return (max(float((v[merged.node] - gain).max()), 0) + slack) * (1 + 4 * EPSILON)
