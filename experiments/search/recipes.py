"""Recipes: what kind of instances a round of the search draws, and how it climbs. Hypothesis chooses them."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ...mdp.families import FAMILIES

RECIPES = 47  # a prime, so that every recipe meets every rung of the ladder of sizes
_BYTES = 100 * RECIPES  # a recipe takes about ten

DISCOUNTS = {
    "any": (0, 0.001, 0.1, 0.25, 0.5, 0.5, 0.75, 0.8, 0.9, 0.9, 0.99, 0.999, 1 - 1e-6),
    "moderate": (0.5, 0.5, 0.75, 0.8, 0.9),
    "near one": (0.9, 0.95, 0.99, 0.999, 0.9999, 1 - 1e-6),
    "small": (0, 0.001, 0.01, 0.1, 0.25, 0.5),
}


@dataclass(frozen=True)
class Recipe:
    """`steps` is the length of sequences and the largest k drawn.

    `centre` shapes the rewards so that V* = 0 or V(pi) = 0. Vectors are then errors themselves, and stay so while
    the model changes under them.
    """

    families: tuple[str, ...]
    discounts: str
    actions: int
    steps: int
    centre: Literal["none", "optimum", "policy"]


@lru_cache(maxsize=8)
def recipes(seed: int) -> tuple[Recipe, ...]:
    # Hypothesis keeps its state by thread, so this also works from inside a user's own Hypothesis test.
    # It would warn of other threads' use of `random`, which the recipes do not depend on.
    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings(action="ignore"):
        return thread.submit(_draw, seed).result()


def _draw(seed: int) -> tuple[Recipe, ...]:
    from hypothesis import given, settings
    from hypothesis import strategies as st

    family = st.sampled_from(sorted(FAMILIES))
    strategy = st.builds(
        Recipe,
        families=st.tuples(family, family, st.sampled_from(["deterministic", "absorbing", "dirichlet"])),
        discounts=st.sampled_from(["any", *DISCOUNTS]),
        actions=st.sampled_from([2, 2, 2, 2, 3, 3, 1, 4]),
        steps=st.sampled_from([2, 1, 2, 3, 3, 5, 8, 20]),
        centre=st.sampled_from(["none", "optimum", "none", "optimum", "policy"]),
    )
    drawn: list[Recipe] = []

    @settings(settings.get_profile("default"), database=None)
    @given(st.tuples(*[strategy] * RECIPES))
    def collect(example: tuple[Recipe, ...]) -> None:
        drawn.extend(example)

    # Fed with bytes, Hypothesis draws alike in every process: it mixes in no constants from the imported modules.
    collect.hypothesis.fuzz_one_input(np.random.default_rng(seed).bytes(_BYTES))  # pyright: ignore[reportFunctionMemberAccess]
    return tuple(drawn)
