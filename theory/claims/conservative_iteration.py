"""The step of conservative policy iteration, when it stops, and how good its last policy is."""

from ..claim import Erratum, Theorem
from ..words.derived import RELAXED_GAIN
from ._policy_search import BEST_ADVANTAGE, POLICY_ADVANTAGE, UNIT_REWARDS, gain_of, mixing_chart
from ._sources import FOLKLORE, notes

CHAPTER, ORDER, TOPIC = "policy-search", 3, "Conservative policy iteration"

_ADVANTAGE = {"G": POLICY_ADVANTAGE}
_GAIN = gain_of("mix(pi, pi2, alpha)")

cpi_improvement_as_printed = Erratum(
    "The gain of a conservative step, as printed",
    f"{_GAIN} >= alpha*G/(1 - gamma) - 2*alpha**2*gamma*max(adv(pi, pi2))",
    assume=["norm(adv(pi, pi2)) <= max(adv(pi, pi2))"],
    let=_ADVANTAGE,
    correction="cpi-improvement",
    charts=mixing_chart,
    meaning="The notes' A is G/(1 − γ). The statement drops the denominator (1 − γ)(1 − γ(1 − α)) that its own proof "
    "arrives at. The notes do not make the assumption, which is here to rule out their other mistake, the missing "
    "absolute value.",
    source=notes("Theorem 8.4"),
)

cpi_proof_as_printed = Erratum(
    "The last line of the proof, as printed",
    f"{_GAIN} >= alpha/(1 - gamma)*(G - 2*alpha*gamma*max(adv(pi, pi2))/(1 - gamma*(1 - alpha)))",
    let=_ADVANTAGE,
    correction="cpi-improvement",
    meaning="The denominator alone does not mend the bound. It must allow for the states in which the new policy is "
    "worse, so ε needs an absolute value.",
    source=notes("Theorem 8.4"),
)

cpi_fast_step = Theorem(
    "Every small enough step is safe",
    f"{_GAIN} >= alpha*G/(2*(1 - gamma))",
    assume=["2*gamma*alpha*span(adv(pi, pi2)) <= (1 - gamma)*G"],
    let=_ADVANTAGE,
    meaning="Any step this small gains half of what the slope promises. The largest one, which is the solver's fast "
    "rule, is often a hundred times the step that allows for the worst advantages that any model could have.",
    source=FOLKLORE,
)

advantage_range = Theorem(
    "How large an advantage can be",
    "norm(adv(pi, pi2)) <= 1/(1 - gamma)",
    assume=[UNIT_REWARDS],
    meaning="One choice can decide the whole future. The notes take 1 as this bound, which would need scaled values.",
    source=FOLKLORE,
)

cpi_relaxed = Theorem(
    "A bound that needs only the policy advantage",
    f"{_GAIN} >= {RELAXED_GAIN.format('G')}",
    assume=[UNIT_REWARDS],
    let=_ADVANTAGE,
    meaning="Putting in the largest possible ε leaves a parabola in α, whose one unknown can be estimated by rollouts.",
    source=notes("Corollary 8.5"),
    hints=["cpi-improvement", "advantage-range"],
)

cpi_step = Theorem(
    "The safe step",
    f"{_GAIN} >= (1 - gamma)*G**2/8",
    assume=[UNIT_REWARDS, "G >= 0"],
    let=_ADVANTAGE | {"alpha": "(1 - gamma)**2*G/4"},
    meaning="Any policy with a positive advantage G gives a sure gain, with a step that depends on G alone. For "
    "rewards in [0, R], divide the step and the gain by R.",
    hints=[f"cpi-relaxed: alpha = (1 - gamma)**2*{POLICY_ADVANTAGE}/4"],
    source=notes("Corollary 8.5"),
)

cpi_step_derivation = Theorem(
    "Where the safe step comes from",
    "best_mixing_weight(c) == (1 - gamma)**2*c/4",
    meaning="The left side is where sympy finds the top of that parabola, for the policy advantage c.",
    source=notes("Corollary 8.5"),
)

cpi_step_as_printed = Erratum(
    "The safe step, as printed",
    f"{_GAIN} >= G**2/8",
    assume=[UNIT_REWARDS, "G >= 0"],
    let={"G": f"{POLICY_ADVANTAGE}/(1 - gamma)", "alpha": "(1 - gamma)*G/4"},
    correction="cpi-step",
    meaning="The constants are those for values scaled by 1 − γ, but the notes scale neither the values nor the "
    "occupancy.",
    source=notes("Corollary 8.5"),
)

