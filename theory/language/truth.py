"""Whether a statement holds on one exact instance. Every refutation passes through here."""

from dataclasses import dataclass, replace
from typing import Any

import flint
import numpy as np
from flint import fmpq

from ...mdp import numbers
from ...mdp.numbers import Array, Imprecise, Undefined
from .evaluation import Instance, World
from .statement import Statement
from .terms import Comparison, Domain, Input

BALL_PRECISIONS = (128, 1024)  # bits; the second is tried when the first cannot tell the sides apart


@dataclass(frozen=True)
class Failure:
    """A component at which a link certainly fails, with the exact values of its sides."""

    link: int
    index: tuple[int, ...]
    left: Any
    right: Any


@dataclass(frozen=True)
class Judgement:
    """`ratio` is the largest small side over a positive large side, among the links that are inequalities.

    `undecided` says that the highest precision could not tell two sides apart.
    """

    counts: bool
    failure: Failure | None = None
    ratio: float | None = None
    undecided: bool = False


def judge(statement: Statement, instance: Instance) -> Judgement:
    """The instance counts if it lies in the domain, certainly meets the assumptions, and leaves a link defined."""
    assert instance.is_exact
    if not all(_in_domain(entry, instance, statement) for entry in statement.inputs.values()):
        return Judgement(counts=False)
    judgement = Judgement(counts=False)
    for precision in BALL_PRECISIONS:
        with flint.ctx.workprec(precision):
            judgement, settled = _judge(statement, World(instance))
        if settled:
            return judgement
    return replace(judgement, undecided=True)


def _judge(statement: Statement, world: World) -> tuple[Judgement, bool]:
    """The judgement, and whether more precision would leave it as it is."""
    try:
        for assumption in statement.assumptions:
            if not holds(assumption, *world.sides(assumption)).all():
                return Judgement(counts=False), bool(fails(assumption, *world.sides(assumption)).any())
    except Undefined as error:
        return Judgement(counts=False), not isinstance(error, Imprecise)
    counts, settled, ratios = False, True, []
    for position, link in enumerate(statement.links):
        try:
            small, large = world.sides(link)
        except Undefined as error:
            settled &= not isinstance(error, Imprecise)
            continue
        if (broken := fails(link, small, large)).any():
            return Judgement(True, _failure(world, position, link, broken)), True
        counts, settled = True, settled and bool(holds(link, small, large).all())
        if not link.is_equality:
            ratios += [a / b for a, b in zip(small.flat, large.flat, strict=True) if b > 0]
    return Judgement(counts, ratio=max(map(_to_float, ratios), default=None)), settled


def holds(comparison: Comparison, small: Array, large: Array) -> Array:
    """Where the comparison is certainly true. Overlapping balls neither hold nor fail."""
    return small == large if comparison.is_equality else small < large if comparison.is_strict else small <= large


def fails(comparison: Comparison, small: Array, large: Array) -> Array:
    if comparison.is_equality:
        return (small < large) | (small > large)
    return small >= large if comparison.is_strict else small > large


def _failure(world: World, position: int, link: Comparison, broken: Array) -> Failure:
    left, right = world.value(link.left, link.type)[0, ...], world.value(link.right, link.type)[0, ...]
    worst = max(np.flatnonzero(broken), key=lambda i: abs(_to_float(left.flat[i] - right.flat[i])))
    index = tuple(map(int, np.unravel_index(worst, left.shape)))
    return Failure(position, index, left[index], right[index])


def _to_float(number: Any) -> float:
    return float(max(min(number, fmpq(10**300)), fmpq(-(10**300))))


def _in_domain(entry: Input, instance: Instance, statement: Statement) -> bool:
    x = instance.values.get(entry.name)
    if x is None or x.shape != (1, *(instance.sizes[axis] for axis in entry.type.axes)):
        return False
    match entry.domain:
        case Domain.UNIT:
            return bool(np.all((x >= 0) & (x <= 1)))
        case Domain.DISCOUNT:
            return bool(0 <= x[0] < 1 or (statement.undiscounted and x[0] == 1))
        case Domain.COUNT:
            return all(count >= 0 and count.q == 1 for count in x.flat)
        case Domain.SIMPLEX:
            return bool(np.all(x[x.nonzero()] >= 0) and np.all(numbers.total(x) == 1))
    return True
