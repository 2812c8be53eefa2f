"""Words whose values come from sympy's derivations, and not from any formula that was typed in."""

from types import ModuleType

import numpy as np

from ...mdp import numbers, operators
from ...mdp.numbers import Array
from ..language.evaluation import World
from ..language.types import SCALAR, TABLE
from ..language.vocabulary import MODEL, word
from .evolution import ESTIMATORS, QUADRATIC, hessian

RELAXED_GAIN = "alpha*{}/(1 - gamma) - 2*alpha**2/(1 - gamma)**3"
MAX_DIMENSION = 6

_AT_ZERO = {"typst": "lr(frac(d, d t) {0}|)_(t = 0)", "latex": r"\left.\frac{{d}}{{dt}} {0}\right|_{{t=0}}"}


def _derivative_of(typst: str, latex: str) -> dict[str, str]:
    return {"typst": _AT_ZERO["typst"].format(typst), "latex": _AT_ZERO["latex"].format(latex)}


def _sympy() -> ModuleType:
    from .. import derivations

    return derivations


def _return_slope(world: World, pi: Array, mu: Array, q: Array, average: bool) -> Array:
    mdp, change = world.mdp, _sympy().value(_sympy().softmax_slope(), {"p": pi, "x": q})
    arrays = {
        "M": operators.transition_matrix(mdp, pi),
        "dM": operators.transition_matrix(mdp, change),
        "r": operators.mean(mdp.R, pi)[..., None],
        "dr": operators.mean(mdp.R, change)[..., None],
        "I": world.constant(np.eye(mdp.states, dtype=int)),
        "mu": mu[:, None, :],
        "B": mu[:, None, :],
        "gamma": mdp.gamma[:, None, None],
    }
    return _sympy().applied(_sympy().return_slope(average), arrays, world.constant([[1]]))[:, 0, 0]


@word(
    "return_slope(pi, mu, q)",
    SCALAR,
    "the symbolic derivative at t = 0 of the return from mu, with tq added to the logits of pi",
    reads=MODEL,
    fixed_point=True,
    cost=100,
    **_derivative_of("J_($mu) ($pi e^(t $q))", r"J_{$mu}\left($pi\, e^{t $q}\right)"),
)
def return_slope(world: World, pi: Array, mu: Array, q: Array) -> Array:
    return _return_slope(world, pi, mu, q, average=False)


@word(
    "gain_slope(pi, mu, q)",
    SCALAR,
    "the symbolic derivative at t = 0 of the gain from mu, with tq added to the logits of pi; for one closed class",
    reads=("P", "R"),
    cost=100,
    **_derivative_of("g_($mu) ($pi e^(t $q))", r"g_{$mu}\left($pi\, e^{t $q}\right)"),
)
def gain_slope(world: World, pi: Array, mu: Array, q: Array) -> Array:
    return _return_slope(world, pi, mu, q, average=True)


@word(
    "log_policy_slope(pi, q)",
    TABLE,
    "the symbolic derivative at t = 0 of each log-probability, with tq added to the logits of pi",
    cost=10,
    **_derivative_of("ln ($pi e^(t $q))", r"\ln\left($pi\, e^{t $q}\right)"),
)
def log_policy_slope(world: World, pi: Array, q: Array) -> Array:
    return _sympy().value(_sympy().log_softmax_slope(), {"p": pi, "x": q})


@word(
    "log_density_slope(c, ascent_step, alpha)",
    SCALAR,
    "the symbolic derivative in m of the log-density of N(m, alpha²) at c, where m is the second argument",
    typst="partial_m ln cal(N) ($c; m = $ascent_step, ($alpha)^2)",
    latex=r"\partial_m \ln \mathcal{N}\left($c; m = $ascent_step, ($alpha)^2\right)",
    cost=10,
)
def log_density_slope(world: World, action: Array, mean: Array, sigma: Array) -> Array:
    return _sympy().value(_sympy().log_density_slope(), {"a": action, "m": mean, "sigma": sigma})


@word(
    "best_mixing_weight(c)",
    SCALAR,
    "the alpha that maximises αc/(1 − γ) − 2α²/(1 − γ)³, as sympy solves for it",
    reads=("gamma",),
    cost=10,
)
def best_mixing_weight(world: World, c: Array) -> Array:
    return _sympy().value(_sympy().peak(RELAXED_GAIN.format("c")), {"c": c, "gamma": world.mdp.gamma})


def _declare_second_moment(estimator: str) -> None:
    @word(
        f"{estimator}_second_moment",
        SCALAR,
        f"E‖X‖² for one term of the {estimator} estimator at 0, on the quadratic part of F, from Gaussian moments; "
        f"up to {MAX_DIMENSION} dimensions",
        typst=f'M_("{estimator}")',
        latex=rf"M_{{\mathrm{{{estimator}}}}}",
        reads=(*QUADRATIC, "smoothing"),
        cost=10,
    )
    def second_moment(world: World) -> Array:
        given, dimension, H = world.instance.values, world.instance.sizes["dimension"], hessian(world)
        if dimension > MAX_DIMENSION:
            return world.undefined()
        arrays = {"c": given["f_constant"], "sigma": given["smoothing"]}
        arrays |= {f"g_{i}": given["f_slope"][:, i] for i in range(dimension)}
        arrays |= {f"H_{i}_{j}": H[:, i, j] for i, j in np.ndindex(dimension, dimension)}
        scaled = _sympy().value(_sympy().second_moment(estimator, dimension), arrays)
        return numbers.divide(scaled, given["smoothing"] ** 2)


for _estimator in ESTIMATORS:
    _declare_second_moment(_estimator)
