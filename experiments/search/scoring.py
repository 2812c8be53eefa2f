"""How near each float instance comes to breaking a statement."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...mdp import numbers
from ...mdp.numbers import Array
from ...theory import Statement
from ...theory.language import Instance, World
from ...theory.language.terms import Apply, Comparison, Domain, Number, Term, Word
from ...theory.language.vocabulary import inputs
from .rounding import Rounding

SAFETY = 16  # a violation is a suspect once it is this many times the estimated rounding error
_TINY = 1e-300
_UNMET = -1000.0  # below the logarithm of any float
_MODERATE = {Domain.DISCOUNT: (0.4, 0.95), Domain.UNIT: (0.1, 0.9), Domain.COUNT: (1, np.inf)}


class Scores(NamedTuple):
    """`score` is positive for a suspect. `counts` marks the instances that are defined and meet the assumptions."""

    score: Array
    counts: Array


def scores(statement: Statement, instance: Instance, by_terms: bool = False) -> Scores:
    """The logarithm of the ratio of the sides, beyond rounding. Instances that miss the assumptions rank below all."""
    world = World(instance)
    rounding = Rounding(world)
    with np.errstate(all="ignore"):
        nearness = np.log(_ratio(statement.links[0], world, rounding, by_terms) + _TINY)
        missed = _missed(statement.assumptions, rounding)
        score = np.where(missed == 0, nearness, _UNMET - missed)
    score = np.broadcast_to(np.where(np.isnan(score), -np.inf, score), instance.batch)
    return Scores(score, counts(score))


def counts(score: Array) -> Array:
    return score > _UNMET


def is_moderate(instance: Instance) -> Array:
    """Where discounts, steps and counts are far from their ends, at which a bound can be tight for a trivial reason."""
    moderate = np.True_
    for name, x in instance.values.items():
        if (domain := inputs()[name].domain) in _MODERATE:
            low, high = _MODERATE[domain]
            inside = (x >= low) & (x <= high) if x.ndim == 1 else numbers.largest(x.reshape(len(x), -1)) >= low
            moderate = moderate & inside
    return moderate


def meets(assumptions: Iterable[Comparison], instance: Instance) -> Array:
    """Where all the assumptions hold, to within rounding."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(_missed(assumptions, Rounding(World(instance))) == 0, instance.batch)


def _missed(assumptions: Iterable[Comparison], rounding: Rounding) -> Array:
    return sum(shortfall(each, rounding.world, rounding) for each in assumptions)


def is_defined(statement: Statement, instance: Instance) -> Array:
    """Where every link has a value on both sides."""
    world = World(instance)
    sides = (side for link in statement.links for side in world.sides(link))
    return reduce(np.logical_and, (np.isfinite(side).all(axis=1) for side in sides))


def shortfall(assumption: Comparison, world: World, rounding: Rounding) -> Array:
    """0 where an assumption is met to within rounding; else a measure of the miss, which the climb can lower."""
    small, large = world.sides(assumption)
    error = rounding.of_sides(assumption)
    gap = abs(small - large) if assumption.is_equality else small - large
    missed = gap >= -error if assumption.is_strict else gap > error
    size = np.log1p(abs(gap) / (np.minimum(abs(small), abs(large)) + 1e-3 * abs(gap) + _TINY)) + np.log1p(abs(gap))
    return numbers.total(missed * (1e-9 + size)) + 0 * error[:, 0]


def _ratio(link: Comparison, world: World, rounding: Rounding, by_terms: bool) -> Array:
    """What pushes towards a violation over what holds it back, at the worst component.

    `by_terms` weighs each summand of the sides apart, and passes over components at which the sides agree. It
    gives a slope where the plain ratio has none, as in `x - y >= 0`.
    """
    error = SAFETY * rounding.of_sides(link) + _TINY
    small, large = world.sides(link)
    if link.is_equality:
        return numbers.largest(abs(small - large) / error)
    parts = [small, -large]
    if by_terms or any(isinstance(side, Number) and not side.value for side in (link.left, link.right)):
        signed = (*_summands(link.small, 1), *_summands(link.large, -1))
        parts = [sign * world.value(term, link.type).reshape(-1, small.shape[1]) for term, sign in signed]
    pushing = sum(np.maximum(part, 0) for part in parts)
    holding = sum(np.maximum(-part, 0) for part in parts)
    if link.is_strict:
        return numbers.largest((pushing + 2 * error) / (holding + _TINY))
    ratio = pushing / (holding + error)
    return numbers.largest(ratio * (abs(small - large) > error) if by_terms else ratio)


def _summands(term: Term, sign: int) -> Iterator[tuple[Term, int]]:
    match term:
        case Apply(Word(name="+" | "-" as operator), (left, right)):
            yield from _summands(left, sign)
            yield from _summands(right, sign if operator == "+" else -sign)
        case Apply(Word(name="neg"), (operand,)):
            yield from _summands(operand, -sign)
        case _:
            yield term, sign


def side_ratios(link: Comparison, instance: Instance) -> tuple[Array, Array, Array]:
    """For each instance, the largest ratio of the small side to a positive large side, and those two sides."""
    world = World(instance)
    with np.errstate(all="ignore"):
        error = SAFETY * Rounding(world).of_sides(link)
        small, large, error = np.broadcast_arrays(*world.sides(link), error + np.zeros((instance.batch, 1)))
        ratios = np.nan_to_num(np.where(large > error, (small - error) / large, -np.inf), nan=-np.inf, neginf=-np.inf)
    at = np.arange(instance.batch), ratios.argmax(axis=-1)
    return ratios[at], small[at], large[at]