cpi_step_normalised_as_printed = Erratum(
    "The printed step, with an occupancy that sums to 1",
    f"{_GAIN} >= G**2/8",
    assume=[UNIT_REWARDS, "G >= 0"],
    let=_ADVANTAGE | {"alpha": "(1 - gamma)*G/4"},
    correction="cpi-step",
    meaning="This kinder reading fails too, though on few random models: an advantage can be as large as 1/(1 − γ).",
    source=notes("Corollary 8.5"),
)

# The chooser offers pi2, and the estimate of its advantage is anywhere within a third of the tolerance.
_ESTIMATE = _ADVANTAGE | {"G_est": "G + (2*alpha - 1)*c/3"}
_LAST_STEP = _ESTIMATE | {"G_max": BEST_ADVANTAGE}
_STOPS = ["G >= G_max - c/3", "G_est <= 2*c/3"]

cpi_termination = Theorem(
    "What is left at the stop",
    "G_max <= 4*c/3",
    assume=_STOPS,
    let=_LAST_STEP,
    in_full="Let rewards lie in [0, R]. In each round a chooser offers a policy whose advantage is within c/3 of the "
    "best, and that advantage is estimated within c/3. Stop if the estimate is at most 2c/3; otherwise take the safe "
    "step for the estimate less c/3. Then there are at most 72R²/((1 − γ)²c²) updates, and at the stop no policy has "
    "an advantage above 4c/3.",
    meaning="The threshold, the error of the estimate and the error of the chooser add up. Here α runs over the "
    "possible errors of the estimate.",
    source=notes("the algorithm after Corollary 8.5"),
)

cpi_termination_as_printed = Erratum(
    "What is left at the stop, as printed",
    "G_max <= c",
    assume=_STOPS,
    let=_LAST_STEP,
    correction="cpi-termination",
    meaning="The notes count only one of the two errors.",
    source=notes("the algorithm after Corollary 8.5"),
)

cpi_updates = Theorem(
    "How many updates there can be",
    f"{gain_of('mix(pi, pi2, (1 - gamma)**2*(G_est - c/3)/4)')} >= 1/((1 - gamma)*K)",
    assume=[UNIT_REWARDS, "c > 0", "G_est > 2*c/3"],
    let=_ESTIMATE | {"K": "72/((1 - gamma)**2*c**2)"},
    meaning="Until the stop, every update gains this much. The return lies between 0 and 1/(1 − γ), so there are at "
    "most K updates, however many states there are.",
    hints=[f"cpi-relaxed: alpha = (1 - gamma)**2*({POLICY_ADVANTAGE} + (2*alpha - 2)*c/3)/4"],
    source=notes("the algorithm after Corollary 8.5"),
)


def _weighted(weight: str, by: str = "best(advantage(pi))") -> str:
    """A hint that a product of two vectors that are not negative has a sum that is not negative."""
    return f"axiom-sum-monotone: q = 0; v = ({weight})*({by})"


_AT_MOST_GREEDY = [
    "performance-difference: mu = mu2",
    _weighted("occupancy(pi2, mu2)", by="best(advantage(pi)) - adv(pi, pi2)"),
]

mismatch_bound = Theorem(
    "The loss at the stop",
    "dot(mu2, V(pi2) - V(pi)) <= c*G_max/(1 - gamma)",
    assume=["occupancy(pi2, mu2) <= c*occupancy(pi, mu)"],
    let={"G_max": BEST_ADVANTAGE},
    meaning="A policy with little advantage left is nearly as good as any other, from any start ν, provided that it "
    "visits the other's states. The least such c is the mismatch, the largest ratio of the two occupancies.",
    hints=[*_AT_MOST_GREEDY, _weighted("c*occupancy(pi, mu) - occupancy(pi2, mu2)")],
    source=notes("Theorem 8.6"),
)

mismatch_bound_restart = Theorem(
    "The loss at the stop, from the restart distribution",
    "dot(mu2, V(pi2) - V(pi)) <= c*G_max/(1 - gamma)**2",
    assume=["occupancy(pi2, mu2) <= c*mu"],
    let={"G_max": BEST_ADVANTAGE},
    meaning="For one more factor of the horizon, the mismatch no longer depends on the policy found. Uniform restarts "
    "make it at most S.",
    hints=[
        *_AT_MOST_GREEDY,
        _weighted("c*mu - occupancy(pi2, mu2)"),
        _weighted("occupancy(pi, mu) - (1 - gamma)*mu"),
        "occupancy-floor",
        "occupancy-total: pi = pi2; u = mu2",
    ],
    source=notes("Theorem 8.6"),
)
