"""The lemmas that the prover reaches for by itself. Each is proved from the axioms, most of them by induction."""

from collections.abc import Sequence

from ..claim import Theorem
from ._sources import FOLKLORE

CHAPTER, ORDER, TOPIC = "lemmas", 1, "Signs, powers and iterates"


def _lemma(title: str, text: str, meaning: str, *assume: str, hints: Sequence[str] = (), **let: str) -> Theorem:
    return Theorem(title, text, assume=assume, let=let, meaning=meaning, source=FOLKLORE, hints=hints)


_WEIGHT = "So an inequality may be multiplied by it."

abs_nonnegative = _lemma("An absolute value is not negative", "abs(q) >= 0", _WEIGHT)
norm_nonnegative = _lemma("A norm is not negative", "norm(q) >= 0", _WEIGHT)
span_nonnegative = _lemma("A span is not negative", "span(q) >= 0", _WEIGHT)
spread_nonnegative = _lemma("The widest row's span is not negative", "max(best(q) + best(-q)) >= 0", _WEIGHT)
power_nonnegative = _lemma("Powers of a number that is not negative", "c**k >= 0", _WEIGHT, "c >= 0")
power_positive = _lemma("Powers of a positive number", "c**k > 0", "So one may divide by them.", "c > 0")
power_range = _lemma("Powers of a fraction", "alpha**k <= 1", "Discounting never adds weight.")
power_decreasing = _lemma(
    "Powers of a fraction fall", "alpha**k <= alpha", "A later step weighs no more than the first.", "k >= 1"
)

_PROBABILITY = "It is the probability that has to move."

tv_range = _lemma("The distance between two policies", "0 <= max(tv(pi, pi2)) <= 1", _PROBABILITY)
tv_models_range = _lemma("The distance between two models", "0 <= max(tvP) <= 1", _PROBABILITY)
tv_bound = _lemma(
    "Close policies have close averages",
    "-max(tv(pi, pi2))*spread <= mean(q, pi) - mean(q, pi2) <= max(tv(pi, pi2))*spread",
    "At worst, the probability that moves goes from the best action to the worst.",
    hints=["axiom-tv"],
    spread="max(best(q) + best(-q))",
)
tv_models_bound = _lemma(
    "Close models have close expectations",
    "-max(tvP)*span(v) <= P(v) - P_hat(v) <= max(tvP)*span(v)",
    "At worst, the probability that moves goes from the best next state to the worst.",
    hints=["axiom-tv-models"],
)

iterate_distance = _lemma(
    "Two runs of value iteration draw together",
    "iterate(v, k) - iterate(u, k) <= gamma**k*max(v - u)",
    "The contraction, k times over and from one side, which gives it in the norm and in the span alike.",
)
iterate_error = _lemma(
    "The error of value iteration, from each side",
    "gamma**k*min(v - Vstar) <= iterate(v, k) - Vstar <= gamma**k*max(v - Vstar)",
    "Each sweep multiplies the largest overestimate and the largest underestimate by at most γ.",
)
iterate_residual = _lemma(
    "The residual of value iteration, from each side",
    "gamma**k*min(res) <= iterate(v, k + 1) - iterate(v, k) <= gamma**k*max(res)",
    "The change made by a sweep falls as fast as the error does.",
    res="L(v) - v",
)
policy_iterate_distance = _lemma(
    "Two runs of policy evaluation draw together",
    "iterate(v, k, pi) - iterate(u, k, pi) <= gamma**k*max(v - u)",
    "The starting guess is forgotten at the rate γ.",
)
policy_iterate_error = _lemma(
    "The error of policy evaluation, from each side",
    "gamma**k*min(v - V(pi)) <= iterate(v, k, pi) - V(pi) <= gamma**k*max(v - V(pi))",
    "Repeating a policy's operator leads to its values.",
)
policy_iterate_residual = _lemma(
    "The residual of policy evaluation, from each side",
    "gamma**k*min(res) <= iterate(v, k + 1, pi) - iterate(v, k, pi) <= gamma**k*max(res)",
    "If the first sweep raises every value, so does each later one.",
    res="L(v, pi) - v",
)
table_iterate_error = _lemma(
    "The error of value iteration on tables, from each side",
    "gamma**k*min(q - Q(Vstar)) <= iterate(q, k) - Q(Vstar) <= gamma**k*max(q - Q(Vstar))",
    "Q-values converge as state values do.",
)
pi_error = _lemma(
    "The error of policy iteration",
    "Vstar - V(improve(pi, k)) <= gamma**k*max(Vstar - V(pi))",
    "After k improvements a policy is as close to the optimum as k sweeps of value iteration are sure to be.",
)

occupancy_total = _lemma(
    "An occupancy keeps the mass of its start",
    "sum(occupancy(pi, u)) == sum(u)",
    "From a distribution over states it makes another.",
)
occupancy_duality = _lemma(
    "Occupancies and values are dual",
    "dot(occupancy(pi, u), v) == (1 - gamma)*dot(u, V(pi, v))",
    "A reward can be added up state by state, weighted by the visits, or start by start, as a value.",
)
occupancy_nonnegative = _lemma("An occupancy is not negative", "occupancy(pi, mu) >= 0", _WEIGHT)
