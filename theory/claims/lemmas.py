"""The lemmas that the prover reaches for by itself. Each is proved from the axioms, most of them by induction."""

from collections.abc import Sequence

from ..claim import Theorem
from ._sources import FOLKLORE

CHAPTER, ORDER, TOPIC = "lemmas", 1, "Signs, powers and iterates"


def lemma(title: str, text: str, meaning: str, *assume: str, hints: Sequence[str] = (), **let: str) -> Theorem:
    return Theorem(title, text, assume=assume, let=let, meaning=meaning, source=FOLKLORE, hints=hints)


_WEIGHT = "So an inequality may be multiplied by it."

abs_nonnegative = lemma("An absolute value is not negative", "abs(q) >= 0", _WEIGHT)
norm_nonnegative = lemma("A norm is not negative", "norm(q) >= 0", _WEIGHT)
span_nonnegative = lemma("A span is not negative", "span(q) >= 0", _WEIGHT)
spread_nonnegative = lemma("The widest row's span is not negative", "max(best(q) + best(-q)) >= 0", _WEIGHT)
power_nonnegative = lemma("Powers of a number that is not negative", "c**k >= 0", _WEIGHT, "c >= 0")
power_positive = lemma("Powers of a positive number", "c**k > 0", "So one may divide by them.", "c > 0")
power_range = lemma("Powers of a fraction", "alpha**k <= 1", "Discounting never adds weight.")
power_decreasing = lemma(
    "Powers of a fraction fall", "alpha**k <= alpha", "A later step weighs no more than the first.", "k >= 1"
)

_PROBABILITY = "It is the probability that has to move."

tv_range = lemma("The distance between two policies", "0 <= max(tv(pi, pi2)) <= 1", _PROBABILITY)
tv_models_range = lemma("The distance between two models", "0 <= max(tvP) <= 1", _PROBABILITY)
tv_bound = lemma(
    "Close policies have close averages",
    "-max(tv(pi, pi2))*spread <= mean(q, pi) - mean(q, pi2) <= max(tv(pi, pi2))*spread",
    "At worst, the probability that moves goes from the best action to the worst.",
    hints=["axiom-tv"],
    spread="max(best(q) + best(-q))",
)
tv_models_bound = lemma(
    "Close models have close expectations",
    "-max(tvP)*span(v) <= P(v) - P_hat(v) <= max(tvP)*span(v)",
    "At worst, the probability that moves goes from the best next state to the worst.",
    hints=["axiom-tv-models"],
)

iterate_distance = lemma(
    "Two runs of value iteration draw together",
    "iterate(v, k) - iterate(u, k) <= gamma**k*max(v - u)",
    "The contraction, k times over and from one side, which gives it in the norm and in the span alike.",
)
iterate_error = lemma(
    "The error of value iteration, from each side",
    "gamma**k*min(v - Vstar) <= iterate(v, k) - Vstar <= gamma**k*max(v - Vstar)",
    "Each sweep multiplies the largest overestimate and the largest underestimate by at most γ.",
)
iterate_residual = lemma(
    "The residual of value iteration, from each side",
    "gamma**k*min(res) <= iterate(v, k + 1) - iterate(v, k) <= gamma**k*max(res)",
    "The change made by a sweep falls as fast as the error does.",
    res="L(v) - v",
)
policy_iterate_distance = lemma(
    "Two runs of policy evaluation draw together",
    "iterate(v, k, pi) - iterate(u, k, pi) <= gamma**k*max(v - u)",
    "The starting guess is forgotten at the rate γ.",
)
policy_iterate_error = lemma(
    "The error of policy evaluation, from each side",
    "gamma**k*min(v - V(pi)) <= iterate(v, k, pi) - V(pi) <= gamma**k*max(v - V(pi))",
    "Repeating a policy's operator leads to its values.",
)
policy_iterate_residual = lemma(
    "The residual of policy evaluation, from each side",
    "gamma**k*min(res) <= iterate(v, k + 1, pi) - iterate(v, k, pi) <= gamma**k*max(res)",
    "If the first sweep raises every value, so does each later one.",
    res="L(v, pi) - v",
)
table_iterate_error = lemma(
    "The error of value iteration on tables, from each side",
    "gamma**k*min(q - Q(Vstar)) <= iterate(q, k) - Q(Vstar) <= gamma**k*max(q - Q(Vstar))",
    "Q-values converge as state values do.",
)
pi_error = lemma(
    "The error of policy iteration",
    "Vstar - V(improve(pi, k)) <= gamma**k*max(Vstar - V(pi))",
    "After k improvements a policy is as close to the optimum as k sweeps of value iteration are sure to be.",
)

