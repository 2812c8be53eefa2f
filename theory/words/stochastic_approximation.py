"""The Robbins–Monro update, with its expectations taken exactly."""

import numpy as np

from ...mdp import numbers
from ...mdp.numbers import Array
from ...solvers.learning import root_finding
from ..language.evaluation import World
from ..language.types import SCALAR, VECTOR
from ..language.vocabulary import word


@word("average(errors)", VECTOR, "the average of T vectors", typst="overline($errors)", latex=r"\overline{$errors}")
def average(world: World, errors: Array) -> Array:
    return errors.sum(axis=1) / errors.shape[1]


def _squares_after_step(v: Array, u: Array, errors: Array, alpha: Array) -> Array:
    """By component, the mean square after a step whose noise is one of the errors, chosen uniformly."""
    after = root_finding.robbins_monro_update(v[:, None], alpha[:, None, None], (u - v)[:, None] + errors)
    return (after * after).sum(axis=1) / errors.shape[1]


@word(
    "step_mse(v, u, errors, alpha)",
    SCALAR,
    "E‖·‖₂² after a Robbins–Monro step from v, which observes u − v plus one of the errors at random",
    typst='upright("MSE")_($alpha) ($v -> $u, $errors)',
    latex=r"\mathrm{MSE}_{$alpha}\left($v \to $u, $errors\right)",
)
def step_mse(world: World, v: Array, u: Array, errors: Array, alpha: Array) -> Array:
    return numbers.total(_squares_after_step(v, u, errors, alpha))


@word(
    "asynchronous_mse(v, u, errors, alpha, mu)",
    SCALAR,
    "E‖·‖₂² after a Robbins–Monro step as in step_mse that updates only one component, drawn from mu",
    typst='upright("MSE")_($alpha)^($mu) ($v -> $u, $errors)',
    latex=r"\mathrm{MSE}_{$alpha}^{$mu}\left($v \to $u, $errors\right)",
)
def asynchronous_mse(world: World, v: Array, u: Array, errors: Array, alpha: Array, mu: Array) -> Array:
    return numbers.total(mu * _squares_after_step(v, u, errors, alpha) + (1 - mu) * v * v)


def _towards(theta: Array, step: Array, sample: Array) -> Array:
    return root_finding.robbins_monro_update(theta, step, sample - theta)


@word(
    "running_mean(c, observations, alphas)",
    SCALAR,
    "θ after T steps of θ ← θ + αₙ(observation − θ), from θ = c",
    typst="theta_(T) ($c, $observations; $alphas)",
    latex=r"\theta_T\left($c, $observations; $alphas\right)",
)
def running_mean(world: World, c: Array, observations: Array, alphas: Array) -> Array:
    for step, sample in zip(alphas.T, observations.T, strict=True):
        c = _towards(c, step, sample)
    return c


@word(
    "mean_mse(c, v, mu, alphas)",
    SCALAR,
    "the mean squared error of the running mean from c, when it observes v at independent states drawn from mu",
    typst='upright("MSE")_(T) ($c, $v, $mu; $alphas)',
    latex=r"\mathrm{MSE}_T\left($c, $v, $mu; $alphas\right)",
    cost=3,
)
def mean_mse(world: World, c: Array, v: Array, mu: Array, alphas: Array) -> Array:
    """For each sample the update is affine in the error, so two moments carry from step to step."""
    truth = numbers.total(mu * v)
    first, second = (c - truth)[:, None], ((c - truth) ** 2)[:, None]
    for step in alphas.T[..., None]:
        shift = _towards(truth[:, None], step, v) - truth[:, None]
        slope = _towards(truth[:, None] + 1, step, v) - truth[:, None] - shift
        moments = slope * first + shift, slope * slope * second + 2 * slope * shift * first + shift * shift
        first, second = (np.sum(mu * moment, axis=1, keepdims=True) for moment in moments)
    return second[:, 0]
