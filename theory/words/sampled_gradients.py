"""What the sampling policy-gradient solvers do in one step, as words that draw."""

from collections.abc import Callable

import numpy as np

from ...mdp.numbers import Array
from ...solvers import PolicyRun, actor_critic, reinforce
from ...solvers.learning.simulator import horizon
from ...solvers.policy_search.rollouts import MAX_TRANSITIONS
from ..extents import within
from ..language.evaluation import World
from ..language.types import TABLE
from ..language.vocabulary import MODEL, word

WARM_UP = 40
_NEVER = -800  # the logit of an action that is not taken
_SAMPLES = {"reads": MODEL, "fixed_point": True, "random": True}


def _limits(world: World, pi: Array, mu: Array) -> tuple[Array, Array]:
    """Values differ by at most span(R)/(1 − γ), and visits add up to 1/(1 − γ). A cut episode loses up to Rmax more."""
    gamma, R = world.mdp.gamma, world.mdp.R
    reach = (np.ptp(R) + 1e-4 * abs(R).max()) / (1 - gamma) ** 2
    return -reach, reach


def _last_move(
    solver: Callable[..., PolicyRun], world: World, pi: Array, mu: Array, steps: int, episodes: int
) -> Array:
    """The change of the logits in the last of some steps, which has the size 1. The others have the size 0."""
    mdp, logits = world.mdp[0], np.maximum(np.log(pi[0]), _NEVER)
    at_once = MAX_TRANSITIONS // (episodes * horizon(float(mdp.gamma)) * 10 + mdp.P.size)
    if not at_once:
        return np.full(pi.shape, np.nan)
    settings = {"step_size": f"floor(n/{steps})", "episodes": episodes, "parameters": logits, "start": mu[0]}
    batches = np.diff([*range(0, world.samples, at_once), world.samples])
    return (
        np.concatenate([solver(mdp, steps, runs=runs, seed=world.rng, **settings).parameters for runs in batches])
        - logits
    )


@word(
    "reinforce_estimate(pi, mu)",
    TABLE,
    "REINFORCE's estimate of softmax_gradient(pi, mu) from two episodes, with a baseline learnt from two others",
    typst="hat(nabla) J_($mu) ($pi)",
    latex=r"\hat{\nabla} J_{$mu}($pi)",
    cost=10,
    **_SAMPLES,
)
@within(_limits)
def reinforce_estimate(world: World, pi: Array, mu: Array) -> Array:
    return _last_move(reinforce, world, pi, mu, steps=2, episodes=2)


@word(
    "actor_critic_estimate(pi, mu)",
    TABLE,
    f"the actor's direction from one episode, once its critic has had {WARM_UP} episodes under pi",
    cost=100,
    **_SAMPLES,
)
@within(_limits)
def actor_critic_estimate(world: World, pi: Array, mu: Array) -> Array:
    return _last_move(actor_critic, world, pi, mu, steps=WARM_UP + 1, episodes=1)