occupancy_total = lemma(
    "An occupancy keeps the mass of its start",
    "sum(occupancy(pi, u)) == sum(u)",
    "From a distribution over states it makes another.",
)
occupancy_duality = lemma(
    "Occupancies and values are dual",
    "dot(occupancy(pi, u), v) == (1 - gamma)*dot(u, V(pi, v))",
    "A reward can be added up state by state, weighted by the visits, or start by start, as a value.",
)
occupancy_nonnegative = lemma("An occupancy is not negative", "occupancy(pi, mu) >= 0", _WEIGHT)

iterate_resumed = lemma(
    "A run of value iteration can be resumed",
    "iterate(v, m + k) == iterate(iterate(v, m), k)",
    "So whatever is known of k sweeps holds from any later start.",
    "m >= 0",
    m="floor(c)",
)
policy_iterate_resumed = lemma(
    "A run of policy evaluation can be resumed",
    "iterate(v, m + k, pi) == iterate(iterate(v, m, pi), k, pi)",
    "So whatever is known of k sweeps holds from any later start.",
    "m >= 0",
    m="floor(c)",
)
weighted_sum = lemma(
    "A sum weighted by a policy",
    "dot(prob(pi), q) == sum(mean(q, pi))",
    "Summing over the actions first leaves an average in each state.",
    hints=["axiom-table-sum: q = prob(pi)*q", "axiom-mean"],
)
one_state = lemma(
    "With one state a vector is a number",
    "v == sum(v)",
    "The model is then a bandit.",
    "S == 1",
    hints=["axiom-summand: v = v - min(v)", "axiom-summand: v = max(v) - v"],
)
one_action = lemma(
    "With one action a table is a vector",
    "q == mean(q, uniform)",
    "The model is then a Markov chain with rewards, and all policies are the same.",
    "A == 1",
    hints=["axiom-row-summand: q = q - min(q)", "axiom-row-summand: q = max(q) - q"],
)
tv_at_most_one = lemma("In no state do two policies differ by more than 1", "tv(pi, pi2) <= 1", _PROBABILITY)
tv_symmetric = lemma(
    "Total variation is symmetric",
    "tv(pi, pi2) == tv(pi2, pi)",
    "What one policy has in excess, the other lacks.",
    hints=["axiom-tv-sum", "axiom-tv-sum: pi = pi2; pi2 = pi"],
)
tv_mix = lemma(
    "How far a mixture moves",
    "tv(pi, mix(pi, pi2, alpha)) == alpha*tv(pi, pi2)",
    "Only the part that is mixed in can differ.",
)
occupancy_gap = lemma(
    "Close policies weight the states alike",
    "dot(occupancy(pi2, mu) - occupancy(pi, mu), v) <= gamma*dot(occupancy(pi, mu), tv(pi, pi2))*span(v)/(1 - gamma)",
    "Each step on which the two disagree can change all that follows.",
    hints=[
        "occupancy-duality: pi = pi2; u = mu",
        "axiom-occupancy: u = mu; v = V(pi2, v)",
        "product-nonnegative: q = occupancy(pi, mu); "
        "q2 = tv(pi, pi2)*span(V(pi2, v)) - P(V(pi2, v), pi2) + P(V(pi2, v), pi)",
        "product-nonnegative: q = dot(occupancy(pi, mu), tv(pi, pi2)); q2 = span(v)/(1 - gamma) - span(V(pi2, v))",
    ],
)
surrogate_error = lemma(
    "The advantage on the old states predicts the gain",
    "-worst <= -bound <= dot(mu, V(pi2) - V(pi)) - dot(occupancy(pi, mu), adv(pi, pi2))/(1 - gamma) <= bound <= worst",
    "The exact gain weights the advantage by the new policy's occupancy, which is close to the old one's.",
    hints=[
        "performance-difference",
        "occupancy-gap: v = adv(pi, pi2)",
        "occupancy-gap: v = -adv(pi, pi2)",
        "product-nonnegative: q = span(adv(pi, pi2)); q2 = max(tv(pi, pi2)) - dot(occupancy(pi, mu), tv(pi, pi2))",
    ],
    bound="gamma*dot(occupancy(pi, mu), tv(pi, pi2))*span(adv(pi, pi2))/(1 - gamma)**2",
    worst="gamma*max(tv(pi, pi2))*span(adv(pi, pi2))/(1 - gamma)**2",
)
